package guard

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/git"
)

// gitState holds a digest for each setting and hook that changes what git does. Values may be secrets.
type gitState map[string]string

const (
	hookPrefix   = "hooks/"
	configPrefix = "config:"
)

// readGitState looks at the repository, and at the settings of the one worktree that an agent has.
func readGitState(repo *git.Repo, worktreeConfig string) (gitState, error) {
	own, err := git.ReadConfigFile(worktreeConfig)
	if err != nil {
		return nil, err
	}
	for i := range own {
		own[i].Scope = "worktree"
	}
	state := gitState{}
	for _, s := range slices.Concat(repo.Config, own) {
		if changesBehaviour(s) {
			state[configPrefix+s.Key] = digest(state[configPrefix+s.Key] + s.Value)
		}
	}
	if content, err := os.ReadFile(filepath.Join(repo.Common, "info", "attributes")); err == nil {
		state["info/attributes"] = digest(string(content))
	}
	return state, state.addHooks(repo.Hooks)
}

func (state gitState) addHooks(dir string) error {
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".sample") {
			return err
		}
		// Links are followed, as git follows them.
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			content, err := os.ReadFile(file)
			state[hookPrefix+name] = digest(fmt.Sprint(info.Mode()&0o111 != 0) + string(content))
			return err
		}
		return nil
	})
	if info, statErr := os.Stat(dir); statErr != nil || !info.IsDir() || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// changesBehaviour leaves out what editors, forges' tools and everyday git commands write while the user works on.
func changesBehaviour(s git.Setting) bool {
	section, _, _ := strings.Cut(s.Key, ".")
	name := s.Key[strings.LastIndex(s.Key, ".")+1:]
	if s.Scope != "local" && s.Scope != "worktree" {
		return slices.Contains([]string{"filter", "gpg", "hook"}, section) || name == "driver" ||
			slices.Contains([]string{"core.hookspath", "core.fsmonitor", "core.attributesfile", "commit.gpgsign"}, s.Key)
	}
	switch section {
	case "branch", "gui", "maintenance", "color", "advice", "gitflow", "gitg", "vscode", "github", "gitkraken", "magit":
		return false
	case "remote":
		return !slices.Contains([]string{"fetch", "gh-resolved", "tagopt", "promisor", "partialclonefilter"}, name)
	case "submodule":
		return name != "active" && name != "url"
	case "lfs":
		return name != "repositoryformatversion" && name != "access" && name != "locksverify"
	}
	return true
}

// differences lists the names whose digests differ. A remote that was not there before redirects nothing.
func (state gitState) differences(now gitState) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(state)), maps.Keys(now))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		newRemote := state[name] == "" && strings.HasPrefix(name, configPrefix+"remote.") && strings.HasSuffix(name, ".url")
		return state[name] == now[name] || newRemote
	})
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:12])
}
