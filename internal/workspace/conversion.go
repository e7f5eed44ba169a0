package workspace

import (
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"dojo/internal/git"
)

// undoConversions takes out of the tree the changes to files whose bytes are still those of since. git finds such a
// file changed whenever it reads it, if it was committed before its line-end or LFS attributes were.
func (w *Worktree) undoConversions(since, tree git.Tree) (git.Tree, error) {
	back, err := w.Git.Diff(tree, since)
	if err != nil || changesAttributes(back) {
		return tree, err
	}
	return w.Git.Graft(tree, slices.DeleteFunc(back, func(d git.Delta) bool {
		return !d.New.IsFile() || d.Old.Mode != d.New.Mode || !w.holdsBlob(d.Path, d.New.ID)
	}))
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
	sum := blob.Hasher()
	fmt.Fprintf(sum, "blob %d\x00", info.Size())
	_, err = io.Copy(sum, file)
	return err == nil && fmt.Sprintf("%x", sum.Sum(nil)) == string(blob)
}
