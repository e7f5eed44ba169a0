package workspace

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"time"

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
	// Recent is how long the last look at the files still counts, unless Touch has been called since.
	Recent time.Duration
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
	if time.Since(w.seen) < options.Recent && (w.last != nil || w.pristine) {
		w.last = cmp.Or(w.last, &capture{Content: Content{Tree: w.state.Tree}})
		return w.last.Content, nil
	}
	diff, err := w.compare(w.isDependencies)
	if err != nil {
		return Content{}, err
	}
	forced := options.Forced && !w.indexIsOurs()
	if w.last == nil || forced || !diff.Same(w.last.diff) {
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
	index, err := w.scratchIndex()
	if err != nil {
		return err
	}
	defer os.Remove(w.own("capture"))
	if err := os.Link(w.own("index"), w.own("capture")); err != nil {
		return err
	}
	changed, others := w.trackedFiles(c.diff.Changed)
	removed, _ := w.trackedFiles(c.diff.Removed)
	if changed, removed, err = w.captureSubmodules(c, changed, removed); err != nil {
		return err
	}
	if len(removed) > 0 {
		options.Scratch = ""
		if err := index.Records(removed).Do("update-index", "-z", "--force-remove", "--stdin"); err != nil {
			return err
		}
	}
	if len(c.diff.Added)+len(others) > 0 || slices.ContainsFunc(w.state.Submodules, func(s string) bool { return slices.Contains(removed, s) }) {
		added, err := w.untracked(c, index, options.Scratch, func(name string) bool {
			f, known := w.files.Find(name)
			return w.inDependencies(name) || known && f.Tag != tracked && (f.Tag == included || !others[name])
		})
		if err != nil {
			return err
		}
		changed = append(changed, added...)
	}
	if forced {
		staged, err := w.git().List("diff-index", "-z", "--cached", "--name-only", "--diff-filter=A", string(w.state.Tree))
		if err != nil {
			return err
		}
		changed = append(changed, slices.DeleteFunc(staged, func(name string) bool { return w.isCopy(name) })...)
	}
	if len(changed)+len(removed) == 0 {
		return nil
	}
	if err := c.write(index, changed); err != nil {
		return err
	}
	if slices.ContainsFunc(c.diff.Changed, func(f inventory.File) bool { return !f.Resized() }) {
		c.Tree, err = w.undoConversions(index, w.state.Tree, c.Tree)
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
	added, err := w.untracked(c, index, "", func(name string) bool { return slices.Contains(secrets, name) || w.keeps(name) })
	if err == nil {
		err = c.write(index, added)
	}
	if err == nil && w.checkout != w.Git.Own() {
		c.Tree, err = w.undoConversions(index, options.Since, c.Tree)
	}
	return c.Content, err
}

func (w *Worktree) scratchIndex() (git.Command, error) {
	err := cmp.Or(os.RemoveAll(w.own("capture")), os.RemoveAll(w.own("capture.lock")))
	return w.git().Index(w.own("capture")).With("core.safecrlf=false", "core.bigFileThreshold=16m"), err
}

// manyFiles is where one flush for all new objects becomes cheaper than one for each.
const manyFiles = 20

func (c *capture) write(index git.Command, paths []string) error {
	c.paths = paths
	if len(paths) > manyFiles {
		index = index.With("core.fsyncMethod=batch")
	}
	if len(paths) > 0 {
		if err := index.Records(paths).Do("update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
			return err
		}
	}
	tree, err := index.Run("write-tree")
	c.Tree = git.Tree(tree)
	return err
}

// untracked lists the new files that are not ignored, and that skip does not refuse.
func (w *Worktree) untracked(c *capture, index git.Command, scratch string, skip func(string) bool) ([]string, error) {
	names, err := index.List("ls-files", "-z", "--others", "--exclude-standard")
	return slices.DeleteFunc(names, func(name string) bool {
		name, nested := strings.CutSuffix(name, "/")
		if scratch != "" && strings.HasPrefix(name, scratch) || name == w.Git.Prefix+".specdojo/doc-index.json" || skip(name) {
			return true
		}
		if nested {
			c.strand(name, "is a git repository of its own; remove its .git to make its files part of the change")
		}
		return nested
	}), err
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
	if err := w.git().With("core.safecrlf=false").Do("add", "-u"); err != nil {
		return "", err
	}
	tree, err := w.git().Run("write-tree")
	if err != nil {
		return "", err
	}
	return w.undoConversions(w.git(), w.state.Tree, git.Tree(tree))
}
