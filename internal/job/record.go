package job

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"dojo/internal/config"
	"dojo/internal/redact"
	"dojo/internal/task"
	"dojo/internal/textfile"
)

// The states of a run and of an attempt that dojo writes.
const (
	succeeded = "succeeded"
	noop      = "noop"
	failed    = "failed"
)

// record is a file in jobs/runs. Its zero value stands for a key that has never run.
type record struct {
	JobID     string                     `json:"job_id"`
	State     string                     `json:"state"`
	UpdatedAt time.Time                  `json:"updated_at"`
	After     map[string]json.RawMessage `json:"checkpoint_after"`
	Attempts  []json.RawMessage          `json:"attempts"`

	// fields has every key, so that those which dojo does not know survive.
	fields map[string]json.RawMessage
}

type attempt struct {
	Attempt     int    `json:"attempt"`
	StartedAt   string `json:"started_at"`
	CompletedAt string `json:"completed_at"`
	Status      string `json:"status"`
	Result      string `json:"result_ref,omitempty"`
	Evidence    string `json:"evidence_ref,omitempty"`
	Reason      string `json:"reason,omitempty"`
}

func (r record) finished() bool { return r.State == succeeded || r.State == noop }

func runsFolder(p *config.Project) string { return path.Join(p.Paths.Execution, "jobs/runs") }

func recordPath(p *config.Project, runID string) string {
	return path.Join(runsFolder(p), runID+".json")
}

func runPrefix(jobID string) string { return "JBR-" + strings.TrimPrefix(jobID, "job-") + "-" }

func readRecord(root, file string) (record, error) {
	r := record{fields: map[string]json.RawMessage{}}
	data, err := textfile.Read(filepath.Join(root, file))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	if err := cmp.Or(json.Unmarshal(data, &r), json.Unmarshal(data, &r.fields)); err != nil || r.State == "" {
		return r, fmt.Errorf("%s: not a job run's record: %w; mend or remove the file", file, cmp.Or(err, errors.New("no state")))
	}
	return r, nil
}

// checkpoint is what the job's latest finished run saved. The records are committed, so every clone agrees on it.
func (d *definition) checkpoint(p *config.Project) (map[string]json.RawMessage, error) {
	latest := record{After: map[string]json.RawMessage{}}
	if len(d.Checkpoint.Values) == 0 {
		return latest.After, nil
	}
	entries, err := os.ReadDir(filepath.Join(p.Root, runsFolder(p)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if ours, _ := path.Match(runPrefix(d.ID)+strings.Repeat("?", 12)+".json", entry.Name()); !ours {
			continue
		}
		r, err := readRecord(p.Root, path.Join(runsFolder(p), entry.Name()))
		if err != nil {
			return nil, err
		}
		if r.JobID == d.ID && r.finished() && r.After != nil && !r.UpdatedAt.Before(latest.UpdatedAt) {
			latest = r
		}
	}
	return latest.After, nil
}

// Inputs lists the files that Record reads.
func Inputs(p *config.Project, t task.Task) []string { return []string{recordPath(p, t.ID)} }

// Record adds one attempt to the run's record under root, and returns the record's path.
func Record(p *config.Project, t task.Task, root string, o task.Outcome) (written []string, err error) {
	file := recordPath(p, t.ID)
	r, err := readRecord(root, file)
	if err != nil {
		return nil, err
	}
	inExecution := func(file string) string { return strings.TrimPrefix(file, p.Paths.Execution+"/") }
	next := attempt{
		StartedAt: task.Stamp(o.StartedAt), CompletedAt: task.Stamp(o.EndedAt), Status: status(t, o),
		Result: inExecution(o.ResultPath), Evidence: inExecution(o.EvidencePath), Reason: o.Reason,
	}
	if o.Ending == task.Undone || o.Ending == task.Abandoned {
		next.Reason = cmp.Or(o.Reason, string(o.Ending))
	}
	var last attempt
	if n := len(r.Attempts); n > 0 && json.Unmarshal(r.Attempts[n-1], &last) == nil &&
		last.StartedAt == next.StartedAt && last.Status == next.Status {
		r.Attempts = r.Attempts[:n-1] // this attempt's own entry, from before a crash
	} else if r.finished() && o.Ending == task.Abandoned {
		return nil, nil
	} else if r.finished() && o.Ending != task.Undone {
		return nil, fmt.Errorf("%s was %w: another run of the same key has %s", t.ID, task.ErrClosed, r.State)
	}
	next.Attempt = len(r.Attempts) + 1
	r.update(t, next, inExecution(o.PlanPath))

	folder := filepath.Join(root, runsFolder(p))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return nil, err
	}
	text, err := r.text()
	if err != nil {
		return nil, err
	}
	return []string{file}, renameio.WriteFile(filepath.Join(root, file), text, 0o666, renameio.WithTempDir(folder))
}

func status(t task.Task, o task.Outcome) string {
	switch {
	case o.Ending != task.Landed:
		return failed
	case o.Changed || t.Mode != task.Edit: // a command or a review does its work without changing a file
		return succeeded
	}
	return noop
}

func (r record) update(t task.Task, next attempt, plan string) {
	run := t.Job
	first := map[string]json.RawMessage{
		"version":         textfile.CompactJSON(1),
		"run_id":          textfile.CompactJSON(t.ID),
		"job_id":          textfile.CompactJSON(run.JobID),
		"idempotency_key": textfile.CompactJSON(run.Key),
		"project_id":      textfile.CompactJSON(t.Project),
		"trigger":         textfile.CompactJSON(run.Trigger),
		"scheduled_at":    textfile.CompactJSON(run.ScheduledAt),
		"created_at":      textfile.CompactJSON(next.StartedAt),
		"plan_ref":        textfile.CompactJSON(plan),
		"result_ref":      textfile.CompactJSON(next.Result),
	}
	for key, value := range first {
		if r.fields[key] == nil {
			r.fields[key] = value
		}
	}
	maps.Copy(r.fields, map[string]json.RawMessage{
		"updated_at":        textfile.CompactJSON(next.CompletedAt),
		"state":             textfile.CompactJSON(next.Status),
		"inputs":            textfile.CompactJSON(run.Inputs),
		"task":              run.Definition,
		"checkpoint_before": textfile.CompactJSON(run.Before),
		"attempts":          textfile.CompactJSON(append(r.Attempts, textfile.CompactJSON(next))),
	})
	if plan != "" && next.Result != "" {
		r.fields["plan_ref"], r.fields["result_ref"] = textfile.CompactJSON(plan), textfile.CompactJSON(next.Result)
	}
	delete(r.fields, "checkpoint_after")
	if len(run.After) > 0 && slices.Contains(run.AdvanceOn, next.Status) {
		after := map[string]string{}
		for name, value := range run.After {
			after[name] = redact.String(value)
		}
		r.fields["checkpoint_after"] = textfile.CompactJSON(after)
	}
}

// text writes the keys in SpecDojo's order, and then any others.
func (r record) text() ([]byte, error) {
	order := strings.Fields(`version run_id job_id idempotency_key project_id trigger scheduled_at created_at updated_at
		state inputs task checkpoint_before checkpoint_after plan_ref result_ref attempts`)
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(r.fields)), func(key string) bool { return slices.Contains(order, key) })
	var members []string
	for _, key := range slices.Concat(order, others) {
		if value := r.fields[key]; value != nil {
			members = append(members, string(textfile.CompactJSON(key))+":"+string(value))
		}
	}
	var text bytes.Buffer
	err := json.Indent(&text, []byte("{"+strings.Join(members, ",")+"}\n"), "", "  ")
	return text.Bytes(), err
}
