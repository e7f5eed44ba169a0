package run

import (
	"slices"

	"dojo/internal/task"
)

// gitState compares every repository with the baselines that stand in it.
func (a *attempt) gitState() ([]task.Violation, error) {
	found := make([][]task.Violation, len(a.lanes))
	err := a.each(func(l *lane) (err error) {
		found[slices.Index(a.lanes, l)], err = l.watch.Compare()
		return err
	})
	return slices.Concat(found...), err
}

// holdOnGitState is called before hooks run, since the agent of a parallel task may have changed them.
func (a *attempt) holdOnGitState() error {
	violations, err := a.gitState()
	if err != nil || len(violations) == 0 {
		return err
	}
	a.run.Violations = violations
	return holdFor(violations)
}

// beginWatch is called before an agent is let into the worktrees.
func (a *attempt) beginWatch() error {
	a.touch()
	return a.each(func(l *lane) error { return l.watch.Begin(l.worktree.Checkout()) })
}

// endWatch drops the baseline wherever nothing differs from it, so that the user is free to change their hooks again.
func (a *attempt) endWatch() error {
	return a.each(func(l *lane) error {
		if violations, err := l.watch.Compare(); err != nil || len(violations) > 0 {
			return err
		}
		return l.watch.End()
	})
}
