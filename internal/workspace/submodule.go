package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/git"
	"dojo/internal/inventory"
)

// fillSubmodules clones each empty submodule from the user's copy of it, and reports whether it cloned any.
// `git submodule update` would use the network and write to the configuration that the user's checkout shares.
func (w *Worktree) fillSubmodules() (bool, error) {
	w.state.Submodules = nil
	if !exists(w.path(".gitmodules")) {
		return false, nil
	}
	links, err := gitlinks(w.git().Index(w.own("index")))
	cloned := false
	for name, commit := range links {
		w.state.Submodules = append(w.state.Submodules, name)
		if err == nil && !exists(w.path(name+"/.git")) {
			cloned, err = true, w.clone(name, commit)
		}
	}
	return cloned, err
}

func (w *Worktree) clone(name string, commit git.Commit) error {
	source, target := filepath.Join(w.Git.Root, name), w.path(name)
	if !w.userHas(name, commit) {
		w.Notice("submodule " + name + " is left empty; run `git submodule update --init --recursive` in " + w.Git.Root)
		return nil
	}
	if err := w.Git.At(w.Root).Do("clone", "-q", "--shared", "--no-checkout", "--template=", source, target); err != nil {
		return err
	}
	if err := w.Git.At(target).Do("checkout", "-q", "--detach", string(commit)); err != nil {
		return err
	}
	links, err := gitlinks(w.Git.At(target))
	for inner, commit := range links {
		if err == nil {
			err = w.clone(name+"/"+inner, commit)
		}
	}
	return err
}

func (w *Worktree) userHas(submodule string, commit git.Commit) bool {
	source := filepath.Join(w.Git.Root, submodule)
	return exists(filepath.Join(source, ".git")) && w.Git.At(source).Do("cat-file", "-e", string(commit)+"^{commit}") == nil
}

func gitlinks(index git.Command) (map[string]git.Commit, error) {
	records, err := index.List("ls-files", "-z", "--stage")
	links := map[string]git.Commit{}
	for _, record := range records {
		if rest, ok := strings.CutPrefix(record, string(git.Submodule)+" "); ok {
			id, _, _ := strings.Cut(rest, " ")
			_, name, _ := strings.Cut(rest, "\t")
			links[name] = git.Commit(id)
		}
	}
	return links, err
}

// submoduleOf returns the submodule that a path is or lies in, or "".
func (w *Worktree) submoduleOf(name string) string {
	for _, submodule := range w.state.Submodules {
		if name == submodule || strings.HasPrefix(name, submodule+"/") {
			return submodule
		}
	}
	return ""
}

// dropSubmodules removes the submodules that the paths reach into; nil stands for all paths.
func (w *Worktree) dropSubmodules(touched []string) error {
	var errs []error
	for _, submodule := range w.state.Submodules {
		if touched == nil || slices.ContainsFunc(touched, func(name string) bool { return w.submoduleOf(name) == submodule }) {
			errs = append(errs, removeTree(w.path(submodule)))
		}
	}
	return errors.Join(errs...)
}

// captureSubmodules replaces the paths inside submodules with the submodules themselves. What only the worktree's
// clone has, be it an edit or a commit, is stranded.
func (w *Worktree) captureSubmodules(c *capture, changed, removed []string) (_, _ []string, err error) {
	inside := func(name string) bool { return w.submoduleOf(name) != "" }
	changed, removed = slices.DeleteFunc(changed, inside), slices.DeleteFunc(removed, inside)
	touched := slices.Concat(c.diff.Added, c.diff.Changed, c.diff.Removed)
	for _, submodule := range w.state.Submodules {
		dir := w.path(submodule)
		switch {
		case !slices.ContainsFunc(touched, func(f inventory.File) bool { return w.submoduleOf(f.Path) == submodule }):
		case !isFolder(dir):
			removed = append(removed, submodule)
		case !exists(filepath.Join(dir, ".git")):
			if entries, _ := os.ReadDir(dir); len(entries) > 0 {
				c.strand(submodule, "is a submodule; files put there cannot land")
			}
		default:
			changed = append(changed, submodule)
			if err := w.inspectSubmodule(c, submodule); err != nil {
				return nil, nil, err
			}
		}
	}
	return changed, removed, nil
}

func (w *Worktree) inspectSubmodule(c *capture, submodule string) error {
	inner := w.Git.At(w.path(submodule)).Plain()
	edits, err := inner.Run("status", "--porcelain", "-z", "--untracked-files=normal")
	if err != nil {
		return err
	}
	head, err := inner.Run("rev-parse", "HEAD")
	switch {
	case edits != "":
		c.strand(submodule, "is a submodule with edits, which cannot land from here; declare it as a repository of its own")
	case err == nil && !w.userHas(submodule, git.Commit(head)):
		c.strand(submodule, "points at a commit that only the worktree has; fetch it into your own copy of the submodule")
	}
	return err
}
