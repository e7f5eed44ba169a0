package config

import "strings"

// Template is a branch name or commit message with variables in braces.
type Template string

// Variables are the values of a Template. Branch and Target exist only for messages.
type Variables struct {
	Project, ID, Topic, Type, Scope, Title, Branch, Target string
}

// Expand fills the template in. Values are not expanded again, and an empty scope takes its parentheses along.
func (t Template) Expand(v Variables) string {
	text := string(t)
	if v.Scope == "" {
		text = strings.ReplaceAll(text, "({scope})", "")
	}
	return strings.NewReplacer("{project}", v.Project, "{id}", v.ID, "{topic}", v.Topic, "{type}", v.Type,
		"{scope}", v.Scope, "{title}", v.Title, "{branch}", v.Branch, "{target}", v.Target).Replace(text)
}

// The templates of a product that declares none.
const (
	DefaultBranch  Template = "exec/{project}-{id}"
	DefaultSubject Template = "exec(register {id}): {title}"
)
