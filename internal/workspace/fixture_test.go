package workspace

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"dojo/internal/config"
	"dojo/internal/git"
)

// TestMain keeps the user's git settings out, and puts a stand-in for each package manager on the PATH. It runs the
// folder's install.sh, or else makes node_modules/lib.
func TestMain(m *testing.M) {
	home, _ := os.MkdirTemp("", "dojo-home-")
	const manager = "#!/bin/sh\n[ ! -e install.sh ] || exec sh -e install.sh\nmkdir node_modules; echo installed >node_modules/lib\n"
	for _, name := range []string{"npm", "pnpm", "yarn", "bun", "uv", "go", "cargo"} {
		_ = os.WriteFile(filepath.Join(home, name), []byte(manager), 0o777)
	}
	_ = os.WriteFile(filepath.Join(home, ".gitconfig"), []byte("[user]\nname = Test User\nemail = user@example.test\n"), 0o666)
	for name, value := range map[string]string{"HOME": home, "XDG_CONFIG_HOME": "", "GIT_CONFIG_NOSYSTEM": "1", "PATH": home + ":" + os.Getenv("PATH")} {
		_ = os.Setenv(name, value)
	}
	defer os.RemoveAll(home)
	m.Run()
}

// site is a user's repository and a worktree base.
type site struct {
	*testing.T
	root  string
	setup config.Setup
	tasks int
}

const commit = "\ngit add -A; git commit -q --allow-empty -m Work"

// newSite commits src/a, src/b and what the script makes.
func newSite(t *testing.T, script string) *site {
	t.Parallel()
	root, _ := filepath.EvalSymlinks(t.TempDir())
	t.Cleanup(func() { unlock(root) })
	s := &site{T: t, root: root}
	s.sh(root, `git init -q -b main --template= repo; cd repo; put src/a a; put src/b b; printf '*.log\n.env\nnode_modules\ndist\n' >.gitignore`+"\n"+script+commit)
	return s
}

func (s *site) user(script string) string { return s.sh(filepath.Join(s.root, "repo"), script) }

func (s *site) sh(dir, script string) string {
	s.Helper()
	cmd := exec.Command("sh", "-ec", `put() { mkdir -p "$(dirname "$1")"; echo "$2" >"$1"; }`+"\n"+script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// start makes the next task's worktree, and returns what its setup did.
func (s *site) start() (*Worktree, string) {
	s.Helper()
	w, err := s.create()
	s.must(err)
	return w, s.setUp(w)
}

func (s *site) create() (*Worktree, error) {
	s.tasks++
	repo, err := git.Open(filepath.Join(s.root, "repo"))
	s.must(err)
	s.Cleanup(repo.Close)
	base := filepath.Join(s.root, "trees")
	tip, _ := repo.Resolve("refs/heads/main")
	tree, _ := repo.TreeOf(tip)
	return Create(Spec{
		Repo: config.Repo{Name: "api", Path: repo.Root, Setup: s.setup}, Git: repo, Branch: git.Branch(fmt.Sprint("task-", s.tasks)),
		Base: base, Root: fmt.Sprint(base, "/task-", s.tasks, "/api"), Aside: fmt.Sprint(base, "/aside-", s.tasks), Notice: func(string) {},
	}, tip, tree, OpenPool(base))
}

func (s *site) setUp(w *Worktree) string {
	s.Helper()
	report, err := w.Setup(s.Context(), SetupOptions{Log: io.Discard, Sources: string(w.Tree()), Running: func(string) {}})
	s.must(err)
	w.Touch()
	return strings.Join(report.Done, "; ")
}

// work runs the script as an agent, and returns the tree that it leaves.
func (s *site) work(w *Worktree, script string) git.Tree {
	s.Helper()
	s.sh(w.Root, script)
	content, err := w.Capture(CaptureOptions{Since: w.Tree()})
	s.must(err)
	return content.Tree
}

// finish runs the script as an agent, parks the worktree, and returns where it is then.
func (s *site) finish(w *Worktree, script string) string {
	s.Helper()
	s.work(w, cmp.Or(script, ":"))
	tip, _ := w.Git.Resolve("refs/heads/main")
	s.must(w.Park(tip))
	return w.Root
}

// portrait is all that can be learnt about a worktree from inside, other than its names.
func (s *site) portrait(w *Worktree) string {
	return strings.NewReplacer(w.taskFolder(), "TASK", string(w.Branch), "BRANCH").Replace(s.sh(w.Root, `
		find . -name .git -prune -o -print | sort | while read -r f; do ls -ld "$f" | cut -c1-10; echo "$f"; [ ! -f "$f" ] || cat "$f"; done
		git ls-files -v --stage; git status --branch --porcelain --ignored; git config --list; git for-each-ref refs/worktree refs/bisect
		git reflog HEAD | wc -l; cd "$(git rev-parse --git-dir)"; find . -type f ! -path './logs/*' | sort`))
}
