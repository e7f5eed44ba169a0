package config

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// SplitRef reads a value of `targets` or `paths`. It is qualified, and its path is cleaned as by CleanPath, only where
// it has the form <repo>:<path> with a declared product in front. Anything else is a document id or a project path:
// it comes back as it is, with ProjectRepo.
func (p *Project) SplitRef(value string) (repo RepoName, path string, qualified bool, err error) {
	// The full-width colon is what a Japanese input method types.
	end := strings.IndexAny(value, ":：")
	if end < 0 {
		return ProjectRepo, value, false, nil
	}
	repo = RepoName(strings.TrimSpace(width.Fold.String(value[:end])))
	if _, declared := p.Repo(repo); !declared || repo == ProjectRepo {
		return ProjectRepo, value, false, nil
	}
	rest, ok := strings.CutPrefix(value[end:], ":")
	if !ok {
		rest = strings.TrimPrefix(rest, "：")
	}
	if path, err = CleanPath(strings.TrimSpace(rest)); err != nil {
		return repo, "", true, fmt.Errorf("%q: %w", value, err)
	}
	return repo, path, true, nil
}

// CleanPath returns the shortest form of a slash path that names something inside a repository.
// It refuses one that is empty, absolute, leaves the repository or enters .git.
func CleanPath(value string) (string, error) {
	if err := checkSpelling(value); err != nil {
		return "", err
	}
	clean := path.Clean(value)
	switch {
	case strings.TrimSpace(value) == "" || clean == ".":
		return "", errors.New("the path is empty; name a file or folder inside the repository")
	case path.IsAbs(clean) || strings.HasPrefix(clean, "~/") || len(clean) > 2 && clean[1:3] == ":/":
		return "", fmt.Errorf("the path %q is absolute; write it relative to the repository", value)
	case !filepath.IsLocal(clean):
		return "", fmt.Errorf("the path %q leaves the repository; write it without going up", value)
	}
	for part := range strings.SplitSeq(clean, "/") {
		// Case does not matter on the usual file system of macOS.
		if strings.EqualFold(part, ".git") {
			return "", fmt.Errorf("the path %q is inside .git; name a file of the working tree", value)
		}
	}
	return clean, nil
}

func checkSpelling(value string) error {
	if strings.ContainsFunc(value, unicode.IsControl) {
		return fmt.Errorf("the path %q has a control character; remove it", value)
	}
	if strings.ContainsAny(value, `\／`) {
		return fmt.Errorf("the path %q has a backslash or a full-width slash; separate folders with /", value)
	}
	return nil
}

// Resolve resolves the links in an absolute path, as far as it exists.
func Resolve(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(Resolve(parent), filepath.Base(name))
	}
	return name
}

// from returns where a path leads when it is followed from a folder.
func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// below returns a path relative to a folder, and whether it is that folder or inside it.
func below(dir, name string) (string, bool) {
	relative, err := filepath.Rel(dir, name)
	return relative, err == nil && filepath.IsLocal(relative)
}
