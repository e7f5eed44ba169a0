package agent

import (
	"context"
	"io"
	"strings"
	"time"

	"dojo/internal/agent/provider"
	"dojo/internal/proc"
)

// patience is longer than any pause between a program's ordinary retries.
const patience = time.Minute

// superviseWaits is proc.Supervise for a program that sleeps through a limit without a word, for hours if the server
// says so. It is stopped instead, so that the policy decides, and the error that it logged is returned as stalled.
func superviseWaits(ctx context.Context, cmd proc.Cmd, sign string) (exit proc.Exit, stalled string, err error) {
	watched, stop := context.WithCancel(ctx)
	defer stop()
	alarm := time.AfterFunc(patience, stop)
	alarm.Stop()
	defer alarm.Stop()
	cmd.Stdout = io.MultiWriter(cmd.Stdout, &provider.Lines{Each: func([]byte) { alarm.Stop() }})
	cmd.Stderr = io.MultiWriter(cmd.Stderr, &provider.Lines{Each: func(line []byte) {
		if text := string(line); strings.Contains(text, sign) {
			stalled = text[strings.LastIndex(text, `="`)+1:]
			alarm.Reset(patience)
		}
	}})
	exit, err = proc.Supervise(watched, cmd)
	if ctx.Err() == nil && watched.Err() != nil {
		return exit, stalled, nil
	}
	return exit, "", err
}
