package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"dojo/internal/git"
	"dojo/internal/inventory"
)

// Reset makes the files and the index those of a new worktree at the tree. Setup's output stays where it is intact.
// Everything else is lost, so the caller must have captured it.
func (w *Worktree) Reset(tree git.Tree) error {
	if err := w.inBase(); err != nil {
		return err
	}
	if err := w.checkout.Link(); err != nil {
		return err
	}
	if w.distrustIfStale(); w.files == nil {
		w.files, w.state, w.pristine = &inventory.Inventory{}, state{Recipe: w.recipe()}, false
		if err := os.RemoveAll(w.own("index")); err != nil {
			return err
		}
	}
	var diff inventory.Difference
	var err error
	if !w.pristine {
		diff, err = w.files.Compare(w.Root, nil)
	}
	if err == nil {
		err = w.reset(diff, tree)
	}
	w.pristine = err == nil
	return err
}

func (w *Worktree) reset(diff inventory.Difference, tree git.Tree) error {
	if diff.Empty() && tree == w.state.Tree {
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
		if f.Folder {
			errs = append(errs, os.Chmod(w.path(f.Path), fs.FileMode(f.Perm).Perm()))
		} else {
			errs = append(errs, os.Remove(w.path(f.Path)))
		}
	}
	for _, f := range diff.Added {
		errs = append(errs, removeTree(w.path(f.Path)))
	}
	return touched, errors.Join(errs...)
}

// checkOut brings the tracked files to the tree. touched lists the paths that no longer match the inventory.
func (w *Worktree) checkOut(tree git.Tree, touched []string) error {
	if w.state.Tree == "" {
		touched = nil
	} else {
		deltas, err := w.Git.Diff(w.state.Tree, tree)
		if err != nil {
			return err
		}
		touched = append(touched, git.Paths(deltas)...)
		// git does not write a file again just because its attributes changed.
		if slices.ContainsFunc(deltas, func(d git.Delta) bool { return path.Base(d.Path) == ".gitattributes" }) {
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
	read := w.git().Index(w.own("index"))
	if w.Git.Config.Get("checkout.workers") == "" {
		read = read.With("checkout.workers=0")
	}
	if err := read.Do("read-tree", "--reset", "-u", string(tree)); err != nil {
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
	for _, f := range slices.Concat(diff.Changed, diff.Removed) {
		w.spoil(f.Tag)
	}
	return err
}

// spoil notes that some of the files with this tag are gone or different.
func (w *Worktree) spoil(tag inventory.Tag) {
	switch {
	case tag == included:
		w.state.Included = false
	case tag >= kept:
		w.state.Setup[tag-kept] = outdated
	}
}

// drop removes the recorded files and folders that match. The caller brings the inventory up to date.
func (w *Worktree) drop(match func(inventory.File) bool) error {
	var errs []error
	w.files.Visit("", func(f inventory.File) bool {
		if !match(f) {
			return true
		}
		errs = append(errs, removeTree(w.path(f.Path)))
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
