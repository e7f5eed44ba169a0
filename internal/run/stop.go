package run

import (
	"context"

	"dojo/internal/journal"
	"dojo/internal/task"
)

// stop brings a run that has not landed to rest. err is nil where a manual command has reached its stage.
func (a *attempt) stop(ctx context.Context, err error) Result {
	run, outcome := a.run, Failed
	run.Status, run.Failure = journal.Waiting, a.failureOf(err)
	switch {
	case ctx.Err() != nil && err != nil:
		outcome, run.Status, run.Failure = Interrupted, journal.Interrupted, task.Fail(task.Interrupted, "", "interrupted in the %s stage", run.Stage)
	case err == nil:
		outcome, run.Failure = Paused, task.Fail(task.Manual, "", "stopped after the %s stage", a.until)
	case run.Failure.Cause == task.InReview:
		outcome = Paused
	default:
		a.markFailed(err)
		a.log(run.Failure)
	}
	if a.saved && !run.Worked && len(run.Turns) > 0 {
		_ = a.inspect() // the records should show the work so far; the failure is what matters
	}
	if err != nil || a.until != task.Candidate {
		if err := a.handOver(); err != nil {
			a.notice("", "the worktrees could not be made ready for you; a resume restores them: %v", err)
		}
	}
	// An undo that moves nothing leaves no trace either, and neither does a step that a person runs by hand.
	run.Unrecorded = run.Status == journal.Waiting && !a.undoing() && (a.until == "" || a.until == task.Land) && !a.inPlace()
	if err := a.save(); err != nil {
		a.notice("", "%v", err)
		return a.result(outcome, "")
	}
	switch {
	case run.Unrecorded:
		err = a.recordStop(ctx)
	case a.inPlace() && run.Status == journal.Waiting:
		err = a.recordInPlace(ctx, task.Waiting)
	default:
		err = nil
	}
	if err != nil {
		a.notice("", "the stop is not committed yet; the next run will do that: %v", a.failureOf(err))
	}
	return a.result(outcome, "")
}

func (a *attempt) markFailed(err error) {
	for _, failure := range a.failures(err) {
		if l := a.lane(failure.Repo); l != nil && l.Status != journal.Merged {
			l.Status = journal.Failed
		}
	}
}
