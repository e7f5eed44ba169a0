package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"dojo/internal/redact"
	"dojo/internal/task"
)

// formatAttempts is how often a reporter may answer before the runner does without it.
const formatAttempts = 3

// Report asks the reporter for the result's prose. It returns nil if there is no reporter. It never fails: a Report
// without prose has the reason in Error.
func (t *Team) Report(ctx context.Context, r Request) *task.Report {
	if len(t.reporters.members) == 0 {
		return nil
	}
	report := &task.Report{Agent: t.Reporter(), StartedAt: time.Now()}
	s := shift{
		crew: t.reporters.ready(ctx, ""), notice: r.Notice,
		try: func(m *member) (*trouble, error) { return m.report(ctx, r, report) },
	}
	if s.onLimit == wait {
		// Checked work is not kept waiting for hours for the sake of its prose.
		s.onLimit = fallback
	}
	if failure, err := s.run(ctx); err != nil {
		report.Error = redact.Line(err.Error(), 300)
	} else if failure != nil {
		report.Error = failure.Summary
	}
	report.EndedAt = time.Now()
	return report
}

// dossier is what the reporter's prompt is made from.
type dossier struct {
	Plan, Mode, Diff string
	Evidence         struct {
		Message     string            `json:"final_message"`
		Changes     []string          `json:"changes"`
		Validations []task.Validation `json:"validations"`
		Handoff     []string          `json:"handoff,omitempty"`
	}
	// Mistake is what was wrong with the previous answer.
	Mistake error
}

func newDossier(r Request) dossier {
	d := dossier{Plan: r.Plan, Mode: editMode}
	if r.Task.Mode == task.Review {
		d.Mode = reviewMode
	}
	if r.Diff != nil {
		d.Diff, _ = r.Diff() // the reporter can do without
	}
	e := &d.Evidence
	e.Message, e.Handoff, e.Validations = r.Work.Message, r.Work.Handoff, slices.Clone(r.Work.Claims)
	for _, change := range r.Changes[:min(len(r.Changes), maxEntries)] {
		e.Changes = append(e.Changes, change.String())
	}
	for _, verdict := range r.Verdicts {
		status := failed
		if verdict.Passed {
			status = passed
		}
		e.Validations = append(e.Validations, task.Validation{Command: verdict.Check.Command(), Status: status,
			Summary: fmt.Sprintf("the runner's check %s: %s", verdict.Check.Label(), verdict.Ending)})
	}
	return d
}

func (m *member) report(ctx context.Context, r Request, report *task.Report) (*trouble, error) {
	report.Agent = m.Nickname
	d := newDossier(r)
	for range formatAttempts {
		prompt, err := render("reporter.md", d)
		if err != nil {
			return nil, err
		}
		o, err := m.run(ctx, r, launch{prompt: prompt, readOnly: true})
		report.Attempts, report.Usage = report.Attempts+1, report.Usage.Plus(o.Usage)
		if err != nil || o.trouble != nil {
			return o.trouble, err
		}
		var answer reportAnswer
		if answer, d.Mistake = readReport(o.Text, d.Mode); d.Mistake == nil {
			answer.fill(report, r.Changes)
			return nil, nil //nolint:nilnil // no trouble is the success
		}
	}
	return &trouble{Failure: task.Fail(task.AgentFailed, "", "reporter output invalid after %d format attempts: %s",
		formatAttempts, redact.Line(d.Mistake.Error(), 300))}, nil
}

// reportAnswer is the reporter's JSON, in either mode.
type reportAnswer struct {
	Version int      `json:"schema_version"`
	Mode    string   `json:"mode"`
	Summary []string `json:"summary"`
	Files   []struct {
		Path    string `json:"path"`
		Summary string `json:"summary"`
	} `json:"changed_files"`
	Handoff  []string `json:"handoff"`
	Approach string   `json:"approach"`

	GradeCheck   string   `json:"grade_check"`
	Rationale    []string `json:"rationale"`
	Improvements []string `json:"improvements"`
	Verdict      string   `json:"verdict"`
}

// readReport takes the last object in the text that has a schema_version, whatever surrounds it.
func readReport(text, mode string) (reportAnswer, error) {
	var answer reportAnswer
	object := lastObject(text, `"schema_version"`)
	if object == nil {
		return answer, errors.New("the answer has no valid JSON object with schema_version")
	}
	if err := json.Unmarshal(object, &answer); err != nil {
		return answer, err
	}
	verdicts := []string{"complete", "complete-with-findings", "incomplete", "grade-stale", "grade-unavailable", "changed-during-review"}
	switch {
	case answer.Version != 1 || answer.Mode != mode:
		return answer, fmt.Errorf("schema_version must be 1, and mode %q", mode)
	case mode == editMode && len(proseList(answer.Summary)) == 0:
		return answer, errors.New("summary needs at least one sentence")
	case mode == reviewMode && len(proseList(answer.Rationale)) == 0:
		return answer, errors.New("rationale needs at least one sentence")
	case mode == reviewMode && !slices.Contains(verdicts, answer.Verdict):
		return answer, fmt.Errorf("verdict must be one of %s", strings.Join(verdicts, ", "))
	}
	return answer, nil
}

// lastObject finds the last JSON object that holds the last mention of key. The search is bounded, since every brace
// of a long text could begin one.
func lastObject(text, key string) json.RawMessage {
	mention := strings.LastIndex(text, key)
	for start, tries := mention, 0; tries < 2*maxEntries; tries++ {
		if start = strings.LastIndexByte(text[:max(start, 0)], '{'); start < 0 {
			break
		}
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(text[start:])).Decode(&object) == nil && start+len(object) > mention {
			return object
		}
	}
	return nil
}

// fill keeps notes only on files that did change: the diff decides the list.
func (a reportAnswer) fill(report *task.Report, changes []task.Change) {
	report.Summary, report.Handoff, report.Approach = proseList(a.Summary), proseList(a.Handoff), prose(a.Approach, maxMessage)
	report.GradeCheck, report.Verdict = prose(a.GradeCheck, maxMessage), prose(a.Verdict, maxCommand)
	report.Rationale, report.Improvements = proseList(a.Rationale), proseList(a.Improvements)
	notes := map[string]string{}
	for _, file := range a.Files {
		notes[file.Path] = file.Summary
	}
	report.Notes = map[string]string{}
	for _, change := range changes {
		if note := notes[change.String()]; note != "" {
			report.Notes[change.String()] = prose(note, maxMessage)
		}
	}
}
