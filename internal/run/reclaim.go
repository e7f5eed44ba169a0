package run

import (
	"context"
	"slices"

	"dojo/internal/agent"
	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/land"
	"dojo/internal/task"
	"dojo/internal/workspace"
)

// reclaim finds out how the last attempt left things, however it ended.
func (a *attempt) reclaim(ctx context.Context) error {
	run := a.run
	if run.Attempts > 0 {
		agent.ClearUp(run.Mark)
		if err := git.WaitForSurvivors(ctx, run.GitMark); err != nil {
			return err
		}
	}
	if err := land.Recover(ctx, a.gitRepos(), a.noticeText); err != nil {
		return err
	}
	// Git state comes first: nothing that an agent planted may run while its work is read.
	if err := a.endWatch(); err != nil || run.Attempts == 0 {
		return err
	}
	if err := a.settleIntents(); err != nil {
		return err
	}
	err := a.each(func(l *lane) (err error) {
		if a.inPlace() {
			l.worktree = workspace.InPlace(l.spec)
		} else if l.Base != "" {
			l.worktree, err = workspace.Find(l.spec)
		}
		return err
	})
	if err != nil || run.Status.Finished() || a.projectLane().Base == "" {
		return err
	}
	if a.inPlace() {
		run.Holder = journal.Person // who has had a user's checkout since, nobody knows
	}
	if run.Holder != journal.Runner {
		return a.snapshot()
	}
	err = a.each(func(l *lane) error {
		if l.worktree == nil || l.worktree.Tree() == "" && len(run.Turns) == 0 {
			return nil // it is gone, or was never filled
		}
		return l.rescueStrays()
	})
	a.taken, a.saved = err == nil, err == nil
	return err
}

func (a *attempt) gitRepos() []*git.Repo {
	repos := make([]*git.Repo, len(a.lanes))
	for i, l := range a.lanes {
		repos[i] = l.git
	}
	return repos
}

// settleIntents decides for each announced move whether it happened: it did if the branch contains its commit.
func (a *attempt) settleIntents() error {
	if !slices.ContainsFunc(a.lanes, func(l *lane) bool { return l.Intent != nil }) {
		return nil
	}
	if err := a.each((*lane).settleIntent); err != nil {
		return err
	}
	a.concludeLanding()
	return a.save()
}

func (l *lane) settleIntent() error {
	if l.Intent == nil || l.keepsBranch() {
		return nil
	}
	tip, err := l.tip()
	if err != nil {
		return err
	}
	landed, err := l.git.Contains(tip, l.Intent.New)
	if landed {
		l.landed()
	} else if err == nil {
		l.Intent = nil
	}
	return err
}

// landed makes the lane's intent final. Its worktree's content becomes its base, so that any later edit shows.
func (l *lane) landed() {
	l.Status, l.Moves, l.Intent = journal.Merged, append(l.Moves, *l.Intent), nil
	if l.Strategy == config.BranchOnly {
		l.Status = journal.Kept
	}
	if l.Snapshot != "" {
		l.Base, l.Snapshot, l.Conflicts = l.Snapshot, "", nil
	}
}

// concludeLanding ends the run if the project has landed. A branch is kept only then; until then it may be remade.
func (a *attempt) concludeLanding() {
	done := a.projectLane().Status == journal.Merged
	for _, l := range a.lanes {
		if l.Intent != nil && done {
			l.landed()
		}
		l.Intent = nil
	}
	if !done {
		return
	}
	a.run.Status, a.run.Stage, a.run.Failure = journal.Landed, task.CleanUp, nil
	if a.undoing() {
		a.run.Status = journal.Undone
	}
}

// snapshot saves what the agent or a person has left in the worktrees.
func (a *attempt) snapshot() error {
	byPerson := a.run.Holder == journal.Person
	moved := make([]*task.Violation, len(a.lanes))
	err := a.each(func(l *lane) error {
		if l.worktree == nil {
			return nil
		}
		branch, commit, err := l.worktree.Head()
		if err != nil {
			return err
		}
		base := l.Base
		if now := (head{branch, commit}); now == l.head || a.inPlace() && byPerson {
			// HEAD is where it belongs.
		} else if !byPerson || a.headHeld(l) {
			moved[slices.Index(a.lanes, l)] = &task.Violation{
				Rule: task.GitState, Repo: l.Name, Subject: "HEAD", Content: string(branch) + "@" + string(commit),
				Detail: "was moved by the agent; put it back on " + string(l.head.branch) + " at " + l.head.commit.Short() + ", or approve",
			}
		} else if base, err = l.baseAfterMerge(commit); err != nil {
			return err
		}
		tree, err := l.read(workspace.CaptureOptions{Forced: byPerson && !a.inPlace()})
		if err != nil {
			return err
		}
		return l.snapshot(base, tree, a.workMessage(l))
	})
	if err != nil {
		return err
	}
	a.run.Violations = slices.DeleteFunc(a.run.Violations, func(v task.Violation) bool { return isHead(v) && a.lane(v.Repo).worktree != nil })
	for _, v := range moved {
		if v != nil {
			a.run.Violations = append(a.run.Violations, *v)
		}
	}
	a.saved, a.run.Holder = true, journal.Person
	return nil
}

func isHead(v task.Violation) bool { return v.Rule == task.GitState && v.Subject == "HEAD" }

func (a *attempt) headHeld(l *lane) bool {
	return slices.ContainsFunc(a.run.Violations, func(v task.Violation) bool { return isHead(v) && v.Repo == l.Name })
}

// baseAfterMerge moves the base forward if a person has merged or rebased onto the target in the worktree.
// Otherwise the target's commits would count as the task's change.
func (l *lane) baseAfterMerge(head git.Commit) (git.Commit, error) {
	tip, err := l.tip()
	if err != nil || head == "" {
		return l.Base, err
	}
	common, err := l.git.MergeBase(head, tip)
	if err != nil || common == "" {
		return l.Base, err
	}
	if newer, err := l.git.Contains(common, l.Base); !newer {
		return l.Base, err
	}
	return common, nil
}
