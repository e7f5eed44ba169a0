package run

import (
	"slices"

	"dojo/internal/git"
	"dojo/internal/journal"
)

// This file moves the worktrees between the runner and whoever edits them. The run state always says who has them:
// what an agent or a person leaves there is the task's change, and what the runner leaves there is not.

// take gives the worktrees to the runner. Everything of worth in them must be in the snapshots.
func (a *attempt) take() error {
	if a.run.Holder == journal.Runner {
		a.taken, a.saved = true, true
		return nil
	}
	previous := a.run.Holder
	a.run.Holder = journal.Runner
	if err := a.save(); err != nil {
		a.run.Holder = previous
		return err
	}
	a.taken, a.saved = true, true
	return a.each(func(l *lane) error {
		if l.worktree == nil {
			return nil
		}
		return l.worktree.SetAside()
	})
}

// arrange takes the worktrees and makes each like a new one, at the HEAD and with the tree that place gives.
func (a *attempt) arrange(place func(*lane) (git.Commit, git.Tree, error)) error {
	if err := a.take(); err != nil {
		return err
	}
	return a.each(func(l *lane) error {
		head, tree, err := place(l)
		if err != nil {
			return err
		}
		if err := l.worktree.Reset(tree); err != nil {
			return err
		}
		return l.worktree.SetHead(head)
	})
}

// touch is called before foreign code runs in the worktrees.
func (a *attempt) touch() {
	for _, l := range a.lanes {
		l.worktree.Touch()
	}
}

// rewind shows each lane's change as uncommitted work on its base.
func (a *attempt) rewind() error {
	return a.arrange(func(l *lane) (git.Commit, git.Tree, error) {
		tree, err := l.content()
		l.head = head{l.Branch, l.Base}
		return l.Base, tree, err
	})
}

// release hands rewound worktrees over, with their conflicts marked and the ignored files back.
func (a *attempt) release(to journal.Holder) error {
	a.touch()
	err := a.each(func(l *lane) error {
		if err := l.worktree.Stage(l.Conflicts); err != nil {
			return err
		}
		return l.worktree.BringBack()
	})
	if err == nil {
		a.run.Holder, a.taken = to, false
	}
	return err
}

// adopt makes the candidates the task's change, so that whoever looks next sees what failed: the current target, what
// the hooks rewrote, the conflicts. A candidate that stands on unlanded work is never adopted.
func (a *attempt) adopt() error {
	conflicted := slices.ContainsFunc(a.lanes, func(l *lane) bool { return len(l.next.Conflicts) > 0 })
	if a.predicting || !a.taken && !conflicted {
		return nil
	}
	if err := a.take(); err != nil {
		return err
	}
	err := a.keepingApproval(func(l *lane) error {
		if l.next.Tip == "" || l.next.Snapshot != l.Snapshot {
			return nil
		}
		if len(l.next.Conflicts) > 0 {
			// The merge's result is no substitute for the agent's own files until someone has resolved it.
			if err := l.keep(l.snapshotRef+beforeConflict, l.Snapshot); err != nil {
				return err
			}
		}
		if l.next.Commit != "" {
			l.Base, l.Snapshot = l.next.Tip, l.next.Commit
		}
		if err := l.snapshot(l.next.Tip, l.next.Tree, a.workMessage(l)); err != nil {
			return err
		}
		for _, conflict := range l.next.Conflicts {
			l.Conflicts = append(slices.DeleteFunc(l.Conflicts, func(c git.Conflict) bool { return c.Path == conflict.Path }), conflict)
		}
		l.next.Snapshot, l.next.Conflicts = l.Snapshot, nil
		return nil
	})
	if err != nil {
		return err
	}
	return a.save()
}

const beforeConflict = "-before-conflict"

func (a *attempt) hasConflicts() bool {
	return slices.ContainsFunc(a.lanes, func(l *lane) bool {
		return slices.ContainsFunc(l.Conflicts, func(c git.Conflict) bool { return len(c.Stages) > 0 })
	})
}

// handOver leaves the worktrees to a person.
func (a *attempt) handOver() error {
	if a.inPlace() || !a.saved {
		return nil
	}
	if err := a.adopt(); err != nil {
		return err
	}
	if !a.taken {
		a.run.Holder = journal.Person
		return nil
	}
	// A worktree that could not be filled would look like a person's decision to delete every file.
	if slices.ContainsFunc(a.lanes, func(l *lane) bool { return l.worktree == nil }) {
		return nil
	}
	if err := a.rewind(); err != nil {
		return err
	}
	return a.release(journal.Person)
}
