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

// MessageHooks are the hooks that see a commit's message.
func MessageHooks() []string { return []string{"prepare-commit-msg", "commit-msg"} }

// CommitEnv is what git sets for the hooks of a commit.
func (r *Repo) CommitEnv(c Checkout) ([]string, error) {
	ident, err := r.At(c.Root).Run("var", "GIT_AUTHOR_IDENT")
	name, rest, _ := strings.Cut(ident, " <")
	email, date, _ := strings.Cut(rest, "> ")
	return []string{
		"GIT_INDEX_FILE=" + c.IndexFile(), "GIT_EDITOR=:",
		"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_AUTHOR_DATE=@" + date,
	}, err
}

// VetMessage passes a message through the user's message hooks, as for a merge of other if that is given, and returns
// what they made of it. hook supplies the folder, the environment and the mark.
func (r *Repo) VetMessage(ctx context.Context, c Checkout, hook Hook, message string, other Commit) (string, error) {
	if !r.HasHook(MessageHooks()...) {
		return message, nil
	}
	file, source := filepath.Join(c.GitDir, "COMMIT_EDITMSG"), "message"
	if other != "" {
		file, source = filepath.Join(c.GitDir, "MERGE_MSG"), "merge"
		mergeHead := filepath.Join(c.GitDir, "MERGE_HEAD")
		if err := writeLine(mergeHead, string(other)); err != nil {
			return "", err
		}
		defer os.Remove(mergeHead)
	}
	if err := writeLine(file, strings.TrimRight(message, "\n")); err != nil {
		return "", err
	}
	defer os.Remove(file)
	for _, hook.Name = range MessageHooks() {
		if hook.Args = []string{file}; hook.Name == "prepare-commit-msg" {
			hook.Args = append(hook.Args, source)
		}
		if err := r.RunHook(ctx, hook); err != nil {
			return "", err
		}
	}
	vetted, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	return r.At(c.Root).Input(string(vetted)).Run("stripspace")
}
