package land

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/git"
)

// obstacles lists the untracked and ignored files that stand where the change adds one.
func obstacles(root string, deltas []git.Delta) []string {
	// The change's own deletions make room. Some file systems also find them under another case.
	removed := map[string][]string{}
	for _, d := range deltas {
		if d.New.Mode == "" {
			removed[strings.ToLower(d.Path)] = append(removed[strings.ToLower(d.Path)], d.Path)
		}
	}
	var found []string
	for _, d := range deltas {
		if d.New.Mode == "" || d.Old.Mode != "" && (d.Old.Mode != git.Submodule || d.New.Mode == git.Submodule) {
			continue
		}
		for _, name := range occupants(root, d) {
			if !slices.ContainsFunc(removed[strings.ToLower(name)], func(gone string) bool { return sameFile(root, name, gone) }) {
				found = append(found, name)
			}
		}
	}
	return found
}

// occupants lists what is at a new path: a file where one of its folders should be, the file itself, or the files of a
// folder of that name.
func occupants(root string, d git.Delta) []string {
	var names []string
	for dir := path.Dir(d.Path); dir != "."; dir = path.Dir(dir) {
		if info, err := os.Lstat(filepath.Join(root, dir)); err == nil && !info.IsDir() {
			names = []string{dir}
		}
	}
	if names != nil {
		return names
	}
	_ = filepath.WalkDir(filepath.Join(root, d.Path), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && d.New.Mode == git.Submodule {
			return fs.SkipAll
		}
		if err == nil && !entry.IsDir() {
			names = append(names, strings.TrimPrefix(name, root+"/"))
		}
		return nil
	})
	return names
}

func sameFile(root, a, b string) bool {
	first, _ := os.Lstat(filepath.Join(root, a))
	second, _ := os.Lstat(filepath.Join(root, b))
	return os.SameFile(first, second)
}
