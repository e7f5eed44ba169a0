package proc_test

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"dojo/internal/proc"
)

func shell(script string, out *proc.Tail) proc.Cmd {
	return proc.Cmd{Argv: []string{"sh", "-c", script}, Stdout: out, Stderr: out}
}

func TestSuperviseEndsWhatTheProcessLeftBehind(t *testing.T) {
	for name, start := range map[string]string{
		"in its group":          "sleep 600 &",
		"with no environment":   "env -i sleep 600 &",
		"in a group of its own": `perl -e 'setpgrp; exec qw(sleep 600)' & until [ "$(ps -o pgid= -p $! | tr -d ' ')" = $! ]; do :; done;`,
	} {
		t.Run(name, func(t *testing.T) {
			out := &proc.Tail{Max: 100}
			exit, err := proc.Supervise(t.Context(), shell(start+" echo $!; exit 3", out))
			pid, parseErr := strconv.Atoi(strings.TrimSpace(out.String()))
			if err != nil || parseErr != nil || exit.Code != 3 {
				t.Fatalf("%v, %v, output %q", exit, err, out)
			}
			// A killed process lingers as a zombie until someone reaps it.
			state := &proc.Tail{Max: 100}
			_, _ = proc.Finish(shell("ps -o stat= -p "+strconv.Itoa(pid), state))
			if s := strings.TrimSpace(state.String()); s != "" && s[0] != 'Z' {
				_ = syscall.Kill(pid, syscall.SIGKILL)
				t.Fatalf("process %d is still there: %s", pid, s)
			}
		})
	}
}

func TestSuperviseTellsATimeoutFromACancellation(t *testing.T) {
	cmd := shell("sleep 600", &proc.Tail{})
	cmd.Timeout = time.Millisecond
	if exit, err := proc.Supervise(t.Context(), cmd); err != nil || !exit.TimedOut || exit.OK() {
		t.Errorf("timeout: %v, %v", exit, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(time.Millisecond, cancel)
	if exit, err := proc.Supervise(ctx, shell("sleep 600", &proc.Tail{})); !errors.Is(err, context.Canceled) || exit.TimedOut {
		t.Errorf("cancellation: %v, %v", exit, err)
	}
}

func TestSuperviseDoesNotWaitForInputToBeRead(t *testing.T) {
	cmd := shell("exit 0", &proc.Tail{})
	cmd.Stdin = strings.NewReader(strings.Repeat("x", 1<<20))
	if exit, err := proc.Supervise(t.Context(), cmd); err != nil || !exit.OK() {
		t.Fatal(exit, err)
	}
}

func TestChildrenSeeNoOtherRepository(t *testing.T) {
	t.Setenv("GIT_DIR", "/elsewhere")
	t.Setenv("SPECDOJO_REPO_OLD", "/elsewhere")
	t.Setenv("GIT_AUTHOR_NAME", "kept")
	out := &proc.Tail{Max: 100}
	if _, err := proc.Finish(shell(`printf %s "$GIT_DIR$SPECDOJO_REPO_OLD$GIT_AUTHOR_NAME"`, out)); err != nil || out.String() != "kept" {
		t.Fatalf("%q, %v", out, err)
	}
}

func TestTailKeepsTheEnd(t *testing.T) {
	tail := &proc.Tail{Max: 4}
	for _, part := range []string{"ab", "cdefghijk", "l", "m", "n", "o", "p"} {
		if n, err := tail.Write([]byte(part)); n != len(part) || err != nil {
			t.Fatal(n, err)
		}
	}
	if tail.String() != "mnop" {
		t.Fatalf("%q", tail)
	}
}
