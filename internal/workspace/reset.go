package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"dojo/internal/git"
	"dojo/internal/inventory"
)

// Reset makes the files and the index those of a new worktree at the tree. Setup's output stays where it is intact.
// Everything else is lost, so the caller must have captured it.
func (w *Worktree) Reset(tree git.Tree) error {
	if err := w.inBase(); err != nil {
		return err
	}
	if w.state.TopMode != 0 && !w.pristine {
		_ = os.Chmod(w.Root, w.state.TopMode) // what follows fails if it matters
	}
	if err := w.checkout.Link(); err != nil {
		return err
	}
	if w.distrustIfStale(); w.files == nil {
		w.files, w.state, w.pristine = &inventory.Inventory{}, state{}, false
		if err := os.RemoveAll(w.own("index")); err != nil {
			return err
		}
	}
	var diff inventory.Difference
	var err error
	switch {
	case w.pristine:
	case w.last != nil && w.justSeen() && !w.hasDependencies(): // a capture passes over them
		diff = w.last.diff
	default:
		diff, err = w.compare(nil)
	}
	if err == nil {
		err = w.reset(diff, tree)
	}
	w.pristine = err == nil
	return err
}

// justSeen reports whether every file was looked at a moment ago, and nobody has been let in since. Looking again would
// only move the instant after which a stray edit comes too late.
func (w *Worktree) justSeen() bool { return time.Since(w.seen) < time.Second }

// compare is Compare, also where someone has made a folder unreadable.
func (w *Worktree) compare(skip func(inventory.File) bool) (inventory.Difference, error) {
	w.seen = time.Now()
	diff, err := w.files.Compare(w.Root, skip)
	if !errors.Is(err, fs.ErrPermission) {
		return diff, err
	}
	unlock(w.Root)
	return w.files.Compare(w.Root, skip)
}

func (w *Worktree) reset(diff inventory.Difference, tree git.Tree) error {
	if diff.Empty() && tree == w.state.Tree && (w.pristine || !slices.ContainsFunc(w.state.Submodules, w.isEmptySubmodule)) {
		w.last = nil
		return w.publishIndex()
	}
	return w.change(func() error {
		touched, err := w.discard(diff)
		if err != nil {
			return err
		}
		return w.checkOut(tree, touched)
	})
}

// discard removes what was added or changed, and returns the paths that the inventory has to look at again.
// A changed file goes even if git thinks it equal, since its line ends or permissions may not be.
func (w *Worktree) discard(diff inventory.Difference) ([]string, error) {
	touched := []string{}
	for _, f := range slices.Concat(diff.Changed, diff.Added, diff.Removed) {
		touched = append(touched, f.Path)
	}
	var errs []error
	for _, f := range diff.Changed {
		switch {
		case f.Folder:
			errs = append(errs, syscall.Chmod(w.path(f.Path), f.Perm))
		case f.Tag == included:
			errs = append(errs, w.erase(f.Path))
		default:
			errs = append(errs, os.Remove(w.path(f.Path)))
		}
	}
	for _, f := range diff.Added {
		errs = append(errs, removeTree(w.path(f.Path)))
	}
	return touched, errors.Join(errs...)
}

// erase removes a file or folder, and the folders above it that were only there for its sake. git has no empty
// folders; one that it wants, it makes again.
func (w *Worktree) erase(name string) error {
	err := removeTree(w.path(name))
	for dir := path.Dir(name); err == nil && dir != "."; dir = path.Dir(dir) {
		if f, _ := w.files.Find(dir); f.Tag > included || w.submoduleOf(dir) != "" || syscall.Rmdir(w.path(dir)) != nil {
			break
		}
	}
	return err
}

// checkOut brings the tracked files to the tree. touched lists the paths that no longer match the inventory.
func (w *Worktree) checkOut(tree git.Tree, touched []string) error {
	deletes := false
	if w.state.Tree == "" {
		touched = nil
	} else {
		deltas, err := w.Git.Diff(w.state.Tree, tree)
		if err != nil {
			return err
		}
		touched = append(touched, git.Paths(deltas)...)
		deletes = slices.ContainsFunc(deltas, func(d git.Delta) bool { return d.New.Mode == "" })
		// git does not write a file again just because its attributes changed.
		if changesAttributes(deltas) {
			if err := w.drop(func(f inventory.File) bool { return f.Tag == tracked && !f.Folder }); err != nil {
				return err
			}
			touched = nil
		}
	}
	if err := w.dropSubmodules(touched); err != nil {
		return err
	}
	_ = os.Remove(w.own("index.lock")) // only a killed dojo leaves it
	// git would read again every file from the same second as the index, though the inventory vouches for them.
	_ = os.Chtimes(w.own("index"), time.Time{}, time.Now())
	index := w.git().Index(w.own("index"))
	if w.Git.Config.Get("checkout.workers") == "" {
		index = index.With("checkout.workers=0")
	}
	var err error
	if touched != nil && len(touched) <= fewPaths && !deletes && len(w.state.Submodules) == 0 {
		err = w.Git.Restore(index, tree, touched)
	} else {
		err = index.Do("read-tree", "--reset", "-u", string(tree))
	}
	if err != nil {
		return err
	}
	w.state.Tree = tree
	cloned, err := w.fillSubmodules()
	if err != nil {
		return err
	}
	if cloned {
		touched = nil
	}
	diff, err := w.files.Absorb(w.Root, tracked, touched)
	for _, f := range slices.Concat(diff.Added, diff.Changed, diff.Removed) {
		if _, restorable := w.state.Kept.Notes[f.Path]; f.Tag >= kept && !restorable {
			w.state.Setup[f.Tag-kept] = outdated
		}
	}
	return err
}

// fewPaths is how many paths git is told by name. It compares each with every file, so more are no shortcut.
const fewPaths = 50

// drop removes the recorded files and folders that match. The caller brings the inventory up to date.
func (w *Worktree) drop(match func(inventory.File) bool) error {
	var errs []error
	w.files.Visit("", func(f inventory.File) bool {
		if !match(f) {
			return true
		}
		errs = append(errs, w.erase(f.Path))
		return false
	})
	return errors.Join(errs...)
}

// Stage marks conflicts as unmerged in git's index, so that `git status` and merge tools show them.
func (w *Worktree) Stage(conflicts []git.Conflict) error {
	var records []string
	for _, c := range conflicts {
		if len(c.Stages) > 0 {
			records = append(append(records, git.Entry{}.IndexInfo(c.Path, git.Blob(w.state.Tree))), c.Stages...)
		}
	}
	if len(records) == 0 {
		return nil
	}
	return w.git().Records(records).Do("update-index", "-z", "--index-info")
}

func (w *Worktree) path(name string) string { return filepath.Join(w.Root, name) }
