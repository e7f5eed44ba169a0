package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"dojo/internal/git"
)

// inBase fails unless the root is a real folder below the worktree base, with no link on the way.
func (s Spec) inBase() error {
	resolved, err := filepath.EvalSymlinks(s.Root)
	if err != nil {
		return err
	}
	if resolved != s.Root || !strings.HasPrefix(s.Root, s.Base+string(filepath.Separator)) {
		return fmt.Errorf("%s leads out of the worktree base, to %s; dojo will not touch it, so remove the link yourself", s.Root, resolved)
	}
	return nil
}

// Remove deletes the worktree. Nothing else deletes one, and this does so only for a linked worktree under the base.
func (w *Worktree) Remove() error {
	if err := errors.Join(w.inBase(), w.ownsDotGit(true)); err != nil {
		return err
	}
	_ = os.Chmod(w.Root, 0o700) // a folder has to be writable to move to another parent
	trash, err := OpenPool(w.Base).trash(w.Root)
	if err != nil {
		return err
	}
	return errors.Join(forget(w.Git, w.checkout), removeTree(trash))
}

// Shelve keeps the worktree's files as a plain folder, for what no ref can hold, and returns its path.
func (w *Worktree) Shelve() (string, error) {
	if err := w.inBase(); err != nil {
		return "", err
	}
	if err := w.embedSubmodules(); err != nil {
		return "", err
	}
	shelf, err := shelve(w.Base, w.Root)
	if err != nil {
		return "", err
	}
	return shelf, errors.Join(os.Remove(filepath.Join(shelf, ".git")), forget(w.Git, w.checkout))
}

// Shelve moves a task's folder, which still holds something after its worktrees have gone, out of the next run's way.
func Shelve(folder string) (string, error) { return shelve(filepath.Dir(folder), folder) }

func shelve(base, dir string) (string, error) {
	name := strings.ReplaceAll(strings.TrimPrefix(dir, base+"/"), "/", "-")
	shelf := filepath.Join(base, "rescued", name+"-"+randomName())
	if err := os.MkdirAll(filepath.Dir(shelf), 0o777); err != nil {
		return "", err
	}
	return shelf, os.Rename(dir, shelf)
}

// forget removes the repository's entries for worktrees whose folders are gone.
func forget(repo *git.Repo, entries ...git.Checkout) error {
	var errs []error
	for _, entry := range entries {
		errs = append(errs, repo.Unregister(entry))
	}
	return errors.Join(errs...)
}

// RemoveScratch deletes a task's scratch folder.
func RemoveScratch(dir string) error { return removeTree(dir) }

// removeTree deletes without following links, also where a tool has made its folders read-only.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	unlock(path)
	return os.RemoveAll(path)
}

// unlock gives the owner all rights to the folders at and below path. Whatever is tried next reports what still fails.
func unlock(path string) {
	_ = filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			if info, err := entry.Info(); err == nil && info.Mode()&0o700 != 0o700 {
				_ = os.Chmod(name, info.Mode()|0o700)
			}
		}
		return nil
	})
}
