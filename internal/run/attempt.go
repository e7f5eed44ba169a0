package run

import (
	"context"
	"slices"
	"time"

	"dojo/internal/agent"
	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/parallel"
	"dojo/internal/task"
)

// attempt takes a run as far as it can go. It exists only while the task's lock is held.
type attempt struct {
	*Runner
	Options
	run *journal.Run
	// lanes is parallel to run.Repos.
	lanes    []*lane
	assigned []task.Check
	// team is nil where no agent is to run.
	team *agent.Team
	// until is the last stage of a manual command.
	until task.Stage
	// approval is what a person has just agreed to, if anything.
	approval *journal.Approval

	// taken is set while the runner, not an agent or a person, decides what is in the worktrees.
	taken bool
	// saved is set while the snapshots hold everything of worth in the worktrees.
	saved bool
	// predicting is set while the candidates stand on other tasks' work that has not landed.
	predicting bool
	// checked is set while no agent has run since the verdicts, and rechecks counts the trees that it has checked.
	checked  bool
	rechecks int
	changes  []task.Change
	shown    task.Stage
}

// pipeline is the whole life of a run. Every step can be repeated, which is all that resuming takes.
func (a *attempt) pipeline(ctx context.Context) error {
	if err := a.prepare(ctx); err != nil || a.until == task.Prepare || a.run.Status.Finished() {
		return err
	}
	if err := a.applyApproval(); err != nil {
		return err
	}
	for repairs := 0; ; repairs++ {
		err := a.pass(ctx)
		failure := a.failureOf(err)
		if err == nil || ctx.Err() != nil || !a.mayRepair(failure, repairs) {
			return err
		}
		a.notice(failure.Repo, "%s; sending it back to the agent (repair %d of %d)", failure.Summary, repairs+1, a.project.RepairAttempts)
		a.log(failure)
		a.run.Worked, a.run.Feedback = false, failure
		if err := a.adopt(); err != nil {
			return err
		}
	}
}

func (a *attempt) pass(ctx context.Context) error {
	if !a.run.Worked {
		if err := a.execute(ctx); err != nil {
			return err
		}
	}
	if err := a.guard(); err != nil || a.until == task.Guards {
		return err
	}
	if a.inPlace() {
		return a.finishInPlace(ctx)
	}
	if a.until == task.Candidate {
		return a.commitByHand(ctx)
	}
	return a.integrate(ctx)
}

func (a *attempt) mayRepair(failure *task.Failure, repairs int) bool {
	edits := a.run.Task.Mode == task.Edit || a.run.Task.Mode == task.Investigate
	return mendable(failure.Cause) && edits && a.run.Worked && a.team != nil && a.until == "" && repairs < a.project.RepairAttempts
}

func mendable(cause task.Cause) bool {
	return slices.Contains([]task.Cause{task.Conflict, task.CheckFailed, task.HookFailed, task.SetupFailed}, cause)
}

// drive runs the pipeline and brings the run to rest, whatever happens.
func (a *attempt) drive(ctx context.Context) Result {
	for _, l := range a.lanes {
		a.emit(task.Event{Task: a.run.Task.ID, Kind: task.Began, Repo: l.Name, Text: a.run.Task.Title})
	}
	defer a.emit(task.Event{Task: a.run.Task.ID, Kind: task.Ended})

	var err error
	if !a.run.Status.Finished() {
		err = a.pipeline(ctx)
	}
	if !a.run.Status.Finished() {
		return a.stop(ctx, err)
	}
	if err != nil {
		a.notice("", "%v", err)
	}
	if a.until == "" {
		if err := a.cleanUp(detached(ctx), true); err != nil {
			return a.result(Failed, "it has landed, but cleaning up failed: "+err.Error())
		}
	}
	if a.run.Failure != nil {
		return a.result(Failed, "")
	}
	return a.result(Done, "")
}

func (a *attempt) result(outcome Outcome, reason string) Result {
	return Result{ID: a.run.Task.ID, Outcome: outcome, Reason: reason, Run: a.run, Logs: a.store.Dir(a.run)}
}

// begin marks the run as live.
func (a *attempt) begin() {
	run := a.run
	// Should the agent be sent back, it hears of a failure that it can do something about.
	if run.Worked {
		if run.Feedback = nil; run.Failure != nil && (mendable(run.Failure.Cause) || run.Failure.Cause == task.Guard) {
			run.Feedback = run.Failure
		}
	}
	run.Status, run.Failure, run.Unrecorded, run.Recording = journal.Running, nil, false, ""
	run.Attempts, run.AttemptAt = run.Attempts+1, time.Now()
	run.Review = run.Review || a.Review
	for _, note := range a.Notes {
		run.Notes = append(run.Notes, journal.Note{At: run.AttemptAt, Text: note})
	}
	run.Worked = run.Worked && !a.FromExecutor && len(a.Notes) == 0
	for _, l := range a.lanes {
		if l.Status == journal.Failed {
			l.Status = journal.Pending
		}
	}
	a.show(task.Prepare)
}

// enter saves the run as being in the stage.
func (a *attempt) enter(stage task.Stage) error {
	a.show(stage)
	return a.save()
}

// show announces a stage that is too short, or too harmless, to be worth a write of its own.
func (a *attempt) show(stage task.Stage) {
	if a.run.Stage = stage; a.shown != stage {
		a.shown = stage
		a.emit(task.Event{Task: a.run.Task.ID, Kind: task.Entered, Stage: stage})
	}
}

func (a *attempt) save() error { return a.store.Save(a.run) }

func (a *attempt) inPlace() bool { return a.run.Folder == "" }

func (a *attempt) undoing() bool { return a.run.Undoes != "" }

func (a *attempt) projectLane() *lane { return a.lanes[len(a.lanes)-1] }

func (a *attempt) lane(name config.RepoName) *lane {
	for _, l := range a.lanes {
		if l.Name == name {
			return l
		}
	}
	return nil
}

// each works on all repositories at once. Every error is kept, in landing order, with its repository's name.
func (a *attempt) each(work func(*lane) error) error { return eachOf(a.lanes, work) }

func eachOf(lanes []*lane, work func(*lane) error) error {
	return parallel.Each(lanes, func(_ int, l *lane) error {
		if err := work(l); err != nil {
			return &repoError{l.Name, err}
		}
		return nil
	})
}
