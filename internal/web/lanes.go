package web

import (
	"cmp"
	"fmt"
	"slices"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/task"
)

// step is a column of the picture of a run. It stands for one stage, or for one and the short one after it.
type step int

const (
	prepareStep step = iota
	agentStep
	guardStep
	commitStep
	checkStep
	landStep
	steps
)

type state string

const (
	pending state = "pending"
	active  state = "active"
	passed  state = "done"
	skipped state = "skipped"
	held    state = "held"
	stopped state = "stopped"
	failed  state = "failed"
)

// lane is one repository's row in the picture.
type lane struct {
	Repo   config.RepoName `json:"repo"`
	Target string          `json:"target"`
	Cells  [steps]cell     `json:"cells"`
}

type cell struct {
	State state  `json:"state"`
	Note  string `json:"note,omitempty"`
}

func lanes(r *journal.Run, assigned []config.Assignment) []lane {
	at := reached(r)
	rows := make([]lane, len(r.Repos))
	for i, repo := range r.Repos {
		row := lane{Repo: repo.Name, Target: string(repo.Target)}
		for s := range steps {
			switch {
			case s < at:
				row.Cells[s].State = passed
			case s == at:
				row.Cells[s].State = standing(r, repo)
			default:
				row.Cells[s].State = pending
			}
		}
		row.noteChange(r, repo, at)
		row.noteChecks(r, assigned, at)
		row.noteLanding(r, repo, at)
		rows[i] = row
	}
	return rows
}

// reached returns the step that a run is in or stopped at.
func reached(r *journal.Run) step {
	switch cause := causeOf(r); {
	case r.Status == journal.Abandoned:
		return -1
	case cause == task.InReview:
		return landStep
	case cause == task.Guard:
		return guardStep
	case cause == task.NoChange || cause == task.Incomplete:
		return agentStep
	}
	return map[task.Stage]step{
		task.Executor: agentStep, task.Snapshot: agentStep, task.Guards: guardStep, task.Candidate: commitStep,
		task.Checks: checkStep, task.Reporter: landStep, task.Land: landStep, task.CleanUp: steps, task.Done: steps,
	}[r.Stage]
}

func causeOf(r *journal.Run) task.Cause {
	if r.Failure == nil {
		return ""
	}
	return r.Failure.Cause
}

// standing is a repository's state in the step that its run has reached.
func standing(r *journal.Run, repo journal.Repo) state {
	violates := slices.ContainsFunc(r.Violations, func(v task.Violation) bool { return v.Repo == repo.Name })
	switch cause := causeOf(r); {
	case r.Status == journal.Running:
		return active
	case cause == task.InReview, cause == task.Guard && (violates || len(r.Violations) == 0):
		return held
	case cause == task.Guard:
		return passed
	case cause == "" || cause == task.Interrupted || cause == task.Manual:
		return stopped
	case repo.Status == journal.Failed || r.Failure.Repo == "" || r.Failure.Repo == repo.Name:
		return failed
	}
	return pending
}

func (l *lane) noteChange(r *journal.Run, repo journal.Repo, at step) {
	if at <= agentStep {
		return
	}
	files := count(r.Changes, func(c task.Change) bool { return c.Repo == repo.Name })
	switch {
	case repo.Snapshot == "" && !slices.ContainsFunc(repo.Moves, func(m journal.Move) bool { return m.Work != "" }):
		l.Cells[agentStep].Note = "no change"
		// The project lands the records in any case.
		if repo.Name != config.ProjectRepo {
			l.Cells[guardStep].State, l.Cells[commitStep].State, l.Cells[landStep].State = skipped, skipped, skipped
		}
	case files == 1 && len(r.Changes) == r.ChangeCount:
		l.Cells[agentStep].Note = "1 file"
	case files > 1 && len(r.Changes) == r.ChangeCount:
		l.Cells[agentStep].Note = fmt.Sprintf("%d files", files)
	}
	if r.Undoes != "" {
		l.Cells[agentStep].State = skipped
	}
	if n := count(r.Violations, func(v task.Violation) bool { return v.Repo == repo.Name }); n > 0 && at == guardStep {
		l.Cells[guardStep] = cell{held, fmt.Sprintf("%d held", n)}
	}
}

func (l *lane) noteChecks(r *journal.Run, assigned []config.Assignment, at step) {
	if at < checkStep {
		return
	}
	due := count(assigned, func(a config.Assignment) bool { return a.Repo == l.Repo })
	ran := count(r.Verdicts, func(v task.Verdict) bool { return v.Check.Repo == l.Repo })
	failures := count(r.Verdicts, func(v task.Verdict) bool { return v.Check.Repo == l.Repo && !v.Passed })
	switch c := &l.Cells[checkStep]; {
	case failures > 0:
		*c = cell{failed, fmt.Sprintf("%d failed", failures)}
	case ran < due && at == checkStep && causeOf(r) != task.CheckFailed:
		c.Note = fmt.Sprintf("%d of %d", ran, due)
	case ran == 0:
		*c = cell{skipped, "none"}
	default:
		*c = cell{passed, fmt.Sprintf("%d passed", ran)}
	}
}

func (l *lane) noteLanding(r *journal.Run, repo journal.Repo, at step) {
	switch move := repo.LastMove(); {
	case move != nil && repo.Status == journal.Merged:
		l.Cells[landStep] = cell{passed, move.New.Short()}
	case move != nil && repo.Status == journal.Kept:
		l.Target, l.Cells[landStep] = cmp.Or(string(move.Branch), l.Target), cell{passed, "on its branch"}
	case r.Folder == "" && at == steps:
		l.Cells[landStep].Note = "in place"
	}
}

func count[T any](items []T, fits func(T) bool) (n int) {
	for _, item := range items {
		if fits(item) {
			n++
		}
	}
	return n
}
