package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/land"
	"dojo/internal/register"
	"dojo/internal/task"
)

// land builds every final commit and then moves the branches. The landing locks are held, and the candidates checked.
// It returns land.ErrMoved, with nothing landed, if a candidate is out of date.
func (a *attempt) land(ctx context.Context) error {
	a.show(task.Land)
	for _, l := range a.lanes {
		if tip, err := l.tip(); err != nil || tip != l.next.Tip {
			return errors.Join(err, land.ErrMoved)
		}
	}
	a.noteUnchecked()
	intents, buildErr := a.build(ctx)
	if buildErr != nil && !errors.Is(buildErr, task.ErrClosed) {
		return buildErr
	}
	moves := a.moves(intents)
	if err := errors.Join(land.Preflight(ctx, moves, a.noticeText), buildErr); err != nil {
		return err
	}
	if err := errors.Join(a.writeIntent(intents), ctx.Err()); err != nil {
		return errors.Join(err, a.settleIntents())
	}
	if slices.ContainsFunc(a.lanes, func(l *lane) bool { return l.git.HasHook("reference-transaction", "post-merge") }) {
		a.touch()
	}
	var made []land.Move
	err := a.commit(ctx, moves, "land", func(m land.Move) error {
		made = append(made, m)
		a.emit(task.Event{Task: a.run.Task.ID, Kind: task.Entered, Repo: m.Repo, Stage: task.Done, Text: m.New.Short() + " on " + string(m.Branch)})
		if a.lane(m.Repo).landed(); m.Repo == config.ProjectRepo {
			a.concludeLanding()
		}
		return a.save()
	})
	for _, m := range made {
		if err := land.PostMerge(detached(ctx), m, a.run.Mark); err != nil {
			a.notice(m.Repo, "%v", err)
			a.log(a.failureOf(&repoError{m.Repo, err}))
		}
	}
	if len(made) > 0 {
		a.forgetLanded()
	}
	return errors.Join(err, a.settleIntents())
}

// commit moves the branches. No `dojo register` command may meanwhile write back an item as it was before.
func (a *attempt) commit(ctx context.Context, moves []land.Move, what string, landed func(land.Move) error) error {
	if a.run.Task.Origin == task.Register {
		held, err := register.LockIn(ctx, a.projectRepo().Common)
		if err != nil {
			return err
		}
		defer held.Release()
	}
	return land.Commit(moves, "dojo: "+what+" "+a.run.Task.Ref(), landed)
}

// forgetLanded drops the candidates of the lanes that have landed, so that their worktrees stay as they are.
func (a *attempt) forgetLanded() {
	for _, l := range a.lanes {
		if l.Status == journal.Merged {
			l.next.Tip = ""
		}
	}
}

// build makes the final commits, and returns each lane's move. A lane that has nothing to land has nil.
func (a *attempt) build(ctx context.Context) ([]*journal.Move, error) {
	merges := func(l *lane) bool {
		return l.Name == config.ProjectRepo || l.Strategy == config.Merge && l.next.Changes()
	}
	if err := a.holdOnGitState(); err != nil {
		return nil, err
	}
	if err := a.postCommit(ctx); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(a.lanes, func(l *lane) bool { return merges(l) && land.HasMergeHooks(l.git) }) {
		if err := a.stage(ctx, onTip); err != nil {
			return nil, err
		}
	}
	intents, now, projectMessage := make([]*journal.Move, len(a.lanes)), time.Now(), ""
	err := a.each(func(l *lane) error {
		if !merges(l) && !l.next.Changes() {
			return nil
		}
		move := &journal.Move{Branch: l.Target, Old: l.next.Tip, New: l.next.Commit, Work: l.next.Commit, At: now}
		intents[slices.Index(a.lanes, l)] = move
		if l.Strategy == config.BranchOnly {
			if move.Branch = l.Extends; l.keepsBranch() {
				move.Branch = l.Branch
			}
		}
		if !merges(l) {
			return nil
		}
		// The project's hooks see the agent's change alone: records never stop good work.
		message, err := land.VetMerge(ctx, l.git, l.worktree.Checkout(), l.next.Head(), a.mergeMessage(l), a.run.Mark)
		if l.Name == config.ProjectRepo {
			projectMessage = message
		} else if err == nil {
			move.New, err = l.git.Commit(l.next.Tree, message, l.next.Tip, l.next.Commit)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	project := len(a.lanes) - 1
	if intents[project].New, err = a.projectMerge(intents, projectMessage); err != nil {
		intents[project] = nil
		return intents, &repoError{config.ProjectRepo, err}
	}
	return intents, nil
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

// projectMerge adds the records, as they will be true once the products have landed, and makes the project's merge.
func (a *attempt) projectMerge(intents []*journal.Move, message string) (git.Commit, error) {
	future := *a.run
	future.Repos, future.Status = slices.Clone(a.run.Repos), journal.Landed
	for i, intent := range intents[:len(intents)-1] {
		if intent != nil {
			future.Repos[i].Intent, future.Repos[i].Moves = intent, slices.Clip(future.Repos[i].Moves)
			(&lane{Repo: &future.Repos[i]}).landed()
		}
	}
	ending, what := task.Landed, "review"
	if a.undoing() {
		ending, what = task.Undone, "undo"
	} else if a.run.Task.Origin != task.Register {
		what = "record the run"
	}
	l := a.projectLane()
	tree, err := a.withRecords(l.next.Tree, &future, ending)
	if err != nil {
		return "", err
	}
	side, err := l.git.Commit(tree, a.withTrailers(a.recordMessage(what)), l.next.Head())
	if err != nil {
		return "", err
	}
	return l.git.Commit(tree, message, l.next.Tip, side)
}

// moves lists the branches that move, and those that the checks saw and that must not move meanwhile.
func (a *attempt) moves(intents []*journal.Move) []land.Move {
	var moves []land.Move
	for i, l := range a.lanes {
		switch intent := intents[i]; {
		case intent != nil && !l.keepsBranch():
			moves = append(moves, land.Move{Repo: l.Name, Git: l.git, Branch: intent.Branch, Old: intent.Old, New: intent.New})
		case len(a.run.Verdicts) > 0 && l.Follows == l.Target.Ref():
			moves = append(moves, land.Move{Repo: l.Name, Git: l.git, Branch: l.Target, Old: l.next.Tip, New: l.next.Tip})
		}
	}
	return moves
}

// writeIntent announces the moves. From here on the runner writes nothing to the worktrees, so whatever a resume finds
// there beyond the snapshots is a person's.
func (a *attempt) writeIntent(intents []*journal.Move) error {
	if a.taken || slices.ContainsFunc(a.lanes, func(l *lane) bool { return l.keepsBranch() && l.next.Changes() }) {
		if err := a.settleAtCandidates(); err != nil {
			return err
		}
	}
	for i, l := range a.lanes {
		l.Intent = intents[i]
	}
	a.run.Holder = journal.Person
	return a.save()
}

// settleAtCandidates leaves every worktree clean at a candidate, which becomes the lane's change. The one that was
// checked will do, since it is the same change, and is there already; a branch that is kept needs the latest.
func (a *attempt) settleAtCandidates() error {
	err := a.arrange(func(l *lane) (git.Commit, git.Tree, error) {
		if l.keepsBranch() || l.shown.Tip == "" || l.shown.Snapshot != l.Snapshot || l.shown.Changes() != l.next.Changes() {
			return atCandidate(l)
		}
		return l.shown.Head(), l.shown.Tree, nil
	})
	if err != nil {
		return err
	}
	return a.keepingApproval(func(l *lane) error {
		l.Base, l.Snapshot = l.shown.Tip, l.shown.Commit
		l.next.Snapshot, l.shown.Snapshot = l.Snapshot, l.Snapshot
		return nil
	})
}
