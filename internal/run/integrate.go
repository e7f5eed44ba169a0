package run

import (
	"context"
	"errors"
	"maps"

	"dojo/internal/config"
	"dojo/internal/land"
	"dojo/internal/queue"
	"dojo/internal/task"
)

const (
	// maxRechecks is how often moving targets may send a task back to its checks before it waits.
	maxRechecks = 3
	// maxRounds also bounds the rounds that need no check.
	maxRounds = 25
)

// integrate checks the change on the targets' current tips and lands it, going round again if they move meanwhile.
func (a *attempt) integrate(ctx context.Context) error {
	approved, err := a.approved()
	if err != nil {
		return err
	}
	if a.run.Review && !approved {
		return a.holdForReview(ctx)
	}
	ticket := a.queue.Join()
	defer func() { ticket.Leave(a.run.Status.Finished()) }()
	if err := a.awaitTurn(ctx, ticket); err != nil {
		return err
	}
	// Once taken, the locks are kept through any further check, so that a slow task cannot starve.
	var locks land.Locks
	defer func() { locks.Release() }()
	limit := a.rechecks + 1 + maxRechecks
	for range maxRounds {
		if err := a.makeCandidates(ctx, nil); err != nil {
			return err
		}
		due := a.due()
		if len(due) > 0 && a.rechecks == limit {
			break
		}
		if len(due) > 0 {
			ticket.Offer(ctx, a.offer(nil), true)
		}
		if err := a.check(ctx, due); err != nil {
			return err
		}
		if locks == nil {
			if err := a.report(ctx); err != nil {
				return err
			}
			a.show(task.Land)
			if locks, err = land.Lock(ctx, a.gitRepos(), a.noticeText); err != nil {
				return err
			}
		}
		if err := a.land(ctx); !errors.Is(err, land.ErrMoved) {
			return err
		}
	}
	a.run.Stage = task.Land
	return task.Fail(task.TargetMoved, a.movedRepo(), "the target kept moving while the change was being checked")
}

func (a *attempt) holdForReview(ctx context.Context) error {
	if err := a.makeCandidates(ctx, nil); err != nil {
		return err
	}
	if err := a.check(ctx, a.due()); err != nil {
		return err
	}
	a.noteUnchecked()
	if err := a.report(ctx); err != nil {
		return err
	}
	return task.Fail(task.InReview, "", "checked and ready for review")
}

// awaitTurn waits for the tasks ahead, and meanwhile checks the change on top of theirs. That only fills in verdicts
// and candidates, which the real round then uses if the prediction came true, so no failure here counts.
func (a *attempt) awaitTurn(ctx context.Context, ticket *queue.Ticket[tips]) error {
	for len(a.assigned) > 0 {
		expected, valid, err := ticket.Predict(ctx)
		if err != nil {
			return err
		}
		if expected == nil {
			break
		}
		a.predicting = true
		if err = a.makeCandidates(valid, *expected); err == nil {
			ticket.Offer(valid, a.offer(*expected), true)
			err = a.check(valid, a.due())
		}
		if err == nil && valid.Err() == nil {
			err = a.report(ctx)
		}
		if err != nil {
			ticket.Offer(valid, *expected, false)
		}
		a.activity("", "waiting for the items ahead to land")
		if ticket.Turn(valid) == nil {
			break
		}
	}
	if err := ticket.Turn(ctx); err != nil {
		return err
	}
	if a.predicting {
		// Should the real round fail early, a predicted candidate must not be left for adoption.
		defer func() { a.predicting = false }()
		if err := a.each(func(l *lane) error { return l.replay(nil) }); err != nil && a.failureOf(err).Cause != task.Conflict {
			a.forgetCandidates()
			return err
		}
	}
	return nil
}

// offer says where the targets will be once this task has landed after those that expected stands for.
func (a *attempt) offer(expected tips) tips {
	offer := tips{}
	maps.Copy(offer, expected)
	for _, l := range a.lanes {
		if l.Strategy != config.BranchOnly && l.next.Changes() {
			offer[laneRef{l.Name, l.Follows}] = l.next.Commit
		}
	}
	return offer
}

func (a *attempt) movedRepo() config.RepoName {
	for _, l := range a.lanes {
		if l.Checked != l.next.Tree {
			return l.Name
		}
	}
	return config.ProjectRepo
}

func (a *attempt) forgetCandidates() {
	for _, l := range a.lanes {
		l.next.Tip = ""
	}
}
