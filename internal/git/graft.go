package git

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
)

// Graft returns the tree with each delta's New entry at its path. It writes only the folders on the way to those paths,
// where `git write-tree` would need an index of every file. No hook, filter or signature has a say in a tree.
func (r *Repo) Graft(tree Tree, deltas []Delta) (Tree, error) {
	if len(deltas) == 0 {
		return tree, nil
	}
	slices.SortFunc(deltas, byPath)
	g := grafter{repo: r, objects: newObjectWriter(r, Blob(tree))}
	grafted, err := g.graft(tree, "", deltas)
	return grafted, cmp.Or(err, g.objects.wait())
}

type grafter struct {
	repo    *Repo
	objects *objectWriter
}

// graft rewrites the folder at prefix, in which all the deltas lie. Below the top, a folder that is left empty is "".
func (g grafter) graft(tree Tree, prefix string, deltas []Delta) (Tree, error) {
	before, err := g.repo.Entries(tree)
	if err != nil {
		return "", err
	}
	after := map[string]Entry{}
	maps.Copy(after, before)
	for len(deltas) > 0 {
		name, _, inFolder := strings.Cut(deltas[0].Path[len(prefix):], "/")
		entry, n := deltas[0].New, 1
		if inFolder {
			below := prefix + name + "/"
			for n < len(deltas) && strings.HasPrefix(deltas[n].Path, below) {
				n++
			}
			folder, err := g.graft(after[name].Tree(), below, deltas[:n])
			if err != nil {
				return "", err
			}
			entry = Entry{Folder, Blob(folder)}
		}
		// Removing a file spares a folder of that name, and the reverse.
		if entry.ID != "" {
			after[name] = entry
		} else if inFolder == (after[name].Mode == Folder) {
			delete(after, name)
		}
		deltas = deltas[n:]
	}
	switch {
	case maps.Equal(before, after):
		return tree, nil
	case len(after) == 0 && prefix != "":
		return "", nil
	}
	return Tree(g.objects.write("tree", encodeTree(after))), nil
}

// encodeTree orders the entries as git does, which is as if each folder's name ended in a slash.
func encodeTree(entries map[string]Entry) []byte {
	keys := make([]string, 0, len(entries))
	for name, entry := range entries {
		if entry.Mode == Folder {
			name += "/"
		}
		keys = append(keys, name)
	}
	slices.Sort(keys)
	var data bytes.Buffer
	for _, key := range keys {
		name := strings.TrimSuffix(key, "/")
		id, _ := hex.DecodeString(string(entries[name].ID)) // every id is from git
		data.WriteString(string(entries[name].Mode) + " " + name + "\x00")
		data.Write(id)
	}
	return data.Bytes()
}
