package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dojo/internal/lock"
	"dojo/internal/proc"
	"dojo/internal/redact"
	"dojo/internal/task"
)

// Request says where and how to run a check.
type Request struct {
	// Worktree is the folder of the check's repository, or "" if the run has none for it.
	Worktree string
	// Cache, which may be empty, starts the names of folders that keep compiled dependencies from check to check.
	Cache string
	Env   []string
	Mark  proc.Mark
	// The raw log goes into LogDir, under a name that starts with LogPrefix.
	LogDir, LogPrefix string
	// Concurrency is how many checks may run at once on this machine.
	Concurrency int
	// Event may be nil.
	Event func(kind task.EventKind, text string)
}

// Run runs a check. The error is ctx's.
func Run(ctx context.Context, c task.Check, r Request) (task.Verdict, error) {
	verdict := r.judge(ctx, c)
	if err := ctx.Err(); err != nil {
		return task.Verdict{}, err
	}
	if took := verdict.Duration.Round(10 * time.Millisecond); verdict.Passed {
		r.tell(task.Notice, "check %s passed in %s", c.ID, took)
	} else {
		r.tell(task.Notice, "check %s failed after %s: %s", c.ID, took, verdict.Ending)
	}
	return verdict, nil
}

func (r Request) judge(ctx context.Context, c task.Check) task.Verdict {
	verdict := task.Verdict{Check: c}
	if r.Worktree == "" {
		verdict.Ending = fmt.Sprintf("spawn failed: %s has no worktree", c.Repo)
		return verdict
	}
	slot, err := lock.Slot(ctx, "check", r.Concurrency, func() {
		r.tell(task.Notice, "check %s waits for other checks on this machine (check_concurrency)", c.ID)
	})
	defer slot.Release()
	if err != nil && ctx.Err() == nil {
		r.tell(task.Notice, "check %s runs outside the machine's limit: %v", c.ID, err)
	}
	r.tell(task.Activity, "%s: %s", c.ID, c.Command())

	start := time.Now()
	cmd := proc.Cmd{
		Argv: c.Argv, Dir: filepath.Join(r.Worktree, filepath.FromSlash(c.Dir)), Env: slices.Concat(r.Env, []string{freshGoTests()}),
		Mark: r.Mark, Timeout: cmp.Or(c.Timeout, defaultTimeout),
	}
	cached, release := r.cargoCache(ctx, cmd)
	defer release()
	cmd.Env = append(cmd.Env, cached...)

	out := openOutput(r.LogDir, r.LogPrefix+string(c.Repo)+"-"+strings.ReplaceAll(c.ID, "/", "-")+".log")
	var sink io.Writer = out
	var listed *gofmtList
	if listsFiles(c.Argv) {
		listed = &gofmtList{}
		sink = io.MultiWriter(out, listed)
	}
	cmd.Stdout, cmd.Stderr = sink, sink
	exit, err := proc.Supervise(ctx, cmd)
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

func (r Request) tell(kind task.EventKind, format string, args ...any) {
	if r.Event != nil {
		r.Event(kind, fmt.Sprintf(format, args...))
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
