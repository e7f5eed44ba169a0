package workspace

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"dojo/internal/git"
	"dojo/internal/inventory"
	"dojo/internal/lock"
	"dojo/internal/proc"
)

const (
	poolFolder = ".pool"
	// poolSize bounds the parked worktrees of one repository.
	poolSize = 4
)

// Pool holds parked worktrees, which take milliseconds to reuse where a new one takes seconds.
type Pool struct {
	dir  string
	busy func() []string
}

// OpenPool returns the pool under a worktree base, as it is for one task's start.
func OpenPool(base string) *Pool {
	return &Pool{dir: filepath.Join(base, poolFolder), busy: sync.OnceValue(proc.WorkingDirs)}
}

// prefix starts the names of one repository's entries.
func prefix(repo *git.Repo) string {
	sum := sha256.Sum256([]byte(repo.Common))
	return fmt.Sprintf("%s-%x-", filepath.Base(repo.Root), sum[:4])
}

// cachePrefix starts the names of one repository's build caches.
func cachePrefix(repo *git.Repo) string { return ".cache-" + prefix(repo) }

// Cache is the start of the names of the folders in which the repository's checks may keep what they have compiled.
// A check must hold the lock <folder>.lock.
func (s Spec) Cache() string { return filepath.Join(s.Base, poolFolder, cachePrefix(s.Git)) }

// Entries lists the folders of a repository's parked worktrees and build caches.
func (p *Pool) Entries(repo *git.Repo) []string {
	return append(p.parked(repo), p.named(cachePrefix(repo))...)
}

func (p *Pool) parked(repo *git.Repo) []string { return p.named(prefix(repo)) }

func (p *Pool) named(prefix string) []string {
	entries, _ := os.ReadDir(p.dir) // there is no pool before the first run
	var dirs []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) && entry.IsDir() {
			dirs = append(dirs, filepath.Join(p.dir, entry.Name()))
		}
	}
	return dirs
}

// inUse reports whether someone has locked the entry, moved its HEAD, or has a process in it.
func (p *Pool) inUse(repo *git.Repo, c git.Checkout) bool {
	branch, err := repo.CurrentBranch(c)
	return err != nil || branch != "" || exists(filepath.Join(c.GitDir, "locked")) || exists(c.IndexLock()) ||
		slices.ContainsFunc(p.busy(), func(dir string) bool { return dir == c.Root || strings.HasPrefix(dir, c.Root+"/") })
}

// take moves an entry into place and makes it like a new worktree at the tree. It returns nil if none will do.
func (p *Pool) take(spec Spec, tree git.Tree) *Worktree {
	for _, dir := range p.parked(spec.Git) {
		parked, linked := spec.Git.FindWorktree(dir)
		if !linked {
			_ = p.Discard(spec.Git, dir) // it only takes up room
			continue
		}
		// Of several processes, only one can rename it.
		if p.inUse(spec.Git, parked) || os.Rename(dir, spec.Root) != nil {
			continue
		}
		w := &Worktree{Spec: spec, checkout: git.Checkout{Root: spec.Root, GitDir: parked.GitDir}}
		if err := w.checkout.Link(); err == nil && w.load() && w.state.Recipe == w.recipe() && w.Reset(tree) == nil {
			w.forgetLastItem()
			return w
		}
		_ = w.Remove() // if it stays, making a new one here fails and says why
	}
	return nil
}

// forgetLastItem marks all of setup's output as outdated, but for dependencies that can be reused.
func (w *Worktree) forgetLastItem() {
	for group, key := range w.state.Setup {
		if key != "" && (group > 0 || !w.state.Kept.Reusable) {
			w.state.Setup[group] = outdated
		}
	}
	if w.state.Foreign {
		w.state.Setup[built-kept], w.state.Foreign = outdated, false
	}
}

// Park puts the worktree into the pool, detached at the commit, or removes it if the pool is full.
// It must directly follow a Capture whose content the caller has dealt with.
func (w *Worktree) Park(commit git.Commit) error {
	pool := OpenPool(w.Base)
	if w.last == nil || w.state.Recipe == "" || len(pool.parked(w.Git)) >= poolSize || w.park(pool, commit) != nil {
		return w.Remove()
	}
	// Others may have parked at the same moment.
	if entries := pool.parked(w.Git); len(entries) > poolSize && slices.Contains(entries[poolSize:], w.Root) {
		return pool.Discard(w.Git, w.Root)
	}
	return nil
}

func (w *Worktree) park(pool *Pool, commit git.Commit) error {
	if err := errors.Join(w.inBase(), os.MkdirAll(pool.dir, 0o777)); err != nil {
		return err
	}
	if err := errors.Join(w.clearOut(), w.forgetRefs(), w.Git.Detach(w.checkout, commit)); err != nil {
		return err
	}
	// The entry points at the new place first: once the folder is there, anyone may take it.
	parked := git.Checkout{Root: filepath.Join(pool.dir, prefix(w.Git)+randomName()), GitDir: w.checkout.GitDir}
	if err := parked.Register(); err != nil {
		return err
	}
	if err := os.Rename(w.Root, parked.Root); err != nil {
		return err
	}
	w.Root, w.checkout = parked.Root, parked
	return nil
}

// clearOut removes what must not lie in the pool: the copies of the user's files, and whatever was added. Edits to
// tracked files stay for the next item's reset, since the target will usually have moved by then anyway.
func (w *Worktree) clearOut() error {
	diff, copies := w.last.diff, w.copies()
	if len(copies) == 0 {
		_, err := w.discard(inventory.Difference{Added: diff.Added})
		return errors.Join(err, w.publishIndex())
	}
	// The way to a copy that is gone may lead through a link by now.
	diff.Changed = slices.Concat(diff.Changed, slices.DeleteFunc(copies, func(f inventory.File) bool { return slices.Contains(diff.Removed, f) }))
	return w.reset(diff, w.state.Tree)
}

// forgetRefs drops what a reset leaves of git's own notes: a lock, and a reftable with the worktree's refs and logs.
func (w *Worktree) forgetRefs() error {
	err := os.RemoveAll(filepath.Join(w.checkout.GitDir, "locked"))
	if !w.Git.Reftable() {
		return err
	}
	tables := filepath.Join(w.checkout.GitDir, "reftable")
	return errors.Join(err, os.RemoveAll(tables), os.Mkdir(tables, 0o777), os.WriteFile(filepath.Join(tables, "tables.list"), nil, 0o666))
}

// Discard deletes an entry unless it is in use, or someone else takes it first.
func (p *Pool) Discard(repo *git.Repo, dir string) error {
	if strings.HasPrefix(filepath.Base(dir), cachePrefix(repo)) {
		held, err := lock.Try(dir + ".lock")
		if err != nil {
			return errors.Join(ErrInUse, err)
		}
		defer held.Release()
	}
	c, linked := repo.FindWorktree(dir)
	if linked && p.inUse(repo, c) {
		return ErrInUse
	}
	if isFolder(filepath.Join(dir, ".git")) {
		return ErrInUse // a repository of its own is never dojo's
	}
	entries := repo.Registered(dir)
	trash, err := p.trash(dir)
	if err != nil {
		return err
	}
	return errors.Join(forget(repo, entries...), removeTree(trash))
}

// ErrInUse is a pool entry that must be left alone.
var ErrInUse = errors.New("in use")

// trash takes a folder out of sight in one step, so that a half-deleted one is never mistaken for work.
func (p *Pool) trash(dir string) (string, error) {
	trash := filepath.Join(p.dir, ".trash-"+randomName())
	if err := os.MkdirAll(p.dir, 0o777); err != nil {
		return "", err
	}
	return trash, os.Rename(dir, trash)
}

// Sweep deletes what a killed dojo left half deleted, and the repository's entries for parked worktrees that are gone.
func (p *Pool) Sweep(repo *git.Repo) error {
	trash, err := filepath.Glob(filepath.Join(escape(p.dir), ".trash-*"))
	errs := []error{err}
	for _, dir := range trash {
		errs = append(errs, removeTree(dir))
	}
	return errors.Join(append(errs, forget(repo, repo.Vanished(p.dir)...))...)
}

func randomName() string { return strings.ToLower(rand.Text()[:8]) }
