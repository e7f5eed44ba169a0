// Package git drives the git program. It parses only plumbing output, so no user setting changes what it reads.
package git

import "strings"

// Commit is a commit's full object id.
type Commit string

// Tree is a tree's full object id.
type Tree string

// Blob is a file's full object id.
type Blob string

// Branch is a short branch name, such as main.
type Branch string

// Ref is a full ref name, such as refs/heads/main.
type Ref string

// Ref returns the branch's full name.
func (b Branch) Ref() Ref { return "refs/heads/" + Ref(b) }

// Short abbreviates the id for people.
func (c Commit) Short() string { return string(c[:min(len(c), 9)]) }

// Valid reports whether git takes the name for a branch, by the rules of git-check-ref-format(1).
func (b Branch) Valid() bool {
	name := string(b)
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] == '.' || strings.HasSuffix(part, ".lock") {
			return false
		}
	}
	return name != "@" && name != "HEAD" && name[0] != '-' && !strings.HasSuffix(name, ".") &&
		!strings.Contains(name, "..") && !strings.Contains(name, "@{") &&
		!strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r == 0x7f || strings.ContainsRune(`~^:?*[\`, r) })
}
