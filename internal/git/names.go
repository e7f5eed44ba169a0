// Package git drives the git program. It parses only plumbing output, so no user setting changes what it reads.
package git

// Commit, Tree and Blob are full object ids.
type (
	Commit string
	Tree   string
	Blob   string
)

// Branch is a short branch name, such as main.
type Branch string

// Ref is a full ref name, such as refs/heads/main.
type Ref string

// Ref returns the branch's full name.
func (b Branch) Ref() Ref { return "refs/heads/" + Ref(b) }

// Short abbreviates the id for people.
func (c Commit) Short() string { return string(c[:min(len(c), 9)]) }
