package land

import (
	"context"

	"dojo/internal/git"
	"dojo/internal/proc"
)

const mergeHook = "pre-merge-commit"

// HasMergeHooks reports whether VetMerge needs a worktree.
func HasMergeHooks(repo *git.Repo) bool {
	return repo.HasHook(append(git.MessageHooks(), mergeHook)...)
}

// VetMerge runs the hooks that `git merge` would for a merge of work, and returns the message that they leave. The
// worktree must be on the target's tip with the change staged. As with git, what the hooks do to files has no effect.
func VetMerge(ctx context.Context, repo *git.Repo, worktree git.Checkout, work git.Commit, message string, mark proc.Mark) (string, error) {
	if !HasMergeHooks(repo) {
		return message, nil
	}
	env, err := repo.CommitEnv(worktree)
	if err != nil {
		return "", err
	}
	hook := git.Hook{Name: mergeHook, Dir: worktree.Root, Env: env, Mark: mark}
	if err := repo.RunHook(ctx, hook); err != nil {
		return "", err
	}
	return repo.VetMessage(ctx, worktree, hook, message, work)
}
