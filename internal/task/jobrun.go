package task

// JobRun is what a job's record needs to know about the run.
type JobRun struct {
	JobID string `json:"job_id"`
}
