// Package workspace makes, resets, reads and removes the worktrees of a task.
//
// For each worktree it keeps an index that only dojo writes, and an inventory of every file as dojo left it. Between
// them they show exactly what an agent, a hook or a check did there, whatever that did to git's own view.
package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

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
}

// state is what the inventory is an inventory of.
type state struct {
	Tree git.Tree
	// Recipe stands for the settings that decide how files are checked out.
	Recipe string
	// IndexStamp tells whether dojo's index was written over in place.
	IndexStamp string
	Submodules []string
	Included   bool
	// Setup has the key of each group of steps whose output is intact.
	Setup [3]string
	// Reusable says that the kept group's output can serve another item in another folder.
	Reusable bool
	// Entangled says that one group changed another's output, so that they can only be redone together.
	Entangled bool
	// Foreign says that a sibling's setup wrote here.
	Foreign bool
}

// Create makes the worktree, from the pool if it can, with its branch at the commit and the tree checked out.
func Create(spec Spec, commit git.Commit, tree git.Tree, pool *Pool) (*Worktree, error) {
	err := os.MkdirAll(filepath.Dir(spec.Root), 0o777)
	if err != nil {
		return nil, err
	}
	if w := pool.take(spec, tree); w != nil {
		return w, w.SetHead(commit)
	}
	w := &Worktree{Spec: spec}
	if w.checkout, err = spec.Git.AddWorktree(spec.Root, spec.Branch); err != nil {
		return nil, err
	}
	if err := w.SetHead(commit); err != nil {
		return nil, err
	}
	return w, w.Reset(tree)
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
	found := false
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
func (w *Worktree) Touch() { w.pristine = false }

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

// own returns the path of one of dojo's files for this worktree.
func (w *Worktree) own(name string) string { return filepath.Join(w.checkout.GitDir, "dojo-"+name) }

func (w *Worktree) indexStamp() string {
	info, err := os.Stat(w.own("index"))
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

// load reports whether there is an inventory to go by.
func (w *Worktree) load() bool {
	files, note, err := inventory.Load(w.own("inventory"))
	if err == nil && json.Unmarshal([]byte(note), &w.state) == nil {
		w.files = files
	}
	w.distrustIfStale()
	return w.files != nil
}

func (w *Worktree) distrustIfStale() {
	if w.files == nil || w.state.IndexStamp != w.indexStamp() {
		w.files, w.state = nil, state{}
	}
}

// change runs work, which rewrites the worktree. If it fails or dojo dies, no inventory is left to mislead anyone.
func (w *Worktree) change(work func() error) error {
	w.last = nil
	err := os.RemoveAll(w.own("inventory"))
	if err == nil {
		err = work()
	}
	if err == nil {
		err = w.publishIndex()
	}
	if err != nil {
		w.files, w.state, w.pristine = nil, state{}, false
		return err
	}
	w.state.IndexStamp = w.indexStamp()
	note, err := json.Marshal(w.state)
	if err != nil {
		return err
	}
	return w.files.Save(w.own("inventory"), string(note))
}

// publishIndex makes git's index a copy of dojo's, and drops all else that git has noted for the worktree, such as an
// unfinished merge. git replaces an index and never writes into it, so a link is as good as a copy.
func (w *Worktree) publishIndex() error {
	entries, err := os.ReadDir(w.checkout.GitDir)
	if err != nil {
		return err
	}
	stay := []string{"HEAD", "commondir", "gitdir", "locked", "config.worktree", "index", "dojo-index", "dojo-inventory"}
	if w.Git.Reftable() {
		stay = append(stay, "reftable", "refs")
	}
	for _, entry := range entries {
		if !slices.Contains(stay, entry.Name()) {
			if err := os.RemoveAll(filepath.Join(w.checkout.GitDir, entry.Name())); err != nil {
				return err
			}
		}
	}
	if w.indexIsOurs() {
		return nil
	}
	if err := os.Link(w.own("index"), w.own("next")); err != nil {
		return err
	}
	return os.Rename(w.own("next"), w.checkout.IndexFile())
}

func (w *Worktree) indexIsOurs() bool {
	ours, err := os.Stat(w.own("index"))
	gits, gitErr := os.Stat(w.checkout.IndexFile())
	return err == nil && gitErr == nil && os.SameFile(ours, gits)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
