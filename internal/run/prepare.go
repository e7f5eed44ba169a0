package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"dojo/internal/git"
	"dojo/internal/lock"
	"dojo/internal/task"
	"dojo/internal/workspace"
)

// prepare gives every repository a worktree, and brings the snapshots up to date with what the worktrees hold.
func (a *attempt) prepare(ctx context.Context) error {
	if err := a.reclaim(ctx); err != nil || a.run.Status.Finished() {
		return err
	}
	if a.begin(); a.inPlace() {
		return cmp.Or(a.prepareInPlace(), a.save())
	}
	if !a.undoing() {
		if err := a.checkpoint(ctx); err != nil {
			return err
		}
	}
	if err := a.pinBases(ctx); err != nil {
		return err
	}
	if err := a.makeWorktrees(); err != nil {
		return err
	}
	if a.until == task.Prepare {
		return a.readyForWork(ctx)
	}
	return nil
}

// pinBases starts each repository from where its target is now. The run is on disk before it makes any worktree.
func (a *attempt) pinBases(ctx context.Context) error {
	err := a.each(func(l *lane) (err error) {
		if l.Base != "" {
			return nil
		}
		if l.settings.Fetch && l.keepsBranch() {
			if err := l.followUpstream(ctx); err != nil {
				return err
			}
		}
		l.Base, err = l.tip()
		return err
	})
	return cmp.Or(err, a.save())
}

// followUpstream fetches the target's upstream, and builds on that instead of on the local branch.
func (l *lane) followUpstream(ctx context.Context) error {
	out, err := l.git.Git().Run("for-each-ref", "--format=%(upstream)%00%(upstream:remotename)%00%(upstream:remoteref)", string(l.Target.Ref()))
	if err != nil {
		return err
	}
	fields := strings.Split(out, "\x00")
	if len(fields) != 3 || !strings.HasPrefix(fields[0], "refs/remotes/") {
		l.spec.Notice(fmt.Sprintf("%s has no upstream to fetch; starting from the local branch", l.Target))
		return nil
	}
	held, err := lock.Wait(ctx, nil, filepath.Join(l.git.StateDir(), "fetch.lock"))
	if err != nil {
		return err
	}
	defer held.Release()
	if err := l.git.Fetch(ctx, fields[1], git.Ref(fields[2]), git.Ref(fields[0])); err != nil {
		failure := task.Fail(task.Network, l.Name, "fetch %s from %s: %v", l.Target, fields[1], err)
		failure.Fix = fmt.Sprintf("Make `git fetch` work without a prompt in %s, or set repos.%s.fetch to false in .specdojo/dojo.yaml.", l.git.Root, l.Name)
		return failure
	}
	l.Follows = git.Ref(fields[0])
	return nil
}

// makeWorktrees makes the missing ones, each holding its lane's change.
func (a *attempt) makeWorktrees() error {
	var missing []*lane
	for _, l := range a.lanes {
		if l.worktree == nil {
			missing = append(missing, l)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	// The worktrees that exist have been read. One that is half made must never be taken for someone's work.
	if err := a.take(); err != nil {
		return err
	}
	pool := workspace.OpenPool(missing[0].spec.Base)
	return eachOf(missing, func(l *lane) error {
		if err := l.freeBranch(); err != nil {
			return err
		}
		tree, err := l.content()
		if err != nil {
			return err
		}
		worktree, err := workspace.Create(l.spec, l.Base, tree, pool)
		if err == nil {
			l.worktree = worktree
		}
		return err
	})
}

// freeBranch makes sure that putting the work branch at the lane's base costs nobody anything.
func (l *lane) freeBranch() error {
	at, err := l.git.Resolve(l.Branch.Ref())
	if errors.Is(err, git.ErrMissing) {
		return nil
	}
	holders, holdersErr := l.git.Holders(l.Branch)
	if err := errors.Join(err, holdersErr); err != nil {
		return err
	}
	if len(holders) > 0 {
		return task.Fail(task.Blocked, l.Name, "the task's branch %s is checked out in %s; switch to another there", l.Branch, holders[0].Root)
	}
	if known, err := l.git.Contains(l.Base, at); known || at == l.Snapshot || err != nil {
		return err
	}
	return l.rescue(at, "commits on "+string(l.Branch)+" were")
}
