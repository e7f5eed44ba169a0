package trace

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/register"
	"dojo/internal/task"
)

// identify returns the ids of the tasks that the text stands for. There is at least one.
func (t tracer) identify(typed string) ([]string, error) {
	left, right, qualified := strings.Cut(typed, ":")
	switch c := t.clone(config.RepoName(left)); {
	case typed == "" || qualified && right == "":
		return nil, task.BadInput("give an item such as PJR-7K2M, or a commit such as %s:HEAD", t.clones[0].Name)
	case !qualified && isCommitID(typed):
		return t.identifyAnywhere(typed)
	case !qualified:
		return []string{canonical(typed)}, nil
	case c != nil:
		return t.identifyCommit(c, right)
	case left == t.project.ID:
		return []string{canonical(right)}, nil
	}
	var names []string
	for _, c := range t.clones {
		names = append(names, string(c.Name))
	}
	return nil, task.BadInput("%q is not a repository of %s; use one of %s", left, t.project.ID, strings.Join(names, ", "))
}

// canonical spells an item's id as commits have it. Other tasks' ids have one spelling only.
func canonical(id string) string {
	if item, err := register.ParseID(id); err == nil {
		return item
	}
	return id
}

// isCommitID leaves four digits to items, whose prefix may be left out.
func isCommitID(text string) bool {
	return len(text) > 4 && strings.Trim(strings.ToLower(text), "0123456789abcdef") == ""
}

func (t tracer) identifyAnywhere(commit string) ([]string, error) {
	having := slices.DeleteFunc(slices.Clone(t.clones), func(c *clone) bool { return c.resolve(commit) == "" })
	switch len(having) {
	case 0:
		if ids := t.recordedBy(commit); len(ids) > 0 {
			return ids, nil
		}
		return []string{commit}, nil
	case 1:
		return t.identifyCommit(having[0], commit)
	}
	return nil, task.BadInput("%s and %s both have a commit %s; write %[1]s:%[3]s or %[2]s:%[3]s", having[0].Name, having[1].Name, commit)
}

func (t tracer) identifyCommit(c *clone, revision string) ([]string, error) {
	if c.asked = c.resolve(revision); c.asked == "" {
		if ids := t.recordedBy(revision); len(ids) > 0 {
			return ids, nil
		}
		if c.git == nil {
			return nil, task.BadInput("%s: there is no clone at %s, and no result names %s; clone it there", c.Name, c.Path, revision)
		}
		return nil, task.BadInput("%s has no commit %q, or more than one; fetch it, or give more of its id", c.Name, revision)
	}
	ours, others, err := c.ownersOf(c.asked)
	if err == nil && len(ours) == 0 {
		ours = t.recordedBy(string(c.asked))
	}
	switch {
	case err != nil || len(ours) > 0:
		return ours, err
	case len(others) > 0:
		return nil, fmt.Errorf("%s:%s belongs to %s, not to %s; trace it in that project", c.Name, c.asked.Short(), others[0], t.project.ID)
	}
	return nil, fmt.Errorf("%s:%s belongs to no item: it has no Refs trailer, and no result names it", c.Name, c.asked.Short())
}

// ownersOf is owners, but follows a commit of `git revert` to the one that it reverts.
func (c *clone) ownersOf(commit git.Commit) (ours, others []string, err error) {
	for len(ours)+len(others) == 0 && commit != "" {
		e, err := c.read(commit)
		if errors.Is(err, git.ErrMissing) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		ours, others = c.owners(e)
		commit = e.reverted()
	}
	return ours, others, nil
}
