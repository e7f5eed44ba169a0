package run

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/register"
)

// records knows which of the project repository's files are the runner's, for every project in it.
type records struct{ project *config.Project }

func (r records) all() []config.Paths {
	return append(slices.Collect(maps.Values(r.project.Siblings)), r.project.Paths)
}

func (r records) IsRecord(path string) bool {
	return slices.ContainsFunc(r.all(), func(paths config.Paths) bool {
		return strings.HasPrefix(path, paths.Execution+"/") || paths.Register != "" && strings.HasPrefix(path, register.EventsDir(paths)+"/")
	})
}

func (r records) IsItem(path string) bool {
	return slices.ContainsFunc(r.all(), func(paths config.Paths) bool { return register.IsItemFile(paths, path) })
}

func (records) StatusFields(item []byte) (string, error) { return register.StatusFields(item) }

// explain reports whether records are all that differs between two trees. In doubt, they are not.
func (r records) explain(repo *git.Repo, from, to git.Tree) bool {
	const itemLimit = 16 << 20
	deltas, err := repo.Diff(from, to)
	return err == nil && !slices.ContainsFunc(deltas, func(d git.Delta) bool {
		path := repo.Relative(d.Path)
		if r.IsRecord(path) {
			return false
		}
		if !r.IsItem(path) || !d.Old.IsFile() || d.Old.Mode != d.New.Mode {
			return true
		}
		before, beforeErr := repo.Read(d.Old.ID, itemLimit)
		after, afterErr := repo.Read(d.New.ID, itemLimit)
		return beforeErr != nil || afterErr != nil || !bytes.Equal(register.WithoutStatus(before), register.WithoutStatus(after))
	})
}
