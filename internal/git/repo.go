package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"dojo/internal/proc"
)

// Repo is a user's repository. It is safe for concurrent use, and must be closed.
type Repo struct {
	// Root is the top of the checkout, or the repository's own folder if it is Bare.
	Root string
	Bare bool
	// Prefix leads from Root to the folder that was opened. It is empty or ends in a slash.
	Prefix string
	// GitDir belongs to the checkout at Root; Common is shared by all worktrees.
	GitDir, Common string
	// Hooks is resolved in the user's checkout, since a worktree lacks a hooks folder that is ignored.
	Hooks string
	// Config is as of Open, For or Reload.
	Config Config
	// Terminal, if set, is called before a signing program may use the terminal, and its result afterwards.
	Terminal func() (done func())

	mark proc.Mark
	// distrusted switches off settings that an agent changed. While it is not nil no hook runs either.
	distrusted []string
	objects    *objectReader
	cache      *objectCache
	refs       *refWriter
	// chores is clearing up that nothing waits for until Close.
	chores *sync.WaitGroup
	// program is where git was found, so that PATH is searched once.
	program string
	// configFiles is the content of the files that Config was read from.
	configFiles string
}

// Open finds the repository that path is in.
func Open(path string) (r *Repo, err error) {
	r = &Repo{objects: &objectReader{}, cache: &objectCache{}, refs: &refWriter{}, chores: &sync.WaitGroup{}}
	r.program, _ = proc.Locate("git")
	if r.Root, err = filepath.Abs(path); err == nil {
		r.Root, err = filepath.EvalSymlinks(r.Root)
	}
	if err == nil {
		r.Config, err = readConfig(r.in(r.Root))
	}
	if err == nil && !r.locatePlainClone() {
		err = r.locate()
	}
	if err != nil {
		return nil, err
	}
	r.configFiles = r.readConfigFiles()
	return r, nil
}

// locatePlainClone knows the answers for the top of an ordinary clone, which git has just shown that it accepts.
func (r *Repo) locatePlainClone() bool {
	dir := filepath.Join(r.Root, ".git")
	r.GitDir, r.Common, r.Hooks = dir, dir, filepath.Join(dir, "hooks")
	for _, folder := range []string{dir, r.Hooks, filepath.Join(dir, "objects")} {
		if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
			return false
		}
	}
	return exists(filepath.Join(dir, "HEAD")) && !exists(filepath.Join(dir, "commondir")) &&
		slices.Contains(r.Config, Setting{"local", "core.bare", "false"}) && r.Config.Get("core.worktree")+r.Config.Get("core.hookspath") == ""
}

func (r *Repo) locate() error {
	out, err := r.in(r.Root).Run("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir",
		"--git-path", "hooks", "--is-bare-repository", "--show-prefix")
	if err != nil {
		return err
	}
	lines := strings.Split(out, "\n")
	if len(lines) != 5 {
		return fmt.Errorf("git rev-parse: unexpected answer for %s: %q", r.Root, out)
	}
	r.GitDir, r.Common, r.Hooks, r.Bare, r.Prefix = lines[0], lines[1], lines[2], lines[3] == "true", lines[4]
	for range strings.Count(r.Prefix, "/") {
		r.Root = filepath.Dir(r.Root)
	}
	return nil
}

func (r *Repo) in(dir string) Command { return Command{program: r.program, dir: dir} }

// For returns a view of the repository for one run, with the current configuration and a mark of its own on the git
// processes that it starts. Only the original has to be closed.
func (r *Repo) For(mark proc.Mark) (*Repo, error) {
	view := *r
	view.mark = mark
	return &view, view.Reload()
}

// CommonDir returns the git folder that all worktrees of path's repository share.
func CommonDir(path string) (string, error) {
	return In(path).Run("rev-parse", "--path-format=absolute", "--git-common-dir")
}

// CheckVersion fails unless git is installed and recent enough.
func CheckVersion() error {
	out, err := In("").Run("version")
	if err != nil {
		return fmt.Errorf("%w; dojo needs git 2.38 or later on PATH", err)
	}
	var major, minor int
	if _, err := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil || major*1000+minor < 2038 {
		return fmt.Errorf("found %s, but dojo needs git 2.38 or later; upgrade git", out)
	}
	return nil
}

// Close ends the processes that read objects and write dojo's refs.
func (r *Repo) Close() {
	r.chores.Go(r.refs.close)
	r.objects.close()
	r.chores.Wait()
}

// At returns a Command for one of the repository's worktrees. It runs no hooks, and syncs what it writes.
func (r *Repo) At(dir string) Command { return r.hooked(dir).With("core.hooksPath=" + os.DevNull) }

// Git is At for the user's checkout.
func (r *Repo) Git() Command { return r.At(r.Root) }

func (r *Repo) hooked(dir string) Command {
	c := r.in(dir).With("core.fsync=loose-object,reference").With(r.distrusted...)
	c.mark = r.mark
	return c
}

// StateDir is where dojo keeps its own files for the repository.
func (r *Repo) StateDir() string { return filepath.Join(r.Common, "dojo") }

// CheckIdentity fails if git would refuse to commit for lack of a name and address.
func (r *Repo) CheckIdentity() error {
	if r.Config.Get("user.name") != "" && r.Config.Get("user.email") != "" {
		return nil
	}
	if err := r.Git().Do("var", "GIT_AUTHOR_IDENT"); err != nil {
		return err
	}
	return r.Git().Do("var", "GIT_COMMITTER_IDENT")
}

// Relative turns a path from the top of the repository into one from the folder that was opened.
func (r *Repo) Relative(path string) string {
	if inside, ok := strings.CutPrefix(path, r.Prefix); ok {
		return inside
	}
	return strings.Repeat("../", strings.Count(r.Prefix, "/")) + path
}

// Fetch updates one remote-tracking ref. It can be cancelled, and fails where it would have to ask for a password.
func (r *Repo) Fetch(ctx context.Context, remote string, source, tracking Ref) error {
	cmd, stderr := r.Git().process([]string{
		"fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules",
		"--", remote, "+" + string(source) + ":" + string(tracking),
	})
	cmd.Timeout = 30 * time.Minute
	exit, err := proc.Supervise(ctx, cmd)
	return outcome("fetch", exit, err, stderr)
}
