package record

import (
	"cmp"
	"fmt"
	"strings"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/redact"
	"dojo/internal/task"
)

// SpecDojo's limits on the evidence.
const (
	maxValidations = 50
	maxCommand     = 500
	maxSummary     = 1000
)

// evidence is evidence.json. SpecDojo's schema allows no other keys, so usage and cost are only in the result.
type evidence struct {
	SchemaVersion int    `json:"schema_version"`
	TaskID        string `json:"task_id"`
	RunID         string `json:"run_id"`
	Stage         struct {
		Role        string      `json:"role"`
		Actor       string      `json:"actor"`
		Status      stageStatus `json:"status"`
		StartedAt   moment      `json:"started_at"`
		CompletedAt moment      `json:"completed_at"`
		ExitCode    *int        `json:"exit_code"`
		Attempts    int         `json:"attempts"`
	} `json:"stage"`
	Changes     []change `json:"changes"`
	DiffSummary struct {
		FilesChanged int    `json:"files_changed"`
		Summary      string `json:"summary"`
	} `json:"diff_summary"`
	Validations      []validation    `json:"validations"`
	TargetCoverage   []task.Coverage `json:"target_coverage,omitempty"`
	RateLimitEvents  []limitEvent    `json:"rate_limit_events,omitempty"`
	FinalMessage     string          `json:"final_message"`
	CompletionStatus string          `json:"completion_status,omitempty"`
	Handoff          []string        `json:"handoff,omitempty"`
	BlockReason      string          `json:"block_reason,omitempty"`
	LogRefs          []logRef        `json:"log_refs"`
}

const (
	incomplete = "incomplete"
	byRunner   = "runner"
)

type change struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

type validation struct {
	ID      string          `json:"id,omitempty"`
	Source  string          `json:"source"`
	Repo    config.RepoName `json:"repo,omitempty"`
	Command string          `json:"command"`
	Status  string          `json:"status"`
	Summary string          `json:"summary"`
	Reason  string          `json:"reason,omitempty"`
}

func (a attempt) evidence(logs []logRef) evidence {
	work, executor := a.Run.Work(), a.executorStage()
	e := evidence{
		SchemaVersion: 1, TaskID: a.Run.Task.ID, RunID: a.Run.Records.RunID, Changes: []change{},
		Validations: a.validations(), RateLimitEvents: executor.RateLimitEvents,
		FinalMessage: a.text(work.Message, maxText), LogRefs: logs,
	}
	s := &e.Stage
	s.Role, s.Actor, s.ExitCode, s.Attempts = "executor", a.executor(), work.ExitCode, max(work.Launches, 1)
	s.StartedAt, s.CompletedAt = moment{cmp.Or(work.StartedAt, a.Run.StartedAt)}, moment{cmp.Or(work.EndedAt, a.Now)}
	switch executor.Status {
	case succeeded, blocked: // a guard stops the run after its executor has succeeded
		s.Status = succeeded
	case rateLimited:
		s.Status = rateLimited
	default:
		s.Status, e.BlockReason = failed, a.reason()
	}
	if work.Incomplete {
		e.CompletionStatus = incomplete
	}
	for _, c := range a.Run.Changes[:min(len(a.Run.Changes), journal.MaxChanges)] {
		e.Changes = append(e.Changes, change{redact.String(c.String()), c.Status})
	}
	e.DiffSummary.FilesChanged, e.DiffSummary.Summary = a.changeCount(), a.diffSummary()
	for _, c := range work.Coverage {
		e.TargetCoverage = append(e.TargetCoverage, task.Coverage{
			Target: a.text(c.Target, maxCommand), Status: c.Status, Path: a.text(c.Path, maxCommand), Reason: a.text(c.Reason, maxSummary),
		})
	}
	for _, line := range work.Handoff[:min(len(work.Handoff), maxBullets)] {
		if line = a.text(line, maxSummary); line != "" {
			e.Handoff = append(e.Handoff, line)
		}
	}
	return e
}

// diffSummary lists the files, each product's under its name.
func (a attempt) diffSummary() string {
	var out strings.Builder
	var current config.RepoName
	for _, c := range a.Run.Changes {
		if c.Repo != current && (c.Repo != config.ProjectRepo || current != "") {
			fmt.Fprintf(&out, "[%s]\n", c.Repo)
		}
		current = c.Repo
		fmt.Fprintf(&out, "%s %s\n", c.Status, c.Path)
	}
	return a.text(out.String(), maxText)
}

// validations gives the agent's claims only the room that the runner's own verdicts leave.
func (a attempt) validations() []validation {
	all := []validation{}
	verdicts := a.Run.Verdicts[:min(len(a.Run.Verdicts), maxValidations)]
	for _, claim := range a.Run.Work().Claims {
		if command := a.text(claim.Command, maxCommand); command != "" && len(all)+len(verdicts) < maxValidations {
			all = append(all, validation{
				Source: "executor", Command: command, Status: claim.Status,
				Summary: a.text(claim.Summary, maxSummary), Reason: a.text(claim.Reason, maxSummary),
			})
		}
	}
	for _, v := range verdicts {
		entry := validation{ID: v.Check.ID, Source: byRunner, Command: a.text(v.Check.Command(), maxCommand), Status: "failed"}
		if v.Passed {
			entry.Status = "passed"
		}
		if len(a.Run.Repos) > 1 {
			entry.Repo = v.Check.Repo
		}
		entry.Summary = a.text(v.Ending, maxCommand)
		if output := redact.End(v.Output, max(maxSummary-len(entry.Summary)-len(": "), 0)); output != "" {
			entry.Summary = a.text(entry.Summary+": "+output, maxSummary)
		}
		all = append(all, entry)
	}
	return all
}
