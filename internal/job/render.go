package job

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"dojo/internal/config"
	"dojo/internal/config/shape"
	"dojo/internal/docindex"
	"dojo/internal/proc"
	"dojo/internal/redact"
	"dojo/internal/task"
)

// The functions here report what they cannot render as problems of the job's file, each at its key.

func (d *definition) text(vars variables, key string, template shape.Text) string {
	text, err := vars.expand(strings.TrimSpace(string(template)))
	d.file.Check(key, err)
	return text
}

func (d *definition) key(vars variables) string {
	vars = maps.Clone(vars)
	delete(vars, runIDVariable) // the run's id is made from the key
	key := d.text(vars, "run.idempotency_key", d.Run.Key)
	if strings.TrimSpace(key) == "" {
		d.file.Problem("run.idempotency_key", "the key is empty; start it with {{job_id}}")
	}
	return key
}

func (d *definition) checkpointAfter(vars variables) map[string]string {
	after := map[string]string{}
	for _, name := range d.file.Keys("checkpoint.values") {
		after[name] = d.text(vars, "checkpoint.values."+name, d.Checkpoint.Values[name])
	}
	return after
}

func (d *definition) step(vars variables, key string, s commandStep) task.Step {
	script, env, err := vars.script(string(s.Command))
	d.file.Check(key, err)
	// A job's commands stop at the first that fails, so that a later one cannot hide it.
	return task.Step{ID: s.ID, Script: "set -eu; " + script, Env: env, Timeout: time.Duration(s.Timeout) * time.Second}
}

func (d *definition) targets(vars variables, key string, refs []string, resolve func(string) (task.Target, error)) []task.Target {
	targets := make([]task.Target, len(refs))
	for i, template := range refs {
		ref, err := vars.expandRef(strings.TrimSpace(template))
		if err == nil {
			targets[i], err = resolve(ref)
		}
		d.file.Check(shape.Index(key, i), err)
	}
	return targets
}

// render returns the parts of the task that come from the job's `task`, and its precondition.
func (d *definition) render(p *config.Project, vars variables, resolve func(string) (task.Target, error)) (task.Task, task.Step) {
	w := d.Task
	t := task.Task{
		Origin: task.Job, Project: p.ID, Title: string(d.Name), Mode: w.Mode, CommitType: "feat", Owner: w.Owner,
		Targets: d.targets(vars, "task.targets", w.Targets, resolve),
		Paths:   d.targets(vars, "task.paths", w.Paths, func(ref string) (task.Target, error) { return docindex.Location(p, ref) }),
		Brief: cmp.Or(d.text(vars, "task.description", w.Description),
			d.text(vars, "task.analysis.description", w.Analysis.Description), string(d.Description), string(d.Name)),
		Needs: task.Needs{
			Difficulty: w.Difficulty, Proficiency: w.Proficiency, Capabilities: w.Capabilities,
			Executor: w.Agent.Executor, Reporter: cmp.Or(w.Agent.Reporter, w.Analysis.Agent),
		},
	}
	if !blank(w.Command) {
		t.Steps = []task.Step{d.step(vars, "task.command", commandStep{ID: "command", Command: w.Command})}
	}
	for i, s := range w.Steps {
		t.Steps = append(t.Steps, d.step(vars, shape.Index("task.steps", i)+".command", s))
	}
	return t, d.step(vars, "task.precondition.command", commandStep{Command: w.Precondition.Command})
}

// recorded returns the job's `task` as it was run, redacted.
func (w work) recorded(t task.Task) work {
	refs := func(targets []task.Target) (refs []string) {
		for _, target := range targets {
			refs = append(refs, redact.String(target.Ref))
		}
		return refs
	}
	w.Targets, w.Paths, w.Steps = refs(t.Targets), refs(t.Paths), slices.Clone(w.Steps)
	switch brief := shape.Text(redact.String(t.Brief)); {
	case w.Mode != task.Command:
		w.Description = brief
	case w.Analysis.Agent != "":
		w.Analysis.Description = brief
	}
	for i, step := range t.Steps {
		if len(w.Steps) == 0 {
			w.Command = standalone(step)
		} else {
			w.Steps[i].Command = standalone(step)
		}
	}
	return w
}

// standalone puts a step's variables in front of it, since SpecDojo retries a failed run from the record's text.
func standalone(step task.Step) shape.Text {
	var text strings.Builder
	for _, variable := range step.Env {
		name, value, _ := strings.Cut(variable, "=")
		text.WriteString(name + "=" + proc.Shell(redact.String(value)) + "\n")
	}
	return shape.Text(text.String() + redact.String(step.Script))
}
