package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/task"
)

// Watch keeps a repository's hooks and configuration as they were before an agent started. All worktrees share those,
// so the baseline is stored in the repository, where it also stops other tasks from running what the agent changed.
type Watch struct {
	Repo config.RepoName
	Git  *git.Repo
	Task task.Task
}

type baseline struct {
	Version        int      `json:"version"`
	Task           string   `json:"task"`
	WorktreeConfig string   `json:"worktree_config"`
	State          gitState `json:"state"`
}

func (w Watch) dir() string  { return filepath.Join(w.Git.StateDir(), "baselines") }
func (w Watch) file() string { return filepath.Join(w.dir(), w.Task.Name()+".json") }

// Begin takes the baseline, unless one still stands from an earlier launch.
func (w Watch) Begin(worktree git.Checkout) error {
	if _, err := os.Stat(w.file()); err == nil {
		return nil
	}
	if err := errors.Join(w.Git.Reload(), os.MkdirAll(w.dir(), 0o777)); err != nil {
		return err
	}
	state, err := readGitState(w.Git, worktree.ConfigFile())
	if err != nil {
		return err
	}
	return save(w.file(), baseline{1, w.Task.Ref(), worktree.ConfigFile(), state})
}

// End drops the task's baseline.
func (w Watch) End() error { return os.RemoveAll(w.file()) }

// Compare returns what differs from any baseline that stands in the repository. While anything does, the repository
// runs no hook and none of the programs that the changed settings name.
func (w Watch) Compare() ([]task.Violation, error) {
	var violations []task.Violation
	var keys []string
	err := w.eachBaseline(func(_ string, b baseline, now gitState) error {
		for _, name := range b.State.differences(now) {
			if w.cameWithCheckout(name) || slices.ContainsFunc(violations, func(v task.Violation) bool { return v.Subject == name }) {
				continue
			}
			if key, ok := strings.CutPrefix(name, configPrefix); ok {
				keys = append(keys, key)
			}
			violations = append(violations, task.Violation{
				Rule: task.GitState, Repo: w.Repo, Subject: name, Content: now[name],
				Detail: "changed while the agent of " + b.Task + " ran; undo that or approve it",
			})
		}
		return nil
	})
	if w.Git.Trust(); len(violations) > 0 || err != nil {
		w.Git.Distrust(keys)
	}
	return violations, err
}

// Accept makes approved changes part of every baseline.
func (w Watch) Accept(approved []task.Violation) error {
	return w.eachBaseline(func(file string, b baseline, _ gitState) error {
		changed := false
		for _, v := range approved {
			if v.Rule == task.GitState && v.Repo == w.Repo && v.Subject != "HEAD" {
				b.State[v.Subject], changed = v.Content, true
			}
		}
		if !changed {
			return nil
		}
		return save(file, b)
	})
}

func (w Watch) eachBaseline(visit func(file string, b baseline, now gitState) error) error {
	entries, _ := os.ReadDir(w.dir()) // there is none before the first agent
	if len(entries) == 0 {
		return nil
	}
	if err := w.Git.Reload(); err != nil {
		return err
	}
	for _, entry := range entries {
		file := filepath.Join(w.dir(), entry.Name())
		data, err := os.ReadFile(file)
		if errors.Is(err, fs.ErrNotExist) || filepath.Ext(file) != ".json" {
			continue
		}
		var b baseline
		if err == nil {
			err = json.Unmarshal(data, &b)
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", file, err)
		}
		now, err := readGitState(w.Git, b.WorktreeConfig)
		if err == nil {
			err = visit(file, b, now)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// cameWithCheckout reports whether a hook is a tracked file just as the user's branch has it. Such a hook changes
// whenever the user switches branch or pulls.
func (w Watch) cameWithCheckout(name string) bool {
	hook, isHook := strings.CutPrefix(name, hookPrefix)
	folder, err := filepath.Rel(w.Git.Root, w.Git.Hooks)
	if !isHook || err != nil || !filepath.IsLocal(folder) || strings.HasPrefix(w.Git.Hooks, w.Git.Common+"/") {
		return false
	}
	status, err := w.Git.Git().Plain().Env("GIT_LITERAL_PATHSPECS=1", "GIT_OPTIONAL_LOCKS=0").
		Run("status", "--porcelain", "-z", "-uall", "--ignored", "--", filepath.Join(folder, hook))
	if _, gone := os.Lstat(filepath.Join(w.Git.Hooks, hook)); gone != nil && err == nil && status == "" {
		// A deleted hook that was never tracked leaves no trace in the status either.
		history, err := w.Git.Git().Run("rev-list", "-1", "--all", "--", filepath.Join(folder, hook))
		return err == nil && history != ""
	}
	return err == nil && status == ""
}

func save(file string, b baseline) error {
	data, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return renameio.WriteFile(file, data, 0o666, renameio.WithTempDir(filepath.Dir(file)))
}
