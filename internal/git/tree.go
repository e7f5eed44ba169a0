package git

import (
	"path"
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

// Lookup returns the entry at a slash path, or the zero Entry. The paths "" and "." are the tree itself.
func (r *Repo) Lookup(tree Tree, path string) (Entry, error) {
	entry := Entry{Folder, Blob(tree)}
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			continue
		}
		listing, err := r.List(entry.Tree())
		if err != nil {
			return Entry{}, err
		}
		entry = listing.Get(name)
	}
	return entry, nil
}

// Folder is List for the folder at a slash path. One that the tree lacks has none.
func (r *Repo) Folder(tree Tree, path string) (Listing, error) {
	folder, err := r.Lookup(tree, path)
	if err != nil {
		return nil, err
	}
	return r.List(folder.Tree())
}

// Tree returns the entry's tree, or the empty Tree if it is not a folder.
func (e Entry) Tree() Tree {
	if e.Mode != Folder {
		return ""
	}
	return Tree(e.ID)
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
	listing, err := r.List(tree)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, pattern := range patterns {
		first, rest, deeper := strings.Cut(pattern, "/")
		for _, name := range listing.match(first) {
			entry := listing.Get(name)
			if !deeper {
				if entry.IsFile() {
					found = append(found, name)
				}
				continue
			}
			below, err := r.Glob(entry.Tree(), rest)
			if err != nil {
				return nil, err
			}
			for _, file := range below {
				found = append(found, name+"/"+file)
			}
		}
	}
	return found, nil
}

func (l Listing) match(pattern string) (names []string) {
	if l.Get(pattern).Mode != "" {
		return []string{pattern}
	}
	for name := range l.Names {
		if matched, _ := path.Match(pattern, name); matched {
			names = append(names, name)
		}
	}
	return names
}
