package workspace

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"dojo/internal/git"
)

// newFiles lists the files that the tree is to gain. others are the changed files that are not tracked.
func (w *Worktree) newFiles(c *capture, scratch string, removed []string, others map[string]bool) ([]string, error) {
	within := slices.Collect(maps.Keys(others))
	for _, f := range c.diff.Added {
		within = append(within, f.Path)
	}
	for _, submodule := range w.state.Submodules {
		if slices.Contains(removed, submodule) {
			within = append(within, submodule)
		}
	}
	if len(within) == 0 {
		return nil, nil
	}
	if len(within) > fewPaths {
		within = nil
	}
	index, err := w.scratchIndex()
	defer os.Remove(w.own("capture"))
	if err = cmp.Or(err, os.Link(w.own("index"), w.own("capture"))); err == nil && len(removed) > 0 {
		scratch, err = "", index.Records(removed).Do("update-index", "-z", "--force-remove", "--stdin")
	}
	if err != nil {
		return nil, err
	}
	return w.untracked(c, index, within, func(name string) bool {
		f, known := w.files.Find(name)
		return scratch != "" && strings.HasPrefix(name, scratch) || w.inDependencies(name) ||
			known && f.Tag != tracked && (f.Tag == included || !others[name])
	})
}

// untracked lists the new files that are not ignored, and that skip does not refuse. Given paths, it looks only there.
func (w *Worktree) untracked(c *capture, index git.Command, within []string, skip func(string) bool) ([]string, error) {
	names, err := index.Env("GIT_LITERAL_PATHSPECS=1").List(append([]string{"ls-files", "-z", "--others", "--exclude-standard", "--"}, within...)...)
	return slices.DeleteFunc(names, func(name string) bool {
		name, nested := strings.CutSuffix(name, "/")
		if name == w.Git.Prefix+".specdojo/doc-index.json" || skip(name) {
			return true
		}
		if nested {
			c.strand(name, "is a git repository of its own; remove its .git to make its files part of the change")
		}
		return nested
	}), err
}

func (w *Worktree) scratchIndex() (git.Command, error) {
	err := cmp.Or(os.RemoveAll(w.own("capture")), os.RemoveAll(w.own("capture.lock")))
	return w.git().Index(w.own("capture")).ForStoring(), err
}
