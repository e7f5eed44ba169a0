package git

import (
	"os"
	"path"
	"path/filepath"
	"sync"
)

// Edit returns the tree with some files changed, without a worktree. The files that match inputs, whose last part may
// be a glob, are checked out into a new folder under scratch; change works there and returns what it wrote. Both ways
// the files pass through the user's filters.
func (r *Repo) Edit(tree Tree, scratch string, inputs []string, change func(dir string) ([]string, error)) (Tree, error) {
	temp, err := os.MkdirTemp(scratch, "edit-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(temp)
	dir := filepath.Join(temp, "files")
	if err := os.Mkdir(dir, 0o777); err != nil {
		return "", err
	}
	git := r.At(dir).Plain().Index(filepath.Join(temp, "index")).Env("GIT_DIR="+r.GitDir, "GIT_WORK_TREE="+dir)
	if err := git.Do("read-tree", string(tree)); err != nil {
		return "", err
	}
	existing, err := r.Glob(tree, inputs...)
	if err == nil && len(existing) > 0 {
		err = git.Records(existing).Do("checkout-index", "-z", "--stdin")
	}
	if err != nil {
		return "", err
	}
	written, err := change(dir)
	if err != nil {
		return "", err
	}
	if err := git.With("core.safecrlf=false").Records(written).Do("update-index", "-z", "--add", "--remove", "--stdin"); err != nil {
		return "", err
	}
	var clearing sync.WaitGroup
	defer clearing.Wait()
	clearing.Go(func() { _ = os.RemoveAll(dir) })
	id, err := r.Git().Plain().Index(filepath.Join(temp, "index")).Run("write-tree")
	return Tree(id), err
}

// Plain switches off the settings that make an index partial, split or trusting, for an index that is dojo's own.
func (c Command) Plain() Command {
	return c.With("core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "core.fsmonitor=false",
		"core.untrackedCache=false", "core.ignoreStat=false", "core.trustctime=true", "core.checkStat=default", "submodule.recurse=false")
}

// Glob lists the files of a tree that match the patterns, of which only the last part may be a glob.
func (r *Repo) Glob(tree Tree, patterns ...string) ([]string, error) {
	var found []string
	for _, pattern := range patterns {
		dir, last := path.Split(pattern)
		folder, err := r.Lookup(tree, dir)
		if err != nil {
			return nil, err
		}
		entries, err := r.Entries(folder.Tree())
		if err != nil {
			return nil, err
		}
		if entries[last].IsFile() {
			found = append(found, pattern)
			continue
		}
		for name, entry := range entries {
			if matched, _ := path.Match(last, name); matched && entry.IsFile() {
				found = append(found, dir+name)
			}
		}
	}
	return found, nil
}
