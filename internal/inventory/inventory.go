// Package inventory remembers every file of a folder, and finds exactly which ones have been touched since.
//
// It goes by ctime, which no program can set, so it also sees what git does not: ignored files, permissions, empty
// folders, and edits hidden behind index flags or a restored mtime.
package inventory

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Tag is the caller's word on where a file came from.
type Tag uint8

// Inventory is the state of a folder at some moment. The zero value is that of an empty folder.
type Inventory struct {
	// folders holds each folder's entries, sorted by name, under its slash path. The top is "".
	folders map[string][]entry
	// newest is the latest ctime on record.
	newest int64
}

type entry struct {
	name string
	tag  Tag
	stamp
}

type stamp struct {
	mode        uint32
	size, ctime int64
	inode       uint64
}

func (s stamp) isFolder() bool { return s.mode&unix.S_IFMT == unix.S_IFDIR }

// File is one entry of an inventory, or of a Difference.
type File struct {
	Path         string
	Tag          Tag
	Folder, Link bool
	// Perm and Size are as on record.
	Perm uint32
	Size int64
	now  stamp
}

// Resized reports whether a changed file has another size than on record.
func (f File) Resized() bool { return f.now.size != f.Size }

func (e entry) file(dir string) File {
	return File{
		Path: join(dir, e.name), Tag: e.tag, Folder: e.isFolder(), Link: e.mode&unix.S_IFMT == unix.S_IFLNK, Perm: e.mode & 0o7777, Size: e.size,
	}
}

// Difference says how a folder departs from its inventory. Each list is sorted by path.
type Difference struct {
	// Added has only the top of a new folder, with the tag of the folder that it is in.
	Added []File
	// Changed has a folder only if its permissions changed. Removed has everything below a removed folder too.
	Changed, Removed []File
}

// Empty reports whether nothing was touched.
func (d Difference) Empty() bool { return len(d.Added)+len(d.Changed)+len(d.Removed) == 0 }

// Same reports whether nothing was touched between two comparisons. It cannot know that where a folder was added.
func (d Difference) Same(other Difference) bool {
	return !slices.ContainsFunc(d.Added, func(f File) bool { return f.Folder }) &&
		slices.Equal(d.Added, other.Added) && slices.Equal(d.Changed, other.Changed) && slices.Equal(d.Removed, other.Removed)
}

// Find returns the entry at a slash path.
func (inv *Inventory) Find(name string) (File, bool) {
	dir, e := inv.entry(name)
	if e == nil {
		return File{}, false
	}
	return e.file(dir), true
}

// Retag gives the entry at a slash path, if there is one, another tag.
func (inv *Inventory) Retag(name string, tag Tag) {
	if _, e := inv.entry(name); e != nil {
		e.tag = tag
	}
}

func (inv *Inventory) entry(name string) (string, *entry) {
	dir, base := path.Split(name)
	dir = strings.TrimSuffix(dir, "/")
	entries := inv.folders[dir]
	if i, found := slices.BinarySearchFunc(entries, base, func(e entry, name string) int { return strings.Compare(e.name, name) }); found {
		return dir, &entries[i]
	}
	return dir, nil
}

// Visit calls visit for the entries below dir, in order, and enters a folder only if it returns true.
func (inv *Inventory) Visit(dir string, visit func(File) bool) {
	for _, e := range inv.folders[dir] {
		if f := e.file(dir); visit(f) && f.Folder {
			inv.Visit(f.Path, visit)
		}
	}
}

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}
