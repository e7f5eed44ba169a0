// Package workspace makes, resets, reads and removes the worktrees of a task.
//
// For each worktree it keeps an index that only dojo writes, and an inventory of every file as dojo left it. Between
// them they show exactly what an agent, a hook or a check did there, whatever that did to git's own view.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/inventory"
)

// Where each file in a worktree came from. Setup's groups follow one another in the order in which they run.
const (
	tracked inventory.Tag = iota
	included
	kept      // by an install whose result may serve the next item too
	installed // by any other install
	built
)

// Spec says which worktree is meant.
type Spec struct {
	Repo config.Repo
	Git  *git.Repo
	// Base is the folder for all worktrees, and Root is this one's top. Both have their links resolved.
	Base, Root string
	Branch     git.Branch
	// Aside is a folder on the same file system for the files that an agent made but that will not land.
	Aside string
	// Notice takes a line for the user.
	Notice func(string)
}

// Worktree is a task's copy of one repository. It is not safe for concurrent use.
type Worktree struct {
	Spec
	checkout git.Checkout
	// files is nil where nothing is known about the content.
	files *inventory.Inventory
	state state
	// last is the latest Capture, until the worktree is reset.
	last *capture
	// pristine is set from a reset until Touch, and spares the next reset a look at every file.
	pristine bool
	// seen is when every file was last looked at. Touch clears it.
	seen time.Time
	// plan is setup's steps and keys for the tree that they were last worked out for.
	plan plan
	// told has the notices that need no repeating.
	told []string
}

// Create makes the worktree, from the pool if it can, with its branch at the commit and the tree checked out.
func Create(spec Spec, commit git.Commit, tree git.Tree, pool *Pool) (*Worktree, error) {
	err := os.MkdirAll(filepath.Dir(spec.Root), 0o777)
	if err != nil {
		return nil, err
	}
	w := pool.take(spec, tree)
	if w != nil {
		err = w.SetHead(commit)
	} else {
		w = &Worktree{Spec: spec}
		if w.checkout, err = spec.Git.AddWorktree(spec.Root, spec.Branch); w.checkout.Root == "" {
			return nil, err
		}
		if err == nil {
			err = w.fill(commit, tree)
		}
	}
	if err != nil {
		// Left half made, it would look as if someone had deleted its files.
		return nil, errors.Join(err, w.Remove())
	}
	return w, nil
}

func (w *Worktree) fill(commit git.Commit, tree git.Tree) error {
	info, err := os.Stat(w.Root)
	if err == nil {
		err = w.SetHead(commit)
	}
	if err != nil {
		return err
	}
	w.files, w.state = &inventory.Inventory{}, state{Recipe: w.recipe(), TopMode: info.Mode()}
	return w.Reset(tree)
}

// Find returns the worktree that an earlier attempt left, with its link to the repository mended if need be.
// It returns nil if the folder is gone.
func Find(spec Spec) (*Worktree, error) {
	info, err := os.Lstat(spec.Root)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.IsDir() && os.Remove(spec.Root) == nil {
		return nil, forget(spec.Git, spec.Git.Registered(spec.Root)...)
	}
	if err != nil {
		return nil, err
	}
	if err := spec.inBase(); err != nil {
		return nil, err
	}
	w := &Worktree{Spec: spec}
	var found bool
	if w.checkout, found = spec.Git.FindWorktree(spec.Root); !found {
		if entries := spec.Git.Registered(spec.Root); len(entries) > 0 {
			w.checkout, found = entries[0], true
		}
	}
	if err := w.ownsDotGit(found); err != nil {
		return nil, err
	}
	if !found {
		if w.checkout, err = spec.Git.AddWorktree(spec.Root, spec.Branch); err != nil {
			return nil, err
		}
	}
	w.load()
	return w, w.checkout.Link()
}

// ownsDotGit fails if the folder is someone else's repository or worktree.
func (w *Worktree) ownsDotGit(registered bool) error {
	dotGit := filepath.Join(w.Root, ".git")
	info, err := os.Lstat(dotGit)
	if err == nil && (info.IsDir() || !registered && exists(git.ReadLink(dotGit))) {
		return fmt.Errorf("%s is no longer dojo's worktree; move its .git, or the whole folder, away", w.Root)
	}
	return nil
}

// InPlace stands for the user's own checkout. Only Capture may be used on it.
func InPlace(spec Spec) *Worktree {
	spec.Root = spec.Git.Root
	return &Worktree{Spec: spec, checkout: spec.Git.Own()}
}

// Checkout is the worktree as git knows it.
func (w *Worktree) Checkout() git.Checkout { return w.checkout }

// Dir is where the repository's declared path is in the worktree.
func (w *Worktree) Dir() string { return filepath.Join(w.Root, w.Git.Prefix) }

// Tree is what the worktree was last reset to.
func (w *Worktree) Tree() git.Tree { return w.state.Tree }

// Touch says that someone other than the Worktree itself may write to it from now on.
func (w *Worktree) Touch() { w.pristine, w.seen = false, time.Time{} }

// SetHead puts the worktree on its branch, and the branch on the commit. It touches neither index nor files.
func (w *Worktree) SetHead(commit git.Commit) error {
	if err := w.Git.Attach(w.checkout, w.Branch); err != nil {
		return err
	}
	if now, err := w.Git.Resolve(w.Branch.Ref()); err == nil && now == commit {
		return nil
	}
	return w.Git.SetRefs(w.checkout, "dojo: task branch", git.Update{Ref: w.Branch.Ref(), New: commit})
}

// Head says where HEAD is. The branch is empty if it is detached, or no longer belongs to the repository.
func (w *Worktree) Head() (git.Branch, git.Commit, error) {
	if err := w.inBase(); err != nil && w.checkout != w.Git.Own() {
		return "", "", err
	}
	commit, err := w.Git.Head(w.checkout)
	if err != nil || w.checkout != w.Git.Own() && git.ReadLink(filepath.Join(w.Root, ".git")) != w.checkout.GitDir {
		return "", commit, err
	}
	branch, err := w.Git.CurrentBranch(w.checkout)
	return branch, commit, err
}

// git names the repository outright, so that nothing in the worktree can point it elsewhere.
func (w *Worktree) git() git.Command {
	return w.Git.At(w.Root).Plain().Env("GIT_DIR="+w.checkout.GitDir, "GIT_WORK_TREE="+w.Root)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
