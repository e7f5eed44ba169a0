package run

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"dojo/internal/agent"
	"dojo/internal/candidate"
	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/guard"
	"dojo/internal/journal"
	"dojo/internal/task"
)

// guard decides whether the snapshots may go on towards landing.
func (a *attempt) guard() error {
	a.show(task.Guards)
	if err := a.inspect(); err != nil {
		return err
	}
	if slices.ContainsFunc(a.run.Violations, func(v task.Violation) bool { return v.Rule == task.GitState }) {
		return holdFor(a.run.Violations)
	}
	if a.run.Unjudged {
		a.run.Unjudged = false
		if failure := agent.Judge(a.run.Task, a.run.Work(), a.changes, a.run.Expected, a.assigned); failure != nil && len(a.stranded()) == 0 {
			a.run.Worked, a.run.Feedback = false, failure
			return failure
		}
	}
	if err := a.each(a.unresolved); err != nil {
		return err
	}
	return holdFor(a.run.Violations)
}

// inspect lists the task's changes, and the violations that nobody has approved.
func (a *attempt) inspect() error {
	violations, err := a.gitState()
	if err != nil {
		return err
	}
	violations = append(violations, slices.DeleteFunc(slices.Clone(a.run.Violations), func(v task.Violation) bool { return !isHead(v) })...)
	findings := make([]guard.Findings, len(a.lanes))
	err = a.each(func(l *lane) error {
		deltas, err := l.deltas()
		if err != nil || len(deltas) == 0 || a.undoing() {
			return err
		}
		base, err := l.git.TreeOf(l.Base)
		if err != nil {
			return err
		}
		found := &findings[slices.Index(a.lanes, l)]
		if *found, err = a.rulesFor(l).Inspect(base, deltas); l.Status == journal.Merged {
			found.Violations = append(found.Violations, task.Violation{
				Rule: task.AfterLanding, Repo: l.Name, Subject: l.git.Relative(deltas[0].Path), Content: digestOf(deltas),
				Detail: fmt.Sprintf("was edited after %s had landed; the edits are saved as %s", l.Name, l.snapshotRef),
			})
		}
		return err
	})
	if err = errors.Join(err, a.listChanges((*lane).deltas)); err != nil {
		return err
	}
	a.run.Remarks = nil
	for _, found := range findings {
		violations = append(violations, found.Violations...)
		if len(found.NewAtTop) > 0 {
			a.run.Remarks = append(a.run.Remarks, newAtTop(a.project.Language)+strings.Join(found.NewAtTop[:min(len(found.NewAtTop), 50)], ", "))
		}
	}
	a.run.Violations = append(a.unapproved(append(violations, a.itemOnly()...)), a.stranded()...)
	return nil
}

// newAtTop starts a line of the result's handoff. SpecDojo's tools look for the Japanese words.
func newAtTop(language config.Language) string {
	if language == config.Japanese {
		return "最上位に追加したファイル: "
	}
	return "New top-level files: "
}

func (a *attempt) rulesFor(l *lane) guard.Rules {
	rules := l.rules
	rules.Task, rules.Checks = a.run.Task, a.assigned
	return rules
}

func (a *attempt) unapproved(violations []task.Violation) []task.Violation {
	approved := map[task.Violation]bool{}
	for _, approval := range a.run.Approvals {
		for _, v := range approval.Violations {
			v.Detail = ""
			approved[v] = true
		}
	}
	return slices.DeleteFunc(violations, func(v task.Violation) bool {
		v.Detail = ""
		return approved[v]
	})
}

func (a *attempt) stranded() []task.Violation {
	var violations []task.Violation
	for _, l := range a.lanes {
		for _, path := range slices.Sorted(maps.Keys(l.stranded)) {
			if !a.inPlace() {
				violations = append(violations, task.Violation{Rule: task.Unlandable, Repo: l.Name, Subject: l.git.Relative(path), Detail: l.stranded[path]})
			}
		}
	}
	return violations
}

// itemOnly catches an agent that wrote about the work instead of doing it.
func (a *attempt) itemOnly() []task.Violation {
	t := a.run.Task
	if t.Origin != task.Register || t.Mode != task.Edit || a.undoing() || len(a.changes) != 1 || a.changes[0].String() != t.File {
		return nil
	}
	return []task.Violation{{Rule: task.ItemOnly, Repo: config.ProjectRepo, Subject: t.File, Detail: "is all that changed, though the item asks for work"}}
}

// listChanges puts together what has landed and what pending says is still to come.
func (a *attempt) listChanges(pending func(*lane) ([]git.Delta, error)) error {
	a.changes = nil
	for _, l := range a.lanes {
		deltas, err := pending(l)
		if l.Status == journal.Merged && err == nil {
			var landed []git.Delta
			landed, err = l.git.Changes(l.Moves[0].Old, l.Moves[0].New)
			deltas = append(landed, deltas...)
		}
		if err != nil && !errors.Is(err, git.ErrMissing) {
			return &repoError{l.Name, err}
		}
		for _, d := range deltas {
			a.changes = append(a.changes, task.Change{Repo: l.Name, Path: l.git.Relative(d.Path), Status: d.Status()})
		}
	}
	a.run.Changes, a.run.ChangeCount = a.changes[:min(len(a.changes), journal.MaxChanges)], len(a.changes)
	return nil
}

// unresolved fails while a conflict is left in the lane.
func (a *attempt) unresolved(l *lane) error {
	if len(l.Conflicts) == 0 {
		return nil
	}
	base, baseErr := l.git.TreeOf(l.Base)
	content, err := l.content()
	unmerged := map[string]bool{}
	if a.taken {
		// Nobody has had the worktree since the conflict was noted.
		for _, c := range l.Conflicts {
			unmerged[c.Path] = true
		}
	} else if err == nil {
		unmerged, err = l.worktree.Unmerged()
	}
	if err = errors.Join(baseErr, err); err != nil {
		return err
	}
	marked, untouched, err := candidate.Unresolved(l.git, l.Conflicts, base, content, unmerged)
	if err != nil || len(marked)+len(untouched) == 0 {
		return err
	}
	return l.conflict(append(marked, untouched...))
}

func (l *lane) conflict(paths []string) *task.Failure {
	for i, path := range paths {
		paths[i] = l.git.Relative(path)
	}
	failure := task.Fail(task.Conflict, l.Name, "merge conflicts with %s: %s", l.Target, strings.Join(paths[:min(len(paths), 20)], ", "))
	failure.Output = "Between the markers, the first part is from " + string(l.Target) + " and the second is the task's. In conflict:\n" +
		strings.Join(paths[:min(len(paths), 200)], "\n")
	failure.Fix = fmt.Sprintf("Resolve the conflicts in %s. Edit or `git add` a path that has no markers.", l.spec.Root)
	return failure
}

// holdFor returns nil if there is no violation.
func holdFor(violations []task.Violation) error {
	if len(violations) == 0 {
		return nil
	}
	const most = 20
	var places, lines []string
	for _, v := range violations[:min(len(violations), most)] {
		places, lines = append(places, v.Where()), append(lines, v.Where()+" "+v.Detail)
	}
	if more := len(violations) - most; more > 0 {
		places, lines = append(places, "…"), append(lines, fmt.Sprintf("and %d more", more))
	}
	failure := task.Fail(task.Guard, "", "held for approval: %s", strings.Join(places, ", "))
	failure.Output = strings.Join(lines, "\n")
	return failure
}
