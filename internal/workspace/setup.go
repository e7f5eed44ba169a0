package workspace

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"dojo/internal/inventory"
	"dojo/internal/proc"
)

// outdated is a key that matches no group.
const outdated = "-"

// SetupOptions is what setup's commands run with.
type SetupOptions struct {
	Env  []string
	Mark proc.Mark
	Log  io.Writer
	// Sources stands for the content of all the task's repositories, any of which a build may read.
	Sources string
	// Running is told each command as it starts.
	Running func(string)
}

// SetupReport says what Setup did.
type SetupReport struct {
	// Ran is set if any command ran. It may have written to a sibling worktree, which then needs Settle.
	Ran bool
	// Done has a few words for each step that ran, was reused or was skipped.
	Done []string
}

// Setup makes a worktree that has just been reset ready for work. It runs only the steps whose inputs or output changed.
func (w *Worktree) Setup(ctx context.Context, options SetupOptions) (SetupReport, error) {
	if err := w.include(); err != nil {
		return SetupReport{}, err
	}
	if w.plan.tree != w.state.Tree {
		w.plan = w.makePlan()
	}
	s := setup{Worktree: w, SetupOptions: options}
	keys, first := s.keys(), 0
	for first < len(keys) && keys[first] == w.state.Setup[first] {
		first++
	}
	if built := w.state.Kept.BuiltFrom; first < len(keys) && w.state.Entangled || built != "" && built != w.state.Tree {
		first = 0
	}
	if first > 0 {
		if err := w.relocate(); err != nil {
			return SetupReport{}, err
		}
	}
	s.describeSkips(first)
	if first == len(keys) {
		return s.report, nil
	}
	var failure error
	err := w.change(func() error {
		if err := s.clear(first); err != nil {
			return err
		}
		for group := first; group < len(keys) && failure == nil; group++ {
			var ran bool
			if ran, failure = s.run(ctx, group); ran {
				s.report.Ran = true
				if err := s.absorb(group); err != nil {
					return err
				}
			}
			if w.state.Setup[group] = keys[group]; failure != nil {
				w.state.Setup[group] = outdated
			}
		}
		return nil
	})
	return s.report, cmp.Or(failure, err)
}

// setup is one call of Setup.
type setup struct {
	*Worktree
	SetupOptions
	report SetupReport
}

func (s *setup) did(format string, args ...any) {
	s.report.Done = append(s.report.Done, fmt.Sprintf(format, args...))
}

func (s *setup) describeSkips(first int) {
	switch {
	case s.Repo.Setup.SkipInstall:
		s.did("install skipped (setup.install is false)")
	case len(s.plan.groups[0])+len(s.plan.groups[1]) == 0:
		s.did("install skipped (no lock file)")
	case first > 0 && len(s.plan.groups[0]) > 0:
		s.did("dependencies reused")
	}
	if s.Repo.Setup.SkipBuild {
		s.did("build skipped (setup.build is false)")
	} else if !s.mayBuild() {
		s.did("build skipped (none is set in dojo.yaml)")
	}
}

// clear removes the output of the groups that are about to run.
func (s *setup) clear(first int) error {
	if first == 0 {
		s.state.Entangled, s.state.Kept = false, dependencies{}
	}
	dropped := false
	err := s.drop(func(f inventory.File) bool {
		match := f.Tag >= kept+inventory.Tag(first)
		dropped = dropped || match
		return match
	})
	if err != nil || !dropped {
		return err
	}
	_, err = s.takeOnRecord(built)
	return err
}

func (s *setup) absorb(group int) error {
	tag := kept + inventory.Tag(group)
	diff, err := s.takeOnRecord(tag)
	for _, f := range slices.Concat(diff.Changed, diff.Removed) {
		s.state.Entangled = s.state.Entangled || f.Tag >= kept && f.Tag < tag
	}
	if tag == kept {
		if reason := s.judge(diff); reason != "" {
			s.did("dependencies will not be reused (%s)", reason)
		}
	}
	return err
}

// takeOnRecord gives the tag to all that is new. Tracked files are put back: the tree is what gets checked.
func (w *Worktree) takeOnRecord(tag inventory.Tag) (inventory.Difference, error) {
	diff, err := w.files.Absorb(w.Root, tag, nil)
	if err != nil {
		return diff, err
	}
	for _, f := range diff.Changed {
		if f.Tag == included {
			w.files.Retag(f.Path, included) // it is still a copy of the user's, and must leave with the item
		}
	}
	other := func(f inventory.File) bool { return f.Tag != tracked }
	harm := inventory.Difference{
		Changed: slices.DeleteFunc(slices.Clone(diff.Changed), other), Removed: slices.DeleteFunc(slices.Clone(diff.Removed), other),
	}
	if harm.Empty() {
		return diff, nil
	}
	touched, err := w.discard(harm)
	if err != nil {
		return diff, err
	}
	intact := w.state.Setup
	err = w.checkOut(w.state.Tree, touched)
	w.state.Setup = intact
	if err == nil {
		// pnpm and bun link a local package's files. Replacing those has cut the links, which shows at their other end.
		_, err = w.files.Absorb(w.Root, tag, nil)
	}
	return diff, err
}

// Settle takes what a sibling's setup wrote here as setup's output, so that it does not count as the agent's.
func (w *Worktree) Settle() error {
	diff, err := w.compare(w.isDependencies)
	if err != nil || diff.Empty() {
		return err
	}
	return w.change(func() error {
		w.state.Foreign = true
		_, err := w.takeOnRecord(built)
		return err
	})
}
