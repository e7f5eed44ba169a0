package run

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/land"
	"dojo/internal/task"
)

// build makes the final commits, and returns each lane's move. A lane that has nothing to land has nil.
func (a *attempt) build(ctx context.Context) ([]*journal.Move, error) {
	if err := a.holdOnGitState(); err != nil {
		return nil, err
	}
	if err := a.postCommit(ctx); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(a.lanes, func(l *lane) bool { return l.merges() && land.HasMergeHooks(l.git) }) {
		if err := a.stage(ctx, onTip); err != nil {
			return nil, err
		}
	}
	intents, now, project := make([]*journal.Move, len(a.lanes)), time.Now(), len(a.lanes)-1
	// The records name the products' commits, so they are written last; all else happens side by side.
	productsBuilt := sync.OnceValue(func() error {
		return eachOf(a.lanes[:project], func(l *lane) (err error) {
			intents[slices.Index(a.lanes, l)], err = a.buildProduct(ctx, l, now)
			return err
		})
	})
	go productsBuilt() //nolint:errcheck // its result is asked for below
	move, err := a.buildProject(ctx, now, func() ([]*journal.Move, error) { return intents[:project], productsBuilt() })
	if productsErr := productsBuilt(); productsErr != nil {
		return nil, productsErr
	}
	if intents[project] = move; err != nil {
		return intents, &repoError{config.ProjectRepo, err}
	}
	return intents, nil
}

func (l *lane) merges() bool {
	return l.Name == config.ProjectRepo || l.Strategy == config.Merge && l.next.Changes()
}

func (l *lane) newMove(now time.Time) *journal.Move {
	return &journal.Move{Branch: l.Target, Old: l.next.Tip, New: l.next.Commit, Work: l.next.Commit, At: now}
}

func (a *attempt) buildProduct(ctx context.Context, l *lane, now time.Time) (*journal.Move, error) {
	if !l.next.Changes() {
		return nil, nil
	}
	move := l.newMove(now)
	if l.Strategy == config.BranchOnly {
		move.Branch = cmp.Or(l.Extends, l.Branch)
	}
	if !l.merges() {
		return move, nil
	}
	message, err := land.VetMerge(ctx, l.git, l.worktree.Checkout(), l.next.Commit, a.mergeMessage(l), a.run.Mark)
	if err == nil {
		move.New, err = l.git.Commit(l.next.Tree, message, l.next.Tip, l.next.Commit)
	}
	return move, err
}

// buildProject adds the records, as they will be true once the products have landed, and makes the project's merge.
func (a *attempt) buildProject(ctx context.Context, now time.Time, products func() ([]*journal.Move, error)) (*journal.Move, error) {
	l := a.projectLane()
	// The hooks see the agent's change alone: records never stop good work.
	message, err := land.VetMerge(ctx, l.git, l.worktree.Checkout(), l.next.Head(), a.mergeMessage(l), a.run.Mark)
	if err != nil {
		return nil, err
	}
	ending, what := task.Landed, "review"
	if a.undoing() {
		ending, what = task.Undone, "undo"
	} else if a.run.Task.Origin != task.Register {
		what = "record the run"
	}
	tree, err := a.editProject(l.next.Tree, a.recordInputs(), func(root string) ([]string, error) {
		intents, err := products()
		if err != nil {
			return nil, err
		}
		return a.writeRecords(root, a.onceLanded(intents), ending)
	})
	if err != nil {
		return nil, err
	}
	side, err := l.git.Commit(tree, a.withTrailers(a.recordMessage(what)), l.next.Head())
	if err != nil {
		return nil, err
	}
	move := l.newMove(now)
	if move.New, err = l.git.Commit(tree, message, l.next.Tip, side); err != nil {
		return nil, err
	}
	return move, nil
}

// onceLanded returns a copy of the run in which the products' moves have been made.
func (a *attempt) onceLanded(intents []*journal.Move) *journal.Run {
	future := *a.run
	future.Repos, future.Status = slices.Clone(a.run.Repos), journal.Landed
	for i, intent := range intents {
		if intent != nil {
			future.Repos[i].Intent, future.Repos[i].Moves = intent, slices.Clip(future.Repos[i].Moves)
			(&lane{Repo: &future.Repos[i]}).landed()
		}
	}
	return &future
}

// postCommit tells the user's hook of the work commits, now that they are the ones that will land.
func (a *attempt) postCommit(ctx context.Context) error {
	hooked := slices.DeleteFunc(slices.Clone(a.lanes), func(l *lane) bool { return !l.next.Changes() || !l.git.HasHook("post-commit") })
	if len(hooked) == 0 {
		return nil
	}
	if err := a.stage(ctx, atCandidate); err != nil {
		return err
	}
	return eachOf(hooked, func(l *lane) error {
		err := l.git.RunHook(ctx, git.Hook{Name: "post-commit", Dir: l.worktree.Root, Mark: a.run.Mark})
		if _, refused := errors.AsType[*git.HookError](err); refused {
			return nil // as with git, it has no say
		}
		return err
	})
}
