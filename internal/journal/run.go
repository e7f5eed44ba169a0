// Package journal keeps the durable state of runs, outside every checkout.
package journal

import (
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/proc"
	"dojo/internal/task"
)

// Status is where a run stands.
type Status string

// The statuses of a run. A running run whose process is gone is reported as Interrupted.
const (
	Running     Status = "running"
	Interrupted Status = "interrupted"
	Waiting     Status = "waiting"
	Landed      Status = "landed"
	Undone      Status = "undone"
	Abandoned   Status = "abandoned"
)

// Finished reports whether a run with this status has nothing left to land.
func (s Status) Finished() bool { return s == Landed || s == Undone || s == Abandoned }

// Holder says who last had a run's worktrees, which decides what a resume does with their content.
type Holder string

// The holders of worktrees.
const (
	Runner Holder = "runner"
	Agent  Holder = "agent"
	Person Holder = "person"
)

// Run is the whole state of one run. A resume continues the same Run.
type Run struct {
	// ID is SpecDojo's stem, such as pjr-7k2m-20261001T090500Z-575ba475.
	ID     string     `json:"id"`
	Task   task.Task  `json:"task"`
	Status Status     `json:"status"`
	Stage  task.Stage `json:"stage"`
	// Failure is why the run last stopped, until it goes on.
	Failure *task.Failure `json:"failure,omitempty"`

	StartedAt time.Time `json:"started_at"`
	// AttemptAt is when the current attempt began, and Attempts counts the starts and resumes.
	AttemptAt time.Time `json:"attempt_at"`
	Attempts  int       `json:"attempts"`
	UpdatedAt time.Time `json:"updated_at"`

	// Records says where the run's committed records go.
	Records Records `json:"records"`
	// Unrecorded is set while the project's target lacks the commit that says how the run stopped.
	Unrecorded bool `json:"unrecorded,omitempty"`
	// Recording is that commit, from when it is made until it is known to be on the target.
	Recording git.Commit `json:"recording,omitempty"`

	// Folder is the absolute task folder. It is empty for a run in the user's checkout.
	Folder string `json:"folder,omitempty"`
	Holder Holder `json:"holder"`
	// Mark is on agents, checks and hooks, which a resume ends. GitMark is on git, which it waits for.
	Mark    proc.Mark `json:"mark"`
	GitMark proc.Mark `json:"git_mark"`
	// Repos is in landing order.
	Repos []Repo `json:"repos"`

	// Executor and Reporter are the nicknames that a resume uses unless it is told otherwise.
	Executor string `json:"executor,omitempty"`
	Reporter string `json:"reporter,omitempty"`
	// Turns has one entry for each time the executor ran; the last one counts.
	Turns []task.Work `json:"turns,omitempty"`
	// Worked is set once the executor has finished and need not run again.
	Worked bool `json:"worked,omitempty"`
	// Unjudged is set until the executor's last turn has been held against its task, and against Expected.
	Unjudged bool     `json:"unjudged,omitempty"`
	Expected []string `json:"expected,omitempty"`
	// Feedback is what the executor is told when it next runs.
	Feedback *task.Failure `json:"feedback,omitempty"`
	Notes    []Note        `json:"notes,omitempty"`
	Report   *task.Report  `json:"report,omitempty"`

	// Changes holds the first MaxChanges of the ChangeCount changed files.
	Changes     []task.Change `json:"changes,omitempty"`
	ChangeCount int           `json:"change_count,omitempty"`
	// Remarks are the runner's own lines for the result's handoff.
	Remarks []string `json:"remarks,omitempty"`

	Violations []task.Violation `json:"violations,omitempty"`
	// Review holds the run after its checks until it is approved.
	Review    bool       `json:"review,omitempty"`
	Approvals []Approval `json:"approvals,omitempty"`

	// Verdicts are for the trees in each repository's Checked.
	Verdicts []task.Verdict `json:"verdicts,omitempty"`

	// Subject replaces the subject of the work commits.
	Subject string `json:"subject,omitempty"`
	// Commits says that a run in the user's checkout commits what it changed.
	Commits bool `json:"commits,omitempty"`

	// Undoes is the id of the run that this one reverts, with any earlier ones of the task that still stand.
	Undoes string `json:"undoes,omitempty"`
}

// MaxChanges is SpecDojo's limit on the files that evidence lists.
const MaxChanges = 1000

// Records are slash paths relative to the project's root. Dir holds the evidence, the pipeline state and the logs.
type Records struct {
	// RunID is the run's id as those files give it.
	RunID  string `json:"run_id"`
	Plan   string `json:"plan"`
	Result string `json:"result"`
	Dir    string `json:"dir"`
}

// Note is a person's feedback for the executor.
type Note struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
	// Heard is set once an executor has finished a turn with it.
	Heard bool `json:"heard,omitempty"`
}

// Approval is a person's consent to exactly what they were shown.
type Approval struct {
	By string    `json:"by"`
	At time.Time `json:"at"`
	// Digest identifies the change that was shown, in all repositories.
	Digest     string           `json:"digest"`
	Violations []task.Violation `json:"violations,omitempty"`
}

// RepoStatus is how far one repository's landing has come.
type RepoStatus string

// The statuses of a repository in a run.
const (
	Pending   RepoStatus = "pending"
	Failed    RepoStatus = "failed"
	Merged    RepoStatus = "merged"
	Unchanged RepoStatus = "unchanged"
	// Kept is a branch-only repository whose branch holds the checked work.
	Kept RepoStatus = "branch-only"
)

// Repo is one repository's part in a run.
type Repo struct {
	Name     config.RepoName `json:"name"`
	Strategy config.Strategy `json:"strategy"`
	// Target is the integration branch. Pinned says that it was named on the command line.
	Target git.Branch `json:"target"`
	Pinned bool       `json:"pinned,omitempty"`
	// Follows is the ref that candidates are built on: the target, its upstream, or a branch that an earlier run kept.
	Follows git.Ref `json:"follows"`
	// Branch is checked out in the worktree.
	Branch git.Branch `json:"branch"`
	// Extends is the branch that an earlier run kept, and that this run adds its commit to.
	Extends git.Branch `json:"extends,omitempty"`

	// The run's change is Base to Snapshot. Snapshot is empty while there is none.
	Base     git.Commit `json:"base,omitempty"`
	Snapshot git.Commit `json:"snapshot,omitempty"`
	// Conflicts lists every path that has been in conflict.
	Conflicts []git.Conflict `json:"conflicts,omitempty"`
	// Checked is the tree that the run's verdicts are for.
	Checked git.Tree `json:"checked,omitempty"`

	// Intent is a move of a branch that may or may not have happened.
	Intent *Move      `json:"intent,omitempty"`
	Status RepoStatus `json:"status"`
	// Moves are final. There is more than one only where later edits were approved.
	Moves []Move `json:"moves,omitempty"`
	// PullRequest is the address of the pull request for a kept branch.
	PullRequest string `json:"pull_request,omitempty"`
}

// Move takes a branch from one commit to another.
type Move struct {
	Branch git.Branch `json:"branch"`
	Old    git.Commit `json:"old"`
	New    git.Commit `json:"new"`
	// Work is the commit that holds the change alone, without records. It is empty if only records moved.
	Work git.Commit `json:"work,omitempty"`
	At   time.Time  `json:"at"`
}

// LastMove returns the move that landed or kept the repository's change, or nil.
func (r *Repo) LastMove() *Move {
	if len(r.Moves) == 0 {
		return nil
	}
	return &r.Moves[len(r.Moves)-1]
}

// Work returns the executor's last turn, or the zero value if it never ran.
func (r *Run) Work() task.Work {
	if len(r.Turns) == 0 {
		return task.Work{}
	}
	return r.Turns[len(r.Turns)-1]
}

// Usage adds up all agents of the run.
func (r *Run) Usage() task.Usage {
	var total task.Usage
	for _, turn := range r.Turns {
		total = total.Plus(turn.Usage)
	}
	if r.Report != nil {
		total = total.Plus(r.Report.Usage)
	}
	return total
}
