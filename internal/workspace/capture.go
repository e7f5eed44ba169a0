package workspace

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"dojo/internal/git"
	"dojo/internal/inventory"
)

// Content is what a worktree holds.
type Content struct {
	// Tree has every file that is not ignored, other than those that setup made.
	Tree git.Tree
	// Stranded maps the paths whose changes no commit of this repository can hold to the reason.
	Stranded map[string]string
}

// CaptureOptions says what counts as content.
type CaptureOptions struct {
	// Since is the tree that the worktree is taken to come from if nothing better is known.
	Since git.Tree
	// Scratch is a folder, ending in a slash, whose new files are left out unless something was also deleted.
	Scratch string
	// Forced includes ignored files that were added to git's index on purpose.
	Forced bool
	// Recent lets a look at the files from a moment ago count, unless Touch has been called since.
	Recent bool
}

type capture struct {
	Content
	diff inventory.Difference
	// paths lists the files that were taken from the worktree.
	paths []string
}

// Capture writes the worktree's content to the repository. It changes neither the files nor git's index.
func (w *Worktree) Capture(options CaptureOptions) (Content, error) {
	if w.distrustIfStale(); w.files == nil {
		return w.captureUnknown(options)
	}
	if options.Recent && w.justSeen() && (w.last != nil || w.pristine) {
		w.last = cmp.Or(w.last, &capture{Content: Content{Tree: w.state.Tree}})
		return w.last.Content, nil
	}
	diff, err := w.compare(w.isDependencies)
	if err != nil {
		w.last = nil
		return Content{}, err
	}
	forced := options.Forced && !w.indexIsOurs()
	if w.last == nil || forced || !diff.Same(w.last.diff) {
		w.last = nil
		c := &capture{Content: Content{Tree: w.state.Tree}, diff: diff}
		if !diff.Empty() || forced {
			if err := w.captureChanges(c, options, forced); err != nil {
				return Content{}, err
			}
		}
		w.last = c
	}
	return w.last.Content, nil
}

func (w *Worktree) captureChanges(c *capture, options CaptureOptions, forced bool) error {
	changed, others := w.trackedFiles(c.diff.Changed)
	removed, _ := w.trackedFiles(c.diff.Removed)
	changed, removed, err := w.captureSubmodules(c, changed, removed)
	if err != nil {
		return err
	}
	added, err := w.newFiles(c, options.Scratch, removed, others)
	if err != nil {
		return err
	}
	c.paths = slices.Concat(changed, added)
	if forced {
		staged, err := w.git().List("diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", string(w.state.Tree))
		if err != nil {
			return err
		}
		c.paths = append(c.paths, slices.DeleteFunc(staged, w.isCopy)...)
	}
	deletions := make([]git.Delta, len(removed))
	for i, name := range removed {
		deletions[i].Path = name
	}
	if c.Tree, err = w.Git.Graft(c.Tree, deletions); err != nil {
		return err
	}
	if c.Tree, err = w.Git.Amend(w.git(), w.own("capture"), c.Tree, c.paths); err != nil {
		return err
	}
	if slices.ContainsFunc(c.diff.Changed, func(f inventory.File) bool { return !f.Resized() }) {
		c.Tree, err = w.undoConversions(w.state.Tree, c.Tree)
	}
	return err
}

// captureUnknown has git look at every file. It serves a user's checkout, and a worktree whose inventory is lost.
func (w *Worktree) captureUnknown(options CaptureOptions) (Content, error) {
	index, err := w.scratchIndex()
	if err != nil {
		return Content{}, err
	}
	defer os.Remove(w.own("capture"))
	// A user's own index knows which files are outside their sparse cone, and spares reading the unchanged ones.
	if w.checkout != w.Git.Own() || os.Link(w.checkout.IndexFile(), w.own("capture")) != nil {
		err = index.Do("read-tree", string(options.Since))
	}
	if err == nil {
		err = index.Do("add", "-u")
	}
	if err != nil {
		return Content{}, err
	}
	secrets, err := w.includedFiles()
	if err != nil {
		return Content{}, err
	}
	c := &capture{}
	c.paths, err = w.untracked(c, index, nil, func(name string) bool { return slices.Contains(secrets, name) || w.keeps(name) })
	if err != nil {
		return Content{}, err
	}
	tree, err := index.Run("write-tree")
	if err == nil {
		c.Tree, err = w.Git.Amend(w.git(), w.own("capture"), git.Tree(tree), c.paths)
	}
	if err == nil && w.checkout != w.Git.Own() {
		c.Tree, err = w.undoConversions(options.Since, c.Tree)
	}
	return c.Content, err
}

func (c *capture) strand(name, reason string) {
	if c.Stranded == nil {
		c.Stranded = map[string]string{}
	}
	c.Stranded[name] = reason
}

// trackedFiles splits files into the tracked ones and the set of the others. Folders are neither.
func (w *Worktree) trackedFiles(files []inventory.File) (names []string, others map[string]bool) {
	others = map[string]bool{}
	for _, f := range files {
		switch {
		case f.Folder:
		case f.Tag == tracked:
			names = append(names, f.Path)
		default:
			others[f.Path] = true
		}
	}
	return names, others
}

// Unmerged returns the set of paths that git's index has in conflict.
func (w *Worktree) Unmerged() (map[string]bool, error) {
	records, err := w.git().List("ls-files", "-z", "--unmerged")
	unmerged := map[string]bool{}
	for _, record := range records {
		_, name, _ := strings.Cut(record, "\t")
		unmerged[name] = true
	}
	return unmerged, err
}

// Staged returns the tree that a hook left: what it staged, and its edits to tracked files.
func (w *Worktree) Staged() (git.Tree, error) {
	if err := w.git().ForStoring().Do("add", "-u"); err != nil {
		return "", err
	}
	staged, err := w.git().Run("write-tree")
	if err != nil {
		return "", err
	}
	tree, err := w.undoConversions(w.state.Tree, git.Tree(staged))
	if err == nil && tree != git.Tree(staged) {
		err = w.git().Do("read-tree", "--reset", string(tree)) // for the next hook to see
	}
	return tree, err
}
