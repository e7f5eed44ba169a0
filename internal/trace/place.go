package trace

import (
	"cmp"
	"slices"
	"strings"

	"dojo/internal/git"
)

// target is an integration branch, here or on a remote.
type target struct {
	name string
	tip  git.Commit
}

// targets prefers the branches that the results name: the user's checkout may be on the item's own branch by now.
func (c *clone) targets() []target {
	var names []string
	for _, row := range c.rows {
		names = append(names, row.Target)
	}
	found := c.existing(append(names, c.IntegrationBranch))
	if len(found) > 0 {
		return found
	}
	current, _ := c.git.CurrentBranch(c.git.Own()) // without one, HEAD stands in
	if found = c.existing([]string{string(current)}); len(found) > 0 {
		return found
	}
	return []target{{"HEAD", c.resolve("HEAD")}}
}

// existing returns each branch and its upstream, where a merged pull request arrives first.
func (c *clone) existing(branches []string) (found []target) {
	for _, branch := range branches {
		setting := func(key string) string { return c.git.Config.Get("branch." + branch + "." + key) }
		upstream := cmp.Or(setting("remote"), "origin") + "/" + cmp.Or(strings.TrimPrefix(setting("merge"), "refs/heads/"), branch)
		for _, t := range []target{{branch, c.resolve("refs/heads/" + branch)}, {upstream, c.resolve("refs/remotes/" + upstream)}} {
			if t.tip != "" && !slices.Contains(found, t) {
				found = append(found, t)
			}
		}
	}
	return found
}

// place gives each commit its state and its branches.
func (c *clone) place() error {
	targets := c.targets()
	for _, t := range targets {
		if err := c.markLanded(t); err != nil {
			return err
		}
	}
	for i := range c.commits {
		if commit := &c.commits[i]; commit.State == "" {
			if err := c.placeAside(commit, targets); err != nil {
				return err
			}
		}
	}
	return nil
}

// markLanded asks about all commits at once, which walks the target only as far back as they are.
func (c *clone) markLanded(t target) error {
	var ids []string
	for _, commit := range c.commits {
		if commit.State == "" {
			ids = append(ids, string(commit.ID))
		}
	}
	if len(ids) == 0 || t.tip == "" {
		return nil
	}
	beyond, err := c.git.Git().Input(strings.Join(ids, "\n")+"\n^"+string(t.tip)+"\n").Run("rev-list", "--stdin")
	if err != nil {
		return err
	}
	for i, commit := range c.commits {
		if commit.State == "" && !strings.Contains(beyond, string(commit.ID)) {
			c.commits[i].State, c.commits[i].Branches = Landed, []string{t.name}
		}
	}
	return nil
}

// placeAside places a commit that no target has.
func (c *clone) placeAside(commit *Commit, targets []target) error {
	for _, t := range targets {
		// A later commit of the same branch may have changed the same lines, and been squashed along with this one.
		for _, later := range slices.Backward(c.commits) {
			if later.State == Landed || later.Kind != Work || t.tip == "" {
				continue
			}
			squashed, err := c.git.Contains(later.ID, commit.ID)
			if err == nil && squashed {
				squashed, err = c.git.HasContentOf(t.tip, later.ID)
			}
			if err != nil || squashed {
				commit.State, commit.Branches = Squashed, []string{t.name}
				return err
			}
		}
	}
	out, err := c.git.Git().Run("for-each-ref", "--format=%(if)%(symref)%(then)%(else)%(refname:lstrip=2)%(end)",
		"--contains", string(commit.ID), "refs/heads", "refs/remotes")
	if commit.State, commit.Branches = OnBranch, strings.Fields(out); len(commit.Branches) == 0 {
		commit.State = Unreferenced
	}
	return err
}

// markUndone goes from the newest commit back, so that a revert which was itself reverted has no effect.
// entries is parallel to c.commits.
func (c *clone) markUndone(entries []entry) error {
	for i, revert := range slices.Backward(entries) {
		if c.commits[i].Kind != Revert || c.commits[i].State != Landed {
			continue
		}
		from, to := git.Commit(""), revert.reverted()
		if revert.undoes() && len(revert.parents) > 0 {
			to = revert.parents[0]
		} else if at := slices.IndexFunc(entries, func(e entry) bool { return e.id == to }); at >= 0 && len(entries[at].parents) > 0 {
			from = entries[at].parents[0]
		} else {
			continue
		}
		for j := range i {
			earlier := &c.commits[j]
			if earlier.State != Landed || earlier.Kind == Records || from == "" && earlier.Kind == Revert {
				continue
			}
			if undone, err := c.between(from, to, earlier.ID); err != nil {
				return err
			} else if undone {
				earlier.State = Undone
			}
		}
	}
	return nil
}

// between reports whether the commit is in from..to. An empty from is the start of history.
func (c *clone) between(from, to, commit git.Commit) (bool, error) {
	inside, err := c.git.Contains(to, commit)
	if err != nil || !inside || from == "" {
		return inside, err
	}
	before, err := c.git.Contains(from, commit)
	return !before, err
}
