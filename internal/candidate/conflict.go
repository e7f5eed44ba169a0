package candidate

import (
	"bytes"
	"errors"

	"dojo/internal/git"
)

// textLimit is the size up to which a file is searched for markers. git merges nothing larger as text.
const textLimit = 1 << 30

// Unresolved sorts out the paths that have been in conflict, given the worktree's content and the paths that its index
// still has as unmerged. marked have conflict markers and can never land. untouched have none, as after a binary or
// modify/delete conflict, but nobody has edited or staged them. All others lose their stages: they are resolved.
func Unresolved(repo *git.Repo, conflicts []git.Conflict, base, content git.Tree, unmerged map[string]bool) (marked, untouched []string, err error) {
	for i, conflict := range conflicts {
		now, count, err := markers(repo, content, conflict.Path)
		if err != nil {
			return nil, nil, err
		}
		_, allowed, err := markers(repo, base, conflict.Path)
		switch {
		case err != nil:
			return nil, nil, err
		case count > allowed:
			marked = append(marked, conflict.Path)
		case len(conflict.Stages) > 0 && now == conflict.Left && unmerged[conflict.Path]:
			untouched = append(untouched, conflict.Path)
		default:
			conflicts[i].Stages = nil
		}
	}
	return marked, untouched, nil
}

// markers counts the lines that open or close a conflict. A file may have had some all along, as git's manual does.
func markers(repo *git.Repo, tree git.Tree, path string) (git.Blob, int, error) {
	entry, err := repo.Lookup(tree, path)
	if err != nil || !entry.IsFile() {
		return entry.ID, 0, err
	}
	content, err := repo.Read(entry.ID, textLimit)
	if errors.Is(err, git.ErrTooLarge) {
		err = nil
	}
	count := 0
	for line := range bytes.Lines(content) {
		if bytes.HasPrefix(line, []byte("<<<<<<<")) || bytes.HasPrefix(line, []byte(">>>>>>>")) {
			count++
		}
	}
	return entry.ID, count, err
}
