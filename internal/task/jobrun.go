package task

import (
	"encoding/json"
	"time"
)

// JobRun is what a job's record needs to know about the run.
type JobRun struct {
	JobID string `json:"job_id"`
	// Key is the rendered idempotency key.
	Key         string `json:"key"`
	Trigger     string `json:"trigger"`
	ScheduledAt string `json:"scheduled_at"`
	// Request identifies the inputs and the time as they were typed, so that the same command line finds the run again.
	Request string `json:"request"`
	// Inputs holds the typed values, and Definition the job's rendered `task`, as the record shows them.
	Inputs     map[string]json.RawMessage `json:"inputs"`
	Definition json.RawMessage            `json:"definition"`
	// Before is the job's checkpoint when the run began. After replaces it if the run ends in a state in AdvanceOn.
	Before    map[string]json.RawMessage `json:"checkpoint_before"`
	After     map[string]string          `json:"checkpoint_after,omitempty"`
	AdvanceOn []string                   `json:"advance_on,omitempty"`
	// LockWait is how long the job asks to wait for a busy project.
	LockWait time.Duration `json:"lock_wait,omitempty"`
}
