package run

import (
	"slices"

	"dojo/internal/journal"
	"dojo/internal/task"
)

// ResumeCommand is the command that continues a task's run.
func ResumeCommand(t task.Task) string {
	if t.Origin == task.Register {
		return "dojo exec run --register " + t.ID + " --resume"
	}
	return "dojo exec resume --task " + t.ID
}

// Next is the command that a person should run next, or "" if the task needs nothing from anyone.
func (r Result) Next() string {
	switch {
	case r.Outcome == Planned || r.Outcome == Skipped:
		return ""
	case r.Run != nil:
		return NextCommand(r.Run)
	case isItem(r.ID):
		return ResumeCommand(task.Task{Origin: task.Register, ID: r.ID})
	}
	return ResumeCommand(task.Task{ID: r.ID})
}

// NextCommand is Next for a run at rest.
func NextCommand(run *journal.Run) string {
	flag := " --task " + run.Task.ID
	if run.Task.Origin == task.Register {
		flag = " --register " + run.Task.ID
	}
	var cause task.Cause
	if run.Failure != nil {
		cause = run.Failure.Cause
	}
	switch {
	case run.Status == journal.Landed && run.Stage != task.Done:
		return "dojo exec worktree remove --delete-branch --task " + run.Task.ID
	case run.Status == journal.Landed && slices.ContainsFunc(run.Repos, func(repo journal.Repo) bool { return repo.Status == journal.Kept }):
		return "dojo exec publish" + flag
	case run.Status.Finished():
		return ""
	case run.Undoes != "" && cause != task.Guard:
		return "dojo exec undo" + flag
	case cause == task.Manual:
		step := map[task.Stage]string{task.Prepare: "agent", task.Guards: "commit", task.Candidate: "merge"}[run.Stage]
		return "dojo exec worktree " + step + " --task " + run.Task.ID
	case (cause == task.Guard || cause == task.InReview) && !slices.ContainsFunc(run.Violations, unlandable):
		return "dojo exec approve" + flag
	}
	return ResumeCommand(run.Task)
}

func unlandable(v task.Violation) bool { return v.Rule == task.Unlandable }
