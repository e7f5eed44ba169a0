package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dojo/internal/git"
	"dojo/internal/inventory"
	"dojo/internal/proc"
	"dojo/internal/task"
)

const (
	// outdated is a key that matches no group.
	outdated     = "-"
	setupTimeout = time.Hour
)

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
	s := setup{Worktree: w, SetupOptions: options}
	installs := w.installs()
	s.groups[0] = slices.DeleteFunc(slices.Clone(installs), func(s step) bool { return !s.keep })
	s.groups[1] = slices.DeleteFunc(installs, func(s step) bool { return s.keep })
	keys, err := s.keys()
	if err != nil {
		return SetupReport{}, err
	}
	first := 0
	for first < len(keys) && keys[first] == w.state.Setup[first] {
		first++
	}
	if first < len(keys) && w.state.Entangled {
		first = 0
	}
	s.describeSkips(first)
	if first == len(keys) {
		return s.report, nil
	}
	var failure error
	err = w.change(func() error {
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
	// groups has the installs whose output is kept, and the others. The build is the third group.
	groups [2][]step
	report SetupReport
}

func (s *setup) did(format string, args ...any) {
	s.report.Done = append(s.report.Done, fmt.Sprintf(format, args...))
}

func (s *setup) describeSkips(first int) {
	switch {
	case s.Repo.Setup.SkipInstall:
		s.did("install skipped (setup.install is false)")
	case len(s.groups[0])+len(s.groups[1]) == 0:
		s.did("install skipped (no lock file)")
	case first > 0 && len(s.groups[0]) > 0:
		s.did("dependencies reused")
	}
	if s.Repo.Setup.SkipBuild {
		s.did("build skipped (setup.build is false)")
	} else if !s.mayBuild() {
		s.did("build skipped (none is set in dojo.yaml)")
	}
}

// mayBuild is known before the install, which may be what brings SpecDojo.
func (s *setup) mayBuild() bool {
	if s.Repo.Setup.SkipBuild {
		return false
	}
	if len(s.Repo.Setup.Build) > 0 {
		return true
	}
	_, onPath := proc.Locate("specdojo")
	return exists(filepath.Join(s.Dir(), ".specdojo", "specdojo.config.json")) && (onPath || exists(filepath.Join(s.Dir(), "package.json")))
}

func (s *setup) build() []step {
	if !s.mayBuild() {
		return nil
	}
	if argv := s.Repo.Setup.Build; len(argv) > 0 {
		return []step{{argv: argv, dir: s.top()}}
	}
	program := "node_modules/.bin/specdojo"
	if !exists(filepath.Join(s.Dir(), program)) {
		program = "specdojo"
	}
	return []step{{argv: []string{program, "build"}, dir: s.top(), detected: true}}
}

// clear removes the output of the groups that are about to run.
func (s *setup) clear(first int) error {
	if first == 0 {
		s.state.Entangled = false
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

func (s *setup) run(ctx context.Context, group int) (ran bool, err error) {
	steps := s.build()
	if group < len(s.groups) {
		steps = s.groups[group]
	}
	if group == 1 && s.Git.HasHook("post-checkout") {
		ran = true
		if err := s.postCheckout(ctx); err != nil {
			return ran, err
		}
	}
	for _, st := range steps {
		name := strings.Join(st.argv, " ")
		if st.dir != s.top() {
			name += " in " + strings.TrimPrefix(st.dir, s.Git.Prefix)
		}
		if _, found := proc.Locate(st.argv[0]); st.detected && !found && !strings.Contains(st.argv[0], "/") {
			s.did("%s skipped (%s is not installed)", name, st.argv[0])
			continue
		}
		ran = true
		if err := s.command(ctx, st, name); err != nil {
			return ran, err
		}
		s.did("ran %s", name)
	}
	return ran, nil
}

func (s *setup) command(ctx context.Context, st step, name string) error {
	s.Running(name)
	tail := &proc.Tail{Max: 16 << 10}
	output := io.MultiWriter(tail, s.Log)
	// Hooks are shared with the user's checkout, so their installers are off. Links into a package store would let
	// an edit here reach every other folder that has the package.
	env := append([]string{
		"HUSKY=0", "LEFTHOOK=0", "SKIP_INSTALL_SIMPLE_GIT_HOOKS=1", "SKIP_SIMPLE_GIT_HOOKS=1",
		"npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false", "UV_LINK_MODE=copy",
	}, s.Env...)
	if path.Base(st.argv[0]) == "pnpm" {
		env = append(env, "npm_config_package_import_method=clone-or-copy", "pnpm_config_package_import_method=clone-or-copy")
	}
	exit, err := proc.Supervise(ctx, proc.Cmd{
		Argv: st.argv, Dir: s.path(st.dir), Env: env, Mark: s.Mark, Stdout: output, Stderr: output, Timeout: setupTimeout,
	})
	if ctx.Err() != nil || err == nil && exit.OK() {
		return ctx.Err()
	}
	ending := exit.String()
	if err != nil {
		ending = err.Error()
	}
	failure := task.Fail(task.SetupFailed, s.Repo.Name, "setup failed: %s (%s)", name, ending)
	failure.Output = tail.String()
	failure.Fix = fmt.Sprintf("Mend the command, or replace it with repos.%s.install or .build in .specdojo/dojo.yaml.", s.Repo.Name)
	return failure
}

// postCheckout runs the hook as `git worktree add` does. As there, it cannot undo the checkout.
func (s *setup) postCheckout(ctx context.Context) error {
	head, err := s.Git.Head(s.checkout)
	if err != nil {
		return err
	}
	err = s.Git.RunHook(ctx, git.Hook{
		Name: "post-checkout", Args: []string{strings.Repeat("0", len(head)), string(head), "1"}, Dir: s.Root, Mark: s.Mark,
	})
	if refusal, ok := errors.AsType[*git.HookError](err); ok {
		s.did("%v", refusal)
		return nil
	}
	return err
}

func (s *setup) absorb(group int) error {
	tag := kept + inventory.Tag(group)
	diff, err := s.takeOnRecord(tag)
	for _, f := range slices.Concat(diff.Changed, diff.Removed) {
		s.state.Entangled = s.state.Entangled || f.Tag >= kept && f.Tag < tag
	}
	if tag == kept {
		reason := s.whyNotReusable(diff)
		if s.state.Reusable = reason == ""; reason != "" {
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
	return diff, err
}

// Settle takes what a sibling's setup wrote here as setup's output, so that it does not count as the agent's.
func (w *Worktree) Settle() error {
	diff, err := w.files.Compare(w.Root, func(f inventory.File) bool { return f.Tag == kept })
	if err != nil || diff.Empty() {
		return err
	}
	return w.change(func() error {
		w.state.Foreign = true
		_, err := w.takeOnRecord(built)
		return err
	})
}
