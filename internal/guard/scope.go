package guard

import (
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/task"
)

// scope is where a task may write in one repository.
type scope struct {
	// named are the files and folders that the task names. With only set, it may write nowhere else.
	named []string
	only  bool
	// folders are the top-level folders that may get new files.
	folders   map[string]bool
	anyFolder bool
	prefix    string
}

func (r Rules) scope(base git.Tree) (scope, error) {
	s := scope{folders: map[string]bool{}, anyFolder: r.Repo.NewFolders, prefix: r.Git.Prefix}
	for _, target := range slices.Concat(r.Task.Targets, r.Task.Paths) {
		if target.Repo == r.Repo.Name && target.Path != "" {
			s.named = append(s.named, target.Path)
		}
	}
	s.only = r.Task.OnlyTargets && (r.Repo.Name == config.ProjectRepo || len(s.named) > 0)
	if r.Task.Mode == task.Review {
		s.named, s.only = nil, true
	}
	for _, prefix := range []string{"", r.Git.Prefix} {
		for _, usual := range []string{"docs", "src", "tests", "tools", "scripts", "packages"} {
			s.folders[prefix+usual] = true
		}
		listing, err := r.Git.Folder(base, prefix)
		if err != nil {
			return s, err
		}
		// A tracked file may become a folder of the same name.
		for name := range listing.Names {
			s.folders[prefix+name] = true
		}
	}
	return s, nil
}

func (s scope) names(name string) bool {
	return slices.ContainsFunc(s.named, func(target string) bool {
		return target == "." || name == target || strings.HasPrefix(name, target+"/")
	})
}

// refusal says why the change is out of scope, or returns "".
func (s scope) refusal(name string, d git.Delta) string {
	if s.names(name) {
		return ""
	}
	if s.only {
		return "is not one of the task's targets"
	}
	prefix := s.prefix
	if !strings.HasPrefix(d.Path, prefix) {
		prefix = ""
	}
	folder, _, inFolder := strings.Cut(d.Path[len(prefix):], "/")
	if d.Old.Mode != "" || !inFolder || s.anyFolder || s.folders[prefix+folder] {
		return ""
	}
	return "is in a new top-level folder that the task's targets do not name"
}

// Scratch returns the folder, from the repository's top, in which SpecDojo's agents keep throwaway files.
// It is "" where the repository or the task gives that folder a real use.
func (r Rules) Scratch(base git.Tree) (string, error) {
	s, err := r.scope(base)
	inUse := s.folders[s.prefix+"tmp"] || slices.ContainsFunc(slices.Concat(s.named, r.Repo.Allow), func(name string) bool {
		return name == "tmp" || strings.HasPrefix(name, "tmp/")
	})
	if err != nil || inUse {
		return "", err
	}
	return s.prefix + "tmp/", nil
}
