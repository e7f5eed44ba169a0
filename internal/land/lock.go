// Package land moves branches in several repositories as nearly together as git allows. It knows refs, not items.
package land

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dojo/internal/git"
	"dojo/internal/lock"
)

// Locks are the landing locks of some repositories.
type Locks []*lock.File

// Lock takes the repositories' landing locks, and clears up after any dojo that died in one of them. The locks go by
// git common directory and are taken in one order, so projects that share a product take turns and cannot deadlock.
func Lock(ctx context.Context, repos []*git.Repo, notice func(string)) (Locks, error) {
	repos = slices.SortedFunc(slices.Values(repos), func(a, b *git.Repo) int { return strings.Compare(a.Common, b.Common) })
	var locks Locks
	for _, repo := range repos {
		waiting := func() { notice("waiting for another landing in " + repo.Root) }
		held, err := lock.Wait(ctx, waiting, filepath.Join(repo.StateDir(), "landing.lock"))
		if err != nil {
			locks.Release()
			return nil, fmt.Errorf("lock %s: %w", repo.Root, err)
		}
		locks = append(locks, held)
	}
	// One that cannot be cleared up is no reason to leave git's locks in the others.
	var errs []error
	for _, repo := range repos {
		if err := repo.Recover(ctx); err != nil {
			errs = append(errs, fmt.Errorf("clear up after an unfinished landing in %s: %w", repo.Root, err))
		}
	}
	if len(errs) > 0 {
		locks.Release()
		return nil, errors.Join(errs...)
	}
	return locks, nil
}

// Release gives the locks up. It may be called again.
func (l Locks) Release() {
	for _, held := range slices.Backward(l) {
		held.Release()
	}
}

// Recover clears up after any dojo that died in one of the repositories. It locks only those that need it.
func Recover(ctx context.Context, repos []*git.Repo, notice func(string)) error {
	locks, err := Lock(ctx, slices.DeleteFunc(slices.Clone(repos), func(r *git.Repo) bool { return !r.NeedsRecovery() }), notice)
	locks.Release()
	return err
}
