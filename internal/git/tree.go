package git

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Mode is a tree entry's mode as git stores it. The empty Mode means that there is no entry.
type Mode string

// The modes that need special care.
const (
	Folder    Mode = "40000"
	Symlink   Mode = "120000"
	Submodule Mode = "160000"
)

// Entry is what a tree holds under a name.
type Entry struct {
	Mode Mode
	ID   Blob
}

// IsFile reports whether the entry is a regular file.
func (e Entry) IsFile() bool { return strings.HasPrefix(string(e.Mode), "100") }

// Delta is a path that differs between two trees. It is never a folder.
type Delta struct {
	Path     string
	Old, New Entry
}

// Status is the letter that git shows for the change.
func (d Delta) Status() string {
	switch {
	case d.Old.Mode == "":
		return "A"
	case d.New.Mode == "":
		return "D"
	case d.Old.Mode[:2] != d.New.Mode[:2]:
		return "T"
	}
	return "M"
}

func byPath(a, b Delta) int { return strings.Compare(a.Path, b.Path) }

// Paths lists the paths of deltas.
func Paths(deltas []Delta) []string {
	paths := make([]string, len(deltas))
	for i, d := range deltas {
		paths[i] = d.Path
	}
	return paths
}

// Entries returns one level of a tree by name, for reading only. The empty Tree has none.
func (r *Repo) Entries(tree Tree) (map[string]Entry, error) {
	if entries := r.cache.tree(tree); tree == "" || entries != nil {
		return entries, nil
	}
	data, err := r.object(string(tree))
	entries := map[string]Entry{}
	for width := len(tree) / 2; err == nil && len(data) > 0; {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < width {
			return nil, fmt.Errorf("tree %s is damaged", tree)
		}
		entries[name] = Entry{Mode(strings.TrimPrefix(mode, "0")), Blob(hex.EncodeToString(rest[:width]))}
		data = rest[width:]
	}
	if err == nil {
		r.cache.keep(len(entries)+1, func() { r.cache.entries[tree] = entries })
	}
	return entries, err
}

// Lookup returns the entry at a slash path, or the zero Entry. The paths "" and "." are the tree itself.
func (r *Repo) Lookup(tree Tree, path string) (Entry, error) {
	entry := Entry{Folder, Blob(tree)}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			continue
		}
		entries, err := r.Entries(entry.Tree())
		if err != nil {
			return Entry{}, err
		}
		entry = entries[name]
	}
	return entry, nil
}

// Folder is Entries for the folder at a slash path. One that the tree lacks has none.
func (r *Repo) Folder(tree Tree, path string) (map[string]Entry, error) {
	folder, err := r.Lookup(tree, path)
	if err != nil {
		return nil, err
	}
	return r.Entries(folder.Tree())
}

// Tree returns the entry's tree, or the empty Tree if it is not a folder.
func (e Entry) Tree() Tree {
	if e.Mode != Folder {
		return ""
	}
	return Tree(e.ID)
}

func (e Entry) leaf() Entry {
	if e.Mode == Folder {
		return Entry{}
	}
	return e
}

// Diff lists what differs between two trees, without rename detection. It reads only the folders that differ.
func (r *Repo) Diff(from, to Tree) ([]Delta, error) { return r.diff(nil, "", from, to) }

// Changes is Diff for commits.
func (r *Repo) Changes(from, to Commit) ([]Delta, error) {
	if from == to {
		return nil, nil
	}
	a, err := r.TreeOf(from)
	if err != nil {
		return nil, err
	}
	b, err := r.TreeOf(to)
	if err != nil {
		return nil, err
	}
	return r.Diff(a, b)
}

func (r *Repo) diff(deltas []Delta, prefix string, from, to Tree) ([]Delta, error) {
	if from == to {
		return deltas, nil
	}
	before, err := r.Entries(from)
	if err != nil {
		return nil, err
	}
	after, err := r.Entries(to)
	if err != nil {
		return nil, err
	}
	var names []string
	for name, entry := range before {
		if after[name] != entry {
			names = append(names, name)
		}
	}
	for name := range after {
		if before[name].Mode == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		a, b := before[name], after[name]
		if a.leaf() != b.leaf() {
			deltas = append(deltas, Delta{prefix + name, a.leaf(), b.leaf()})
		}
		if deltas, err = r.diff(deltas, prefix+name+"/", a.Tree(), b.Tree()); err != nil {
			return nil, err
		}
	}
	return deltas, nil
}

// IndexInfo is the record that puts the entry at path with `update-index --index-info`, or removes the path if the
// entry is zero. sample is any object id of the repository, and gives the length of the null id.
func (e Entry) IndexInfo(path string, sample Blob) string {
	if e.Mode == "" {
		return "0 " + strings.Repeat("0", len(sample)) + "\t" + path
	}
	return string(e.Mode) + " " + string(e.ID) + "\t" + path
}

// Glob lists the files of a tree that match the patterns. A part of a pattern that is also a name means only that.
func (r *Repo) Glob(tree Tree, patterns ...string) ([]string, error) {
	entries, err := r.Entries(tree)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, pattern := range patterns {
		first, rest, deeper := strings.Cut(pattern, "/")
		matches := entries
		if entry, named := entries[first]; named {
			matches = map[string]Entry{first: entry}
		}
		for name, entry := range matches {
			if matched, _ := path.Match(first, name); !matched && name != first {
				continue
			}
			if deeper {
				below, err := r.Glob(entry.Tree(), rest)
				if err != nil {
					return nil, err
				}
				for _, file := range below {
					found = append(found, name+"/"+file)
				}
			} else if entry.IsFile() {
				found = append(found, name)
			}
		}
	}
	return found, nil
}
