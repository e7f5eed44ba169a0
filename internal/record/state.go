package record

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/task"
	"dojo/internal/textfile"
)

// state is pipeline-state.json.
type state struct {
	SchemaVersion int    `json:"schema_version"`
	TaskID        string `json:"task_id"`
	RunID         string `json:"run_id"`
	UpdatedAt     moment `json:"updated_at"`
	Stages        struct {
		Executor  stage `json:"executor"`
		Reporter  stage `json:"reporter"`
		Integrate stage `json:"integrate"`
	} `json:"stages"`
	Artifacts struct {
		PlanRef   string `json:"plan_ref"`
		ResultRef string `json:"result_ref"`
	} `json:"artifacts"`
	IntegrationBranches map[config.RepoName]git.Branch `json:"integration_branches,omitempty"`
	ResumeNotes         []resumeNote                   `json:"resume_notes,omitempty"`
}

type stageStatus string

const (
	pending     stageStatus = "pending"
	running     stageStatus = "running"
	succeeded   stageStatus = "succeeded"
	failed      stageStatus = "failed"
	rateLimited stageStatus = "rate_limited"
	blocked     stageStatus = "blocked"
)

type stage struct {
	Status          stageStatus  `json:"status"`
	Actor           nullable     `json:"actor"`
	Attempts        int          `json:"attempts"`
	StartedAt       moment       `json:"started_at"`
	CompletedAt     moment       `json:"completed_at"`
	ArtifactRef     nullable     `json:"artifact_ref"`
	RateLimitEvents []limitEvent `json:"rate_limit_events,omitempty"`
	Repos           repoStates   `json:"repos,omitempty"`
}

type limitEvent struct {
	Action    string `json:"action"`
	Trigger   string `json:"trigger"`
	From      string `json:"from_actor"`
	To        string `json:"to_actor"`
	ResumeAt  moment `json:"resume_at,omitzero"`
	ResumedAt moment `json:"resumed_at,omitzero"`
}

type resumeNote struct {
	At    moment   `json:"at"`
	Notes []string `json:"notes"`
}

type repoState struct {
	name     config.RepoName
	Status   journal.RepoStatus `json:"status"`
	Commit   nullable           `json:"commit"`
	MergedAt moment             `json:"merged_at"`
	Error    string             `json:"error,omitempty"`
}

// repoStates is a JSON object whose keys are in landing order.
type repoStates []repoState

func (r repoStates) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, repo := range r {
		value, err := textfile.IndentedJSON(repo)
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Appendf(nil, "%q:%s", repo.name, value))
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}

func (r *repoStates) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		if key, err = decoder.Token(); err == nil {
			repo := repoState{name: config.RepoName(fmt.Sprint(key))}
			err = decoder.Decode(&repo)
			*r = append(*r, repo)
		}
	}
	return err
}

// moment is a time in milliseconds, and null when it is zero.
type moment struct{ time.Time }

func (m moment) MarshalJSON() ([]byte, error) {
	if m.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(task.Stamp(m.Time))
}

// nullable is null when it is empty.
type nullable string

func (n nullable) MarshalJSON() ([]byte, error) {
	if n == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(n))
}
