package run

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/land"
	"dojo/internal/lock"
	"dojo/internal/task"
	"dojo/internal/workspace"
)

// Leftover is something that runs have left on the machine, and what Prune made of it.
type Leftover struct {
	// Kind is task, pool, branch or ref.
	Kind string          `json:"kind"`
	Repo config.RepoName `json:"repo,omitempty"`
	Name string          `json:"name"`
	// Bytes is the size of a folder.
	Bytes   int64  `json:"bytes,omitempty"`
	Deleted bool   `json:"deleted"`
	Why     string `json:"why"`
}

// Prune removes what finished runs have left, and with emptyPool the parked worktrees too. Unlanded work always stays.
func (r *Runner) Prune(ctx context.Context, emptyPool, dryRun bool) ([]Leftover, error) {
	runs, err := r.store.List()
	if err != nil {
		return nil, err // a run that cannot be read may be using anything
	}
	if err := r.settleUnless(ctx, dryRun); err != nil {
		return nil, err
	}
	found, err := r.pruneTasks(ctx, runs, dryRun)
	errs := []error{err}
	pool := workspace.OpenPool(r.base())
	for i, repo := range r.repos {
		name := r.project.Repos[i].Name
		for _, dir := range pool.Entries(repo) {
			entry := Leftover{Kind: "pool", Repo: name, Name: dir, Bytes: sizeOf(dir), Deleted: emptyPool, Why: "parked for the next item"}
			if emptyPool && !dryRun {
				if err := pool.Discard(repo, dir); errors.Is(err, workspace.ErrInUse) || errors.Is(err, fs.ErrNotExist) {
					entry.Deleted, entry.Why = false, "in use"
				} else {
					errs = append(errs, err)
				}
			}
			found = append(found, entry)
		}
		if !dryRun {
			errs = append(errs, pool.Sweep(repo))
		}
		refs, err := r.pruneRefs(ctx, i, runs, dryRun)
		found, errs = append(found, refs...), append(errs, err)
	}
	return found, errors.Join(errs...)
}

func (r *Runner) pruneTasks(ctx context.Context, runs []journal.Summary, dryRun bool) (found []Leftover, err error) {
	for _, run := range runs {
		if run.Stage == task.Done {
			continue
		}
		folder := filepath.Join(r.base(), task.Task{Project: r.project.ID, ID: run.Item}.Name())
		left := Leftover{Kind: "task", Name: folder, Bytes: sizeOf(folder), Deleted: run.Status.Finished(), Why: string(run.Status)}
		if left.Deleted && !dryRun {
			cleanErr := r.withRun(ctx, run.Item, Options{}, func(a *attempt) error {
				_, err := r.tidy(ctx, a.run)
				return err
			})
			if left.Deleted = cleanErr == nil; !errors.Is(cleanErr, lock.ErrBusy) {
				err = errors.Join(err, cleanErr)
			}
		}
		if _, statErr := os.Lstat(folder); statErr == nil || left.Bytes > 0 {
			found = append(found, left)
		}
	}
	return found, err
}

// pruneRefs deletes the work branches whose content is in the target, and lists the refs that keep unlanded work.
func (r *Runner) pruneRefs(ctx context.Context, i int, runs []journal.Summary, dryRun bool) ([]Leftover, error) {
	repo, settings := r.repos[i], r.project.Repos[i]
	stem := strings.TrimSuffix(task.Task{Project: r.project.ID, ID: "x"}.Name(), "x")
	patterns, open := []string{"refs/heads/exec/" + stem + "*", refSpace + stem + "*"}, []string{}
	for _, run := range runs {
		for _, state := range run.Repos {
			if state.Name == settings.Name && state.Status == journal.Kept && state.Branch != "" && run.Status.Finished() {
				patterns = append(patterns, string(state.Branch.Ref()))
			}
		}
		if !run.Status.Finished() {
			open = append(open, task.Task{Project: r.project.ID, ID: run.Item}.Name())
		}
	}
	out, err := repo.Git().Run(append([]string{"for-each-ref", "--format=%(refname)"}, patterns...)...)
	if err != nil {
		return nil, err
	}
	var found []Leftover
	for ref := range strings.FieldsSeq(out) {
		left := Leftover{Kind: "ref", Repo: settings.Name, Name: ref, Why: "work that did not land; `git update-ref -d` drops it"}
		branch, isBranch := strings.CutPrefix(ref, "refs/heads/")
		if slices.ContainsFunc(open, func(name string) bool { return strings.Contains(ref, "/"+name) }) {
			continue
		}
		if isBranch {
			left.Kind, left.Name = "branch", branch
			if left.Deleted, left.Why, err = r.pruneBranch(ctx, i, git.Branch(branch), dryRun); err != nil {
				return found, &repoError{settings.Name, err}
			}
		}
		found = append(found, left)
	}
	return found, nil
}

func (r *Runner) pruneBranch(ctx context.Context, i int, branch git.Branch, dryRun bool) (deleted bool, why string, err error) {
	repo := r.repos[i]
	locks, err := land.Lock(ctx, []*git.Repo{repo}, func(string) {})
	if err != nil {
		return false, "", err
	}
	defer locks.Release()
	holders, holdersErr := repo.Holders(branch)
	commit, err := repo.Resolve(branch.Ref())
	if err = errors.Join(holdersErr, err); err != nil || len(holders) > 0 {
		return false, "checked out", err
	}
	target := r.targetOf(i, nil)
	for _, name := range []git.Ref{target.Ref(), git.Ref(target) + "@{upstream}"} {
		tip, err := repo.Resolve(name)
		if err != nil || target == "" || target == branch {
			continue
		}
		if deleted, err = repo.HasContentOf(tip, commit); err != nil {
			return false, "", err
		}
		if deleted && dryRun {
			return true, "merged", nil
		}
		if deleted {
			return true, "merged", repo.SetRefs(repo.Own(), "dojo: prune", git.Update{Ref: branch.Ref(), Old: commit})
		}
	}
	return false, "not merged", nil
}

func sizeOf(dir string) (bytes int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return bytes
}
