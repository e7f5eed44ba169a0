package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"dojo/internal/config"
	"dojo/internal/lock"
	"dojo/internal/proc"
	"dojo/internal/redact"
	"dojo/internal/task"
)

// Request is one round of checks.
type Request struct {
	Checks []task.Check
	// Worktree returns the folder of a repository's checks, or "" if the run has none for it.
	Worktree func(config.RepoName) string
	Env      []string
	Mark     proc.Mark
	// Each check's raw log goes into LogDir, under a name that starts with LogPrefix.
	LogDir, LogPrefix string
	// Concurrency is how many checks may run at once on this machine.
	Concurrency int
	// Before, which may be nil, is called ahead of every check. Its error ends the round.
	Before func(task.Check) error
	// Event may be nil.
	Event func(repo config.RepoName, kind task.EventKind, text string)
}

// Run runs the checks in order and continues past failures. The error is ctx's or Before's.
func Run(ctx context.Context, r Request) ([]task.Verdict, error) {
	verdicts := make([]task.Verdict, 0, len(r.Checks))
	for _, c := range r.Checks {
		if r.Before != nil {
			if err := r.Before(c); err != nil {
				return verdicts, err
			}
		}
		verdict := r.judge(ctx, c)
		if err := ctx.Err(); err != nil {
			return verdicts, err
		}
		verdicts = append(verdicts, verdict)
		if took := verdict.Duration.Round(10 * time.Millisecond); verdict.Passed {
			r.tell(c, task.Notice, "check %s passed in %s", c.ID, took)
		} else {
			r.tell(c, task.Notice, "check %s failed after %s: %s", c.ID, took, verdict.Ending)
		}
	}
	return verdicts, nil
}

func (r Request) judge(ctx context.Context, c task.Check) task.Verdict {
	verdict := task.Verdict{Check: c}
	root := r.Worktree(c.Repo)
	if root == "" {
		verdict.Ending = fmt.Sprintf("spawn failed: %s has no worktree", c.Repo)
		return verdict
	}
	slot, err := lock.Slot(ctx, "check", r.Concurrency, func() {
		r.tell(c, task.Notice, "check %s waits for other checks on this machine (check_concurrency)", c.ID)
	})
	defer slot.Release()
	if err != nil && ctx.Err() == nil {
		r.tell(c, task.Notice, "check %s runs outside the machine's limit: %v", c.ID, err)
	}
	r.tell(c, task.Activity, "%s: %s", c.ID, c.Command())

	out := openOutput(r.LogDir, r.LogPrefix+string(c.Repo)+"-"+strings.ReplaceAll(c.ID, "/", "-")+".log")
	var sink io.Writer = out
	var listed *gofmtList
	if listsFiles(c.Argv) {
		listed = &gofmtList{}
		sink = io.MultiWriter(out, listed)
	}
	start := time.Now()
	exit, err := proc.Supervise(ctx, proc.Cmd{
		Argv: c.Argv, Dir: filepath.Join(root, filepath.FromSlash(c.Dir)), Env: r.Env, Mark: r.Mark,
		Stdout: sink, Stderr: sink, Timeout: cmp.Or(c.Timeout, defaultTimeout),
	})
	verdict.Duration = time.Since(start)
	if listed != nil && err == nil {
		exit = listed.judge(exit, out)
	}
	verdict.Passed, verdict.Ending = err == nil && exit.OK(), exit.String()
	if err != nil {
		verdict.Ending = "spawn failed: " + redact.Line(err.Error(), 300)
	}
	verdict.Log, verdict.Output = out.close(verdict.Passed)
	return verdict
}

func (r Request) tell(c task.Check, kind task.EventKind, format string, args ...any) {
	if r.Event != nil {
		r.Event(c.Repo, kind, fmt.Sprintf(format, args...))
	}
}

// Failure sums up the checks that failed, or returns nil if all passed.
func Failure(verdicts []task.Verdict) *task.Failure {
	failure := &task.Failure{Cause: task.CheckFailed}
	var labels, outputs []string
	for _, v := range verdicts {
		if v.Passed {
			continue
		}
		if len(labels) == 0 {
			failure.Repo = v.Check.Repo
		} else if failure.Repo != v.Check.Repo {
			failure.Repo = ""
		}
		labels = append(labels, v.Check.Label())
		heading := redact.String(fmt.Sprintf("%s (%s): %s", v.Check.Label(), v.Check.Command(), v.Ending))
		outputs = append(outputs, strings.TrimSpace(heading+"\n"+v.Output))
	}
	if len(labels) == 0 {
		return nil
	}
	failure.Summary = "parent validation failed: " + strings.Join(labels, ", ")
	failure.Output = strings.Join(outputs, "\n\n")
	return failure
}
