package config

import (
	"fmt"
	"slices"
	"strings"

	"dojo/internal/config/shape"
	"dojo/internal/git"
)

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

func (t Template) checkBranch() error {
	if err := t.checkVariables(); err != nil {
		return err
	}
	if !strings.Contains(string(t), "{id}") && !strings.Contains(string(t), "{topic}") {
		return fmt.Errorf("%q would give every item the same branch; add {id} or {topic}", t)
	}
	if !git.Branch(t.Expand(Variables{Project: "a", ID: "a", Topic: "a", Type: "a", Scope: "a", Title: "a"})).Valid() {
		return fmt.Errorf("%q does not give a valid branch name; see `git help check-ref-format`", t)
	}
	return nil
}

func (t Template) checkSubject() error {
	if strings.ContainsAny(strings.TrimSpace(string(t)), "\r\n") {
		return fmt.Errorf("%q has several lines; a subject has one", t)
	}
	return t.checkMessage()
}

func (t Template) checkMessage() error {
	if strings.TrimSpace(string(t)) == "" {
		return fmt.Errorf("%q is blank; remove the key to get the default", t)
	}
	return t.checkVariables("{branch}", "{target}")
}

// checkVariables refuses unknown variables and stray braces.
func (t Template) checkVariables(more ...string) error {
	known := append([]string{"{project}", "{id}", "{topic}", "{type}", "{scope}", "{title}"}, more...)
	for rest := string(t); strings.ContainsAny(rest, "{}"); {
		start, end := strings.IndexByte(rest, '{'), strings.IndexByte(rest, '}')
		if start < 0 || end < start {
			return fmt.Errorf("%q has a stray brace; braces only enclose variables, such as {id}", t)
		}
		if variable := rest[start : end+1]; !slices.Contains(known, variable) {
			return fmt.Errorf("unknown variable %q; %s", variable, shape.Suggest(variable, known))
		}
		rest = rest[end+1:]
	}
	return nil
}
