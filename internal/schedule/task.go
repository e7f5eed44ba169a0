package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/task"
)

// demands is how a task is to be done. A phase sets it; an owner rule, and then the task itself, may override it.
type demands struct {
	Execution    string   `yaml:"execution"`
	Mode         string   `yaml:"mode"`
	Approach     string   `yaml:"approach"`
	Difficulty   string   `yaml:"difficulty"`
	Proficiency  string   `yaml:"proficiency"`
	Capabilities []string `yaml:"capabilities"`
	Targets      []string `yaml:"targets"`
	Agent        struct {
		Executor string `yaml:"executor"`
		Reporter string `yaml:"reporter"`
	} `yaml:"agent"`
	Pipeline struct {
		Stages []struct {
			Role         string   `yaml:"stage_role"`
			Proficiency  string   `yaml:"proficiency"`
			Capabilities []string `yaml:"capabilities"`
		} `yaml:"stages"`
	} `yaml:"agent_pipeline"`
}

// over fills in from base whatever d leaves open.
func (d demands) over(base demands) demands {
	d.Execution, d.Mode = cmp.Or(d.Execution, base.Execution), cmp.Or(d.Mode, base.Mode)
	d.Approach, d.Agent = cmp.Or(d.Approach, base.Approach), cmp.Or(d.Agent, base.Agent)
	d.Difficulty, d.Proficiency = cmp.Or(d.Difficulty, base.Difficulty), cmp.Or(d.Proficiency, base.Proficiency)
	if d.Capabilities == nil {
		d.Capabilities = base.Capabilities
	}
	if d.Targets == nil {
		d.Targets = base.Targets
	}
	if d.Pipeline.Stages == nil {
		d.Pipeline = base.Pipeline
	}
	return d
}

func (d demands) needs() task.Needs {
	needs := task.Needs{
		Difficulty: d.Difficulty, Proficiency: d.Proficiency, Capabilities: d.Capabilities,
		Executor: d.Agent.Executor, Reporter: d.Agent.Reporter,
	}
	for _, stage := range d.Pipeline.Stages {
		if stage.Role == "executor" {
			needs.Proficiency = cmp.Or(stage.Proficiency, needs.Proficiency)
			needs.Capabilities = slices.Compact(slices.Sorted(slices.Values(slices.Concat(needs.Capabilities, stage.Capabilities))))
		}
	}
	return needs
}

// forPerson is true if the task or its phase says anything but "agent", so that a misspelling gives nothing away.
func (n *node) forPerson() bool {
	return slices.ContainsFunc([]string{n.AgentMode, n.Own.Execution, n.phase.Demands.Execution}, func(who string) bool {
		return who != "" && !strings.EqualFold(who, "agent")
	})
}

// Task returns the work for an agent. The task must be ready, or else doing or blocked, to be resumed.
func (p *Plan) Task(id string) (task.Task, error) {
	n, err := p.find(id)
	if err == nil {
		err = p.requireRunnable(n)
	}
	if err != nil {
		return task.Task{}, err
	}
	d := n.Own.over(n.phase.Demands)
	t := task.Task{
		Origin: task.Schedule, Project: p.project.ID, ID: n.ID, Title: cmp.Or(n.Name, n.ID), Topic: strings.ToLower(n.ID),
		Mode: task.Mode(strings.ToLower(cmp.Or(d.Mode, string(task.Edit)))), CommitType: "feat", Owner: n.Owner,
		Approach: d.Approach, OnlyTargets: true, Checkpoint: n.history.files, Needs: d.needs(),
	}
	if t.Mode != task.Edit && t.Mode != task.Review {
		return task.Task{}, task.BadInput("%s: %s has the mode %q; use edit or review", n.file, n.ID, d.Mode)
	}
	if t.Mode == task.Edit {
		t.Paths = referenceFolders(d.Approach)
	}
	if t.Targets, err = p.targets(n, d); err == nil {
		t.Brief, err = p.brief(n)
	}
	if err != nil {
		return task.Task{}, task.BadInput("%s: %s: %w", n.file, n.ID, err)
	}
	if t.Mode == task.Edit && len(t.Targets) == 0 {
		return task.Task{}, task.BadInput("%s: %s may change nothing; give it `local_id` or `targets`", n.file, n.ID)
	}
	return t, nil
}

func (p *Plan) requireRunnable(n *node) error {
	switch state := n.state(); {
	case n.run != nil && n.history.last.Type == Complete:
		// The run was cut short after it landed, and only has to clean up.
	case state == Done:
		return task.BadInput("%s is done; to do it again, `dojo exec reopen --task %[1]s --by <you>`", n.ID)
	case state == Cancelled:
		return task.BadInput("%s is cancelled; see `dojo exec status --state ready` for the others", n.ID)
	case n.forPerson():
		return task.BadInput("%s is for a person (execution: human), never for an agent; "+
			"take it with `dojo exec claim --task %[1]s --by <you>`", n.ID)
	case n.unusable != nil:
		return &task.InputError{Err: n.unusable}
	case state == Todo:
		return p.requireReady(n)
	}
	return nil
}

func (n *node) deliverables() []string {
	return slices.DeleteFunc(slices.Concat([]string{n.LocalID}, n.LocalIDs), func(id string) bool { return id == "" })
}

func (p *Plan) targets(n *node, d demands) ([]task.Target, error) {
	var refs []string
	for _, id := range n.deliverables() {
		refs = append(refs, p.project.ID+":"+id)
	}
	var targets []task.Target
	for _, ref := range append(refs, d.Targets...) {
		target, err := p.docs.Target(ref)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// referenceFolders are where SpecDojo keeps the guides for writing documents, which some approaches revise.
func referenceFolders(approach string) []task.Target {
	var folders []task.Target
	for _, kind := range []string{"rulebook", "recipe", "sample", "template"} {
		if approach == kind+"-maintenance" || approach == "bootstrap" || approach == "bootstrap-finalize" {
			folder := "docs/ja/specdojo/" + kind + "s"
			folders = append(folders, task.Target{Ref: folder, Repo: config.ProjectRepo, Path: folder})
		}
	}
	return folders
}

// brief joins the task's own text with what the catalog asks of its deliverables.
func (p *Plan) brief(n *node) (string, error) {
	parts := []string{cmp.Or(n.Description, n.phase.Description, n.Name), n.Notes}
	for _, id := range n.deliverables() {
		d, err := p.docs.Deliverable(id)
		if _, written := p.docs.Path(id); err != nil && !written {
			return "", err
		}
		if d.LocalID == "" {
			continue
		}
		parts = append(parts, fmt.Sprintf("Deliverable: %s ([[%s:%s]])", cmp.Or(d.Name, id), p.project.ID, id), d.Overview)
		if _, known := p.docs.Place(d.Rulebook); known {
			parts = append(parts, "Write it by the rulebook [["+d.Rulebook+"]].")
		}
		if len(d.Criteria) > 0 {
			list := []string{"It is done when:\n"}
			for _, criterion := range d.Criteria {
				list = append(list, "- "+strings.TrimSpace(criterion.Text))
			}
			parts = append(parts, strings.Join(list, "\n"))
		}
	}
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n"), nil
}
