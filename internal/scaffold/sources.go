package scaffold

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"dojo/internal/git"
	"dojo/internal/textfile"
)

// sources are the committed files of a repository's target branch, which are all that a worktree will have.
// The methods take paths from the folder that the value stands for.
type sources struct {
	git    git.Command
	commit string
	// files is sorted, and has paths from the repository's declared folder.
	files  []string
	folder string
}

func readSources(dir, branch string) sources {
	s := sources{git: git.In(dir), commit: "refs/heads/" + branch}
	if branch != "" {
		s.files, _ = s.git.List("ls-tree", "-r", "-z", "--name-only", s.commit) // an unborn branch has none
	}
	s.files = slices.DeleteFunc(s.files, func(file string) bool {
		return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), isForeign)
	})
	slices.Sort(s.files)
	return s
}

// isForeign reports whether a folder holds something other than the product: samples, test data or others' code.
func isForeign(folder string) bool {
	return strings.Contains(folder, "fixtures") || slices.Contains([]string{
		"node_modules", "vendor", "third_party", "testdata", "example", "examples", "samples", "templates",
	}, folder)
}

func (s sources) in(folder string) sources {
	s.folder = folder
	return s
}

// has reports whether there is a file with one of the names.
func (s sources) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(s.files, path.Join(s.folder, name))
		return found
	})
}

// hasAbove is has for the folder and those above it, where a workspace keeps its lock file.
func (s sources) hasAbove(names ...string) bool {
	return s.has(names...) || path.Clean(s.folder) != "." && s.in(path.Dir(s.folder)).hasAbove(names...)
}

// text joins the contents of those files that exist.
func (s sources) text(names ...string) string {
	var all []byte
	for _, name := range names {
		if !s.has(name) {
			continue
		}
		// ls-tree lists from the current folder, but a blob's name starts at the top unless it starts with "./".
		var blob bytes.Buffer
		if name = path.Join(s.folder, name); s.git.Stream(&blob, "cat-file", "blob", s.commit+":./"+name) != nil {
			_ = s.git.Stream(&blob, "cat-file", "blob", s.commit+":"+name) // a bare repository has no current folder
		}
		text, _ := textfile.ReadFrom(name, &blob)
		all = append(all, text...)
	}
	return string(all)
}

// find returns the first file at or below the folder whose name matches one of the patterns, or "".
func (s sources) find(patterns ...string) string {
	for _, file := range s.files {
		rest, below := strings.CutPrefix(file, s.folder+"/")
		if (below || s.folder == "") && slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, path.Base(file))
			return matches
		}) {
			return rest
		}
	}
	return ""
}

// folders lists the top and the folders down to two levels below it, where an application may live, outer ones first.
func (s sources) folders() []string {
	folders := []string{""}
	for _, file := range s.files {
		if folder := path.Dir(file); folder != "." && strings.Count(folder, "/") < 2 && folder[0] != '.' {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
