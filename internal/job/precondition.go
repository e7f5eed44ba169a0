package job

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"dojo/internal/config"
	"dojo/internal/config/shape"
	"dojo/internal/proc"
	"dojo/internal/redact"
	"dojo/internal/task"
)

type precondition struct {
	Command shape.Text `key:"command,required"`
	// SkipWhen is empty-output or an exit code.
	SkipWhen shape.Text `key:"skip_when,required" pattern:"^(empty-output|1?[0-9]?[0-9]|2[0-4][0-9]|25[0-5])$"`
}

// printed is a writer that notes whether it got anything but white space.
type printed bool

func (p *printed) Write(data []byte) (int, error) {
	*p = *p || len(bytes.TrimSpace(data)) > 0
	return len(data), nil
}

// skip runs the precondition in the user's checkout, before any worktree is made, and says why not to run the job.
func (c precondition) skip(ctx context.Context, p *config.Project, step task.Step) (reason string, err error) {
	var output printed
	complaint := proc.Tail{Max: 4 << 10}
	exit, err := proc.Supervise(ctx, proc.Cmd{
		Argv: []string{"sh", "-c", step.Script}, Dir: p.Root, Env: step.Env,
		Stdout: &output, Stderr: &complaint, Timeout: p.AgentTimeout,
	})
	switch {
	case err != nil:
		return "", fmt.Errorf("precondition: %w", err)
	case !exit.TimedOut && string(c.SkipWhen) == strconv.Itoa(exit.Code):
		return fmt.Sprintf("its precondition exited with code %d", exit.Code), nil
	case !exit.OK():
		return "", fmt.Errorf("the precondition failed (%s), so nothing was run: %s", exit, redact.Line(complaint.String(), 300))
	case c.SkipWhen == "empty-output" && !bool(output):
		return "its precondition printed nothing", nil
	}
	return "", nil
}
