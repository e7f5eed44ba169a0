// Package candidate turns an agent's change into the one commit that may land on a target's current tip.
package candidate

import (
	"context"
	"errors"

	"dojo/internal/git"
	"dojo/internal/proc"
)

// Candidate is a change on top of a tip.
type Candidate struct {
	// Snapshot is the change that it was made from. It is empty if there is none.
	Snapshot git.Commit
	Tip      git.Commit
	TipTree  git.Tree
	// Replayed is the change on the tip, and Tree is that once the hooks have had their say.
	Replayed, Tree git.Tree
	Conflicts      []git.Conflict
	// Commit is the work commit. It stays empty if the tip has all of the change already.
	Commit git.Commit

	hooked  bool
	message string
}

// Changes reports whether there is anything to land.
func (c Candidate) Changes() bool { return c.Tree != c.TipTree }

// Head is the commit to check: the work commit, or else the tip.
func (c Candidate) Head() git.Commit {
	if c.Commit == "" {
		return c.Tip
	}
	return c.Commit
}

// Replay puts the change from base to snapshot on the tip. dir is the task's worktree. What can be, is taken from the
// previous candidate: a tip with the same tree needs neither a merge nor the hooks again.
func Replay(repo *git.Repo, dir string, base, snapshot, tip git.Commit, previous Candidate) (Candidate, error) {
	tipTree, err := repo.TreeOf(tip)
	if err != nil {
		return Candidate{}, err
	}
	c := Candidate{Snapshot: snapshot, Tip: tip, TipTree: tipTree, Replayed: tipTree}
	switch {
	case previous.Snapshot == snapshot && previous.TipTree == tipTree:
		if c = previous; c.Tip != tip {
			c.Tip, c.Commit = tip, ""
		}
		return c, nil
	case snapshot == "":
	case base == tip:
		c.Replayed, err = repo.TreeOf(snapshot)
	default:
		var merge git.Merge
		merge, err = repo.Replay(dir, base, snapshot, tip)
		c.Replayed, c.Conflicts = merge.Tree, merge.Conflicts
	}
	c.Tree = c.Replayed
	return c, err
}

// Worktree is where hooks run: on the tip, with the change staged.
type Worktree interface {
	Checkout() git.Checkout
	// Staged returns what a hook has made of the change.
	Staged() (git.Tree, error)
}

// NeedsWorktree reports whether Make will run hooks.
func (c Candidate) NeedsWorktree(repo *git.Repo) bool {
	return c.Changes() && !c.hooked && repo.HasHook(append(git.MessageHooks(), "pre-commit")...)
}

// Make writes the work commit, with the user's hooks and signing. A hook's refusal is a *git.HookError.
func (c *Candidate) Make(ctx context.Context, repo *git.Repo, worktree Worktree, message string, mark proc.Mark) (err error) {
	if c.NeedsWorktree(repo) {
		if err := c.runHooks(ctx, repo, worktree, message, mark); err != nil {
			return err
		}
	}
	if c.hooked {
		message = c.message
	}
	if c.Changes() && c.Commit == "" {
		c.Commit, err = repo.Commit(c.Tree, message, c.Tip)
	}
	return err
}

// formatterRounds is how often a pre-commit hook may refuse because it has just rewritten files, as many do.
const formatterRounds = 3

func (c *Candidate) runHooks(ctx context.Context, repo *git.Repo, worktree Worktree, message string, mark proc.Mark) error {
	checkout := worktree.Checkout()
	env, err := repo.CommitEnv(checkout)
	if err != nil {
		return err
	}
	hook := git.Hook{Name: "pre-commit", Dir: checkout.Root, Env: env, Mark: mark}
	tree := c.Tree
	for round := 1; repo.HasHook(hook.Name); round++ {
		refusal := repo.RunHook(ctx, hook)
		if _, refused := errors.AsType[*git.HookError](refusal); refusal != nil && !refused {
			return refusal
		}
		before := tree
		if tree, err = worktree.Staged(); err != nil {
			return err
		}
		if refusal == nil {
			break
		}
		if tree == before || round == formatterRounds {
			return refusal
		}
	}
	if c.message, err = repo.VetMessage(ctx, checkout, hook, message, ""); err != nil {
		return err
	}
	c.Tree, c.hooked = tree, true
	return nil
}
