package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dojo/internal/proc"
)

// hookTimeout only stops a hook that hangs; a whole test suite fits.
const hookTimeout = time.Hour

// Hook is one call of a user's hook.
type Hook struct {
	Name string
	Args []string
	// Dir is the top of the worktree that it runs in.
	Dir  string
	Env  []string
	Mark proc.Mark
}

// HookError is a hook's refusal.
type HookError struct {
	Name   string
	Exit   proc.Exit
	Output string
}

func (e *HookError) Error() string { return fmt.Sprintf("%s hook failed (%s)", e.Name, e.Exit) }

// HasHook reports whether the user has any of the hooks, as a file or in the configuration.
func (r *Repo) HasHook(names ...string) bool {
	return r.distrusted == nil && slices.ContainsFunc(names, func(name string) bool {
		if info, err := os.Stat(filepath.Join(r.Hooks, name)); err == nil && info.Mode()&0o111 != 0 {
			return true
		}
		return slices.ContainsFunc(r.Config, func(s Setting) bool {
			return s.Value == name && strings.HasPrefix(s.Key, "hook.") && strings.HasSuffix(s.Key, ".event")
		})
	})
}

// RunHook runs the hook if the user has it. A refusal is a *HookError.
func (r *Repo) RunHook(ctx context.Context, hook Hook) error {
	if !r.HasHook(hook.Name) {
		return nil
	}
	c := In(hook.Dir).Env(hook.Env...)
	if r.Config.Get("core.hookspath") != "" {
		c = c.With("core.hooksPath=" + r.Hooks)
	}
	cmd, output := c.process(append([]string{"hook", "run", "--ignore-missing", hook.Name, "--"}, hook.Args...))
	output.Max = 256 << 10
	cmd.Stdout, cmd.Mark, cmd.Timeout = output, hook.Mark, hookTimeout
	exit, err := proc.Supervise(ctx, cmd)
	if err == nil && !exit.OK() {
		return &HookError{hook.Name, exit, output.String()}
	}
	return err
}
