package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"dojo/internal/git"
)

// undoConversions takes out of the index, which holds tree, the changes to files whose bytes are still those of since.
// git finds such a file changed whenever it reads it, if it was committed before its line-end or LFS attributes were.
func (w *Worktree) undoConversions(index git.Command, since, tree git.Tree) (git.Tree, error) {
	deltas, err := w.Git.Diff(since, tree)
	if err != nil || changesAttributes(deltas) {
		return tree, err
	}
	var records []string
	for _, d := range deltas {
		if d.Old.IsFile() && d.Old.Mode == d.New.Mode && w.holdsBlob(d.Path, d.Old.ID) {
			records = append(records, d.Old.IndexInfo(d.Path, d.Old.ID))
		}
	}
	if len(records) == 0 {
		return tree, nil
	}
	if err := index.Records(records).Do("update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	id, err := index.Run("write-tree")
	return git.Tree(id), err
}

func changesAttributes(deltas []git.Delta) bool {
	return slices.ContainsFunc(deltas, func(d git.Delta) bool { return path.Base(d.Path) == ".gitattributes" })
}

// holdsBlob reports whether the file's bytes, unconverted, are the blob's.
func (w *Worktree) holdsBlob(name string, blob git.Blob) bool {
	file, err := os.Open(w.path(name))
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	sum := sha256.New()
	if len(blob) == 2*sha1.Size {
		sum = sha1.New()
	}
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.Copy(sum, file)
	return err == nil && fmt.Sprintf("%x", sum.Sum(nil)) == string(blob)
}
