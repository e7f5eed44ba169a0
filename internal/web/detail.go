package web

import (
	"cmp"
	"fmt"
	"net/http"
	"time"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/redact"
	"dojo/internal/register"
	"dojo/internal/run"
	"dojo/internal/task"
)

// detail is all that the page shows of one task, but for its diff and its logs' text.
type detail struct {
	Card    card             `json:"card"`
	Item    *register.Item   `json:"item,omitempty"`
	History []register.Event `json:"history,omitempty"`
	Run     *runDetail       `json:"run,omitempty"`
	Actions []action         `json:"actions"`
	// Operation is the last thing that this server was asked to do with the task.
	Operation *news `json:"operation,omitempty"`
}

type runDetail struct {
	// Revision changes whenever the run's change may have.
	Revision string     `json:"revision"`
	Brief    string     `json:"brief,omitempty"`
	Agent    string     `json:"agent,omitempty"`
	Folder   string     `json:"folder,omitempty"`
	Review   bool       `json:"review"`
	Undoing  bool       `json:"undoing"`
	Usage    task.Usage `json:"usage"`
	Next     string     `json:"next,omitempty"`

	Lanes      []lane             `json:"lanes"`
	Failure    *task.Failure      `json:"failure,omitempty"`
	Violations []task.Violation   `json:"violations,omitempty"`
	Verdicts   []task.Verdict     `json:"verdicts,omitempty"`
	Remarks    []string           `json:"remarks,omitempty"`
	Turns      []turn             `json:"turns,omitempty"`
	Notes      []journal.Note     `json:"notes,omitempty"`
	Approvals  []journal.Approval `json:"approvals,omitempty"`
	Logs       []run.Log          `json:"logs"`
}

// turn is what an agent said at the end of one turn, without secrets.
type turn struct {
	Agent     string     `json:"agent"`
	StartedAt time.Time  `json:"started_at"`
	EndedAt   time.Time  `json:"ended_at,omitzero"`
	Usage     task.Usage `json:"usage"`
	Message   string     `json:"message"`
	Handoff   []string   `json:"handoff,omitempty"`
}

// subject is a task as it stands. Either its item or its run may be nil.
type subject struct {
	project *config.Project
	store   journal.Store
	item    *register.Item
	run     *journal.Run
}

func (s *Server) find(id string) (subject, error) {
	p, store, err := s.load()
	if err != nil {
		return subject{}, err
	}
	t := subject{project: p, store: store}
	var runErr, itemErr error
	if t.run, runErr = run.LoadRun(store, id); t.run == nil || t.run.Task.Origin == task.Register {
		t.item, itemErr = register.Find(p, id)
	}
	if t.run == nil && t.item == nil {
		return t, cmp.Or(itemErr, runErr)
	}
	if t.run != nil && t.run.Status == journal.Running {
		// Only the summary knows whether the run's process is still there.
		if now, err := store.Summary(id); err == nil && now.Status == journal.Interrupted {
			t.run.Status = now.Status
		}
	}
	return t, nil
}

func (s *Server) detail(r *http.Request) (detail, error) {
	id := r.PathValue("id")
	// In this order, an operation that is seen to have ended has its result in the run.
	d := detail{Operation: s.work.news(id)}
	t, err := s.find(id)
	if err != nil {
		return d, err
	}
	working := d.Operation != nil && d.Operation.Working
	if d.Actions = t.actions(); working {
		d.Actions = []action{stop}
	}
	var latest journal.Summary
	if t.run != nil {
		if working && t.run.Status == journal.Running {
			t.run.Stage = cmp.Or(d.Operation.stage, t.run.Stage) // short stages are announced but not saved
		}
		if !working && d.Operation != nil && !d.Operation.concerns(t.run) {
			d.Operation = nil
		}
		latest, d.Run = t.run.Summary(), t.runDetail()
	}
	if d.Card = runCard(latest); t.item != nil {
		d.Card, d.Item = itemCard(t.item, latest), t.item
		d.History, _ = register.History(t.project, t.item) // a broken history is reported by whatever next writes it
	}
	return d, nil
}

func (t subject) runDetail() *runDetail {
	r := t.run
	d := &runDetail{
		Revision: revision(r), Agent: r.Executor, Folder: r.Folder, Review: r.Review, Undoing: r.Undoes != "", Usage: r.Usage(),
		Lanes: lanes(r, t.project.Assigned), Failure: r.Failure, Violations: r.Violations, Verdicts: r.Verdicts,
		Remarks: r.Remarks, Notes: r.Notes, Approvals: r.Approvals, Logs: run.Logs(t.store, r),
	}
	if t.item == nil {
		d.Brief = r.Task.Brief
	}
	if r.Status != journal.Running {
		d.Next = run.NextCommand(r)
	}
	for _, work := range r.Turns {
		d.Turns = append(d.Turns, turn{work.Agent, work.StartedAt, work.EndedAt, work.Usage, redact.String(work.Message), redacted(work.Handoff)})
	}
	if report := r.Report; report != nil && len(report.Summary) > 0 {
		d.Turns = append(d.Turns, turn{report.Agent, report.StartedAt, report.EndedAt, report.Usage, "", redacted(report.Summary)})
	}
	return d
}

func redacted(lines []string) (clean []string) {
	for _, line := range lines {
		clean = append(clean, redact.String(line))
	}
	return clean
}

func revision(r *journal.Run) string {
	text := fmt.Appendln(nil, r.ID, r.Status, r.Attempts)
	for _, repo := range r.Repos {
		text = fmt.Appendln(text, repo.Snapshot, len(repo.Moves))
	}
	return string(text)
}
