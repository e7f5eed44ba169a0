package job

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dojo/internal/config"
	"dojo/internal/docindex"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/redact"
	"dojo/internal/task"
	"dojo/internal/textfile"
)

// Request is a job as the command line asks for it.
type Request struct {
	ID string
	// Inputs are name=value pairs.
	Inputs []string
	// ScheduledAt defaults to now, and Trigger to manual.
	ScheduledAt, Trigger string
	// DryRun leaves the precondition out, since that is a command too.
	DryRun bool
	// Resume asks for the unfinished run that the same request began, even if time or HEAD has moved its key since.
	Resume bool
}

// digest stands for what was typed. It is a hash because an input may be a secret.
func (r Request) digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(textfile.CompactJSON(append(slices.Sorted(slices.Values(r.Inputs)), r.ScheduledAt))))
}

// unfinished returns the latest run that the request began and that has not ended, or nil.
func (r Request) unfinished(store journal.Store) (latest *journal.Run) {
	runs, _ := store.List() // the pipeline reports a run state that cannot be read
	for _, summary := range runs {
		if summary.Origin != task.Job || summary.Status.Finished() {
			continue
		}
		run, _ := store.Load(summary.Item)
		same := run != nil && run.Task.Job != nil && run.Task.Job.JobID == normalID(r.ID) && run.Task.Job.Request == r.digest()
		if same && (latest == nil || run.StartedAt.After(latest.StartedAt)) {
			latest = run
		}
	}
	return latest
}

// Task returns the job's run for these inputs. If there is nothing to do, skip says why.
func Task(ctx context.Context, p *config.Project, r Request) (t task.Task, skip string, err error) {
	dir, err := git.CommonDir(p.Root)
	if err != nil {
		return task.Task{}, "", err
	}
	store := journal.Open(dir, p.ID)
	if r.Resume {
		if run := r.unfinished(store); run != nil {
			return run.Task, "", nil
		}
	}
	d, err := find(p, r.ID)
	var condition task.Step
	if err == nil {
		t, condition, err = d.task(p, r)
	}
	if err != nil {
		return task.Task{}, "", &task.InputError{Err: err}
	}
	earlier, err := readRecord(p.Root, recordPath(p, t.ID))
	if err != nil {
		return task.Task{}, "", &task.InputError{Err: err}
	}
	run, _ := store.Summary(t.ID)
	switch {
	case run.Status == journal.Running || run.Status == journal.Interrupted:
		// It may have landed and still have to clean up.
	case earlier.finished():
		skip = fmt.Sprintf("the key %q has already run (%s)", t.Job.Key, earlier.State)
	case run.Status == journal.Waiting:
		// Part of it may have landed, and made the precondition false.
	case !r.DryRun && !blank(d.Task.Precondition.Command):
		if skip, err = d.Task.Precondition.skip(ctx, p, condition); err != nil {
			err = fmt.Errorf("%s: %w", d.ID, err)
		}
	}
	return t, skip, err
}

func (d *definition) task(p *config.Project, r Request) (t task.Task, condition task.Step, err error) {
	run := &task.JobRun{
		JobID: d.ID, Trigger: cmp.Or(r.Trigger, "manual"), Inputs: map[string]json.RawMessage{},
		LockWait: time.Duration(d.Task.LockWait) * time.Second, Request: r.digest(),
	}
	if !slices.Contains([]string{"manual", "routine", "ci"}, run.Trigger) {
		return t, condition, fmt.Errorf("unknown --job-trigger %q; use manual, routine or ci", r.Trigger)
	}
	if run.ScheduledAt, err = scheduledAt(r.ScheduledAt); err != nil {
		return t, condition, err
	}
	if run.Before, err = d.checkpoint(p); err != nil {
		return t, condition, err
	}
	vars, err := d.bind(p, r.Inputs, run)
	if err != nil {
		return t, condition, err
	}
	key := d.key(vars)
	sum := sha256.Sum256([]byte(key))
	id := fmt.Sprintf("%s%x", runPrefix(d.ID), sum[:6])
	vars.set(runIDVariable, id)

	t, condition = d.render(p, vars, docindex.New(p).Target)
	t.ID, t.Topic, t.Job = id, strings.ToLower(id), run
	run.Key, run.Definition = redact.String(key), textfile.CompactJSON(d.Task.recorded(t))
	if run.After, run.AdvanceOn = d.checkpointAfter(vars), d.Checkpoint.AdvanceOn; len(run.AdvanceOn) == 0 {
		run.AdvanceOn = []string{succeeded, noop}
	}
	return t, condition, d.problems()
}

// bind gives the templates their values, and the run its inputs.
func (d *definition) bind(p *config.Project, pairs []string, run *task.JobRun) (variables, error) {
	vars := d.variables()
	vars.set("job_id", d.ID)
	vars.set("project_id", p.ID)
	vars.set("scheduled_at", run.ScheduledAt)
	vars.set("specdojo", specdojo(p))
	saved := map[string]string{}
	for name, value := range run.Before {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		saved[name] = text
		vars.set("checkpoint."+name, text)
	}
	values, err := d.resolveInputs(p, pairs, saved)
	for name, text := range values {
		vars.set("inputs."+name, text)
		run.Inputs[name] = d.Inputs[name].recorded(text)
	}
	return vars, err
}

// specdojo is the program that {{specdojo}} stands for: SpecDojo where it is installed, and else dojo.
func specdojo(p *config.Project) string {
	for _, dir := range append([]string{filepath.Join(p.Root, "node_modules", ".bin")}, filepath.SplitList(os.Getenv("PATH"))...) {
		program := filepath.Join(dir, "specdojo")
		if info, err := os.Stat(program); err == nil && filepath.IsAbs(dir) && info.Mode().IsRegular() {
			return program
		}
	}
	self, _ := os.Executable()
	return self
}

// scheduledAt writes a time as SpecDojo does, so that both tools make the same key of it.
func scheduledAt(given string) (string, error) {
	if given == "" {
		return task.Stamp(time.Now()), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if at, err := time.Parse(layout, strings.Replace(strings.TrimSpace(given), " ", "T", 1)); err == nil {
			return task.Stamp(at), nil
		}
	}
	return "", fmt.Errorf("--scheduled-at %q: write a date, or a time with its zone such as 2026-10-01T09:00:00+09:00", given)
}
