package record

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"

	"dojo/internal/journal"
	"dojo/internal/task"
)

// front is the frontmatter of a plan or a result, in SpecDojo's order.
type front struct {
	ID          string      `yaml:"id"`
	Type        string      `yaml:"type"`
	Rulebook    string      `yaml:"rulebook,omitempty"`
	TaskID      string      `yaml:"task_id"`
	Name        quoted      `yaml:"name,omitempty"`
	Mode        task.Mode   `yaml:"mode"`
	Status      string      `yaml:"status"`
	ProjectID   string      `yaml:"project_id"`
	Origin      task.Origin `yaml:"origin,omitempty"`
	JobID       string      `yaml:"job_id,omitempty"`
	RunID       string      `yaml:"run_id,omitempty"`
	PlanRef     string      `yaml:"plan_ref,omitempty"`
	StartedAt   quoted      `yaml:"started_at,omitempty"`
	CompletedAt quoted      `yaml:"completed_at,omitempty"`
	Agent       string      `yaml:"agent,omitempty"`
	BlockReason quoted      `yaml:"block_reason,omitempty"`
	Owner       string      `yaml:"owner,omitempty"`
	Approach    string      `yaml:"approach,omitempty"`
	Targets     []string    `yaml:"targets,omitempty"`
	Paths       []string    `yaml:"paths,omitempty"`
}

type namespace struct {
	Front front `yaml:"specdojo"`
}

// quoted is text that no YAML reader takes for a date or anything else.
type quoted string

func (q quoted) MarshalYAML() (any, error) {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: string(q)}, nil
}

// frontOf fills in what a plan and its result share. The kind is "plan" or "result".
func frontOf(run *journal.Run, kind string) front {
	t := run.Task
	f := front{Type: "exec-" + kind, TaskID: t.ID, Mode: task.Edit, ProjectID: t.Project, Approach: t.Approach, Targets: refs(t.Targets)}
	if t.Mode == task.Review {
		f.Mode = task.Review
	}
	// The prefixes are xep, xer, xrp and xrr: exec, then the initials of the mode and of the kind.
	f.ID = t.Project + ":x" + string(f.Mode[:1]) + kind[:1] + "-" + strings.ToLower(stemOf(run.Records))
	if origin := originOf(t); origin != task.Schedule {
		f.Origin = origin
	}
	if t.Job != nil {
		f.JobID, f.RunID = t.Job.JobID, t.ID
	}
	return f
}

func refs(targets []task.Target) []string {
	var written []string
	for _, target := range targets {
		written = append(written, target.Ref)
	}
	return written
}

// above returns a whole file: the frontmatter, then body.
func (f front) above(body string) string {
	out := bytes.NewBufferString("---\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	_ = encoder.Encode(namespace{f}) // strings into memory cannot fail
	_ = encoder.Close()
	out.WriteString("---\n\n" + body)
	return out.String()
}
