package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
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

// setUp runs setup wherever it is due: in the products, then in the project, whose build may use them.
func (a *attempt) setUp(ctx context.Context) error {
	var sources strings.Builder
	for _, l := range a.lanes {
		sources.WriteString(string(l.worktree.Tree()))
	}
	log := &lazyFile{path: filepath.Join(a.store.Dir(a.run), "setup.log")}
	defer log.Close()
	reports := make(map[config.RepoName]*workspace.SetupReport, len(a.lanes))
	for _, l := range a.lanes {
		reports[l.Name] = &workspace.SetupReport{}
	}
	setUp := func(l *lane) (err error) {
		*reports[l.Name], err = l.worktree.Setup(ctx, workspace.SetupOptions{
			Env: a.environment(), Mark: a.run.Mark, Log: log, Sources: sources.String(),
			Running: func(command string) { a.activity(l.Name, command) },
		})
		return err
	}
	err := eachOf(a.lanes[:len(a.lanes)-1], setUp)
	if err == nil {
		err = eachOf(a.lanes[len(a.lanes)-1:], setUp)
	}
	ran := a.describeSetup(reports)
	if err != nil || len(ran) == 0 {
		return err
	}
	return a.each(func(l *lane) error {
		if len(ran) == 1 && ran[0] == l.Name {
			return nil
		}
		return l.worktree.Settle()
	})
}

// describeSetup tells the user once what setup skipped, and each time what it ran. It returns where anything ran.
func (a *attempt) describeSetup(reports map[config.RepoName]*workspace.SetupReport) (ran []config.RepoName) {
	var lines []string
	names := map[string][]string{}
	for _, l := range a.lanes {
		report := reports[l.Name]
		if report.Ran {
			ran = append(ran, l.Name)
		}
		if line := strings.Join(report.Done, "; "); line != "" && (report.Ran || len(a.run.Turns) == 0) {
			if names[line] == nil {
				lines = append(lines, line)
			}
			names[line] = append(names[line], string(l.Name))
		}
	}
	for _, line := range lines {
		a.notice("", "setup in %s: %s", strings.Join(names[line], ", "), line)
	}
	return ran
}

// environment is what the agent, setup and the checks learn about the task's worktrees.
func (a *attempt) environment() []string {
	root := a.projectLane().worktree.Dir()
	env := []string{
		"SPECDOJO_SCHEDULE_PATH=" + filepath.Join(root, a.project.Paths.Schedule),
		"SPECDOJO_EXECUTION_PATH=" + filepath.Join(root, a.project.Paths.Execution),
	}
	if len(a.lanes) == 1 {
		return env
	}
	var names []string
	for _, l := range a.lanes {
		env = append(env, l.Name.Variable()+"="+l.worktree.Dir())
	}
	for _, settings := range a.project.Products() {
		names = append(names, string(settings.Name))
	}
	return append(env, "SPECDOJO_REPO_NAMES="+strings.Join(names, ","))
}

// readyForWork leaves the worktrees as an agent, or a person, should find them.
func (a *attempt) readyForWork(ctx context.Context) error {
	if err := a.makeScratch(); err != nil || a.inPlace() {
		return err
	}
	// Setup would run whatever a held change has put in a manifest, and cannot succeed on conflict markers.
	fit := len(a.run.Violations) == 0 && !a.hasConflicts()
	if !fit && !a.taken {
		return a.each(func(l *lane) error {
			if l.head = (head{l.Branch, l.Base}); a.headHeld(l) {
				return nil
			}
			return l.worktree.SetHead(l.Base)
		})
	}
	if err := a.rewind(); err != nil {
		return err
	}
	if fit {
		err := a.setUp(ctx)
		if failure := a.failureOf(err); err != nil && (failure.Cause != task.SetupFailed || len(a.run.Turns) == 0) {
			return err
		} else if err != nil {
			a.notice(failure.Repo, "%s; the agent may be able to mend that", failure.Summary)
		}
	}
	return a.release(journal.Person)
}

// makeScratch tries twice, since a task that is cleaning up removes the shared folder above it if that is empty.
func (a *attempt) makeScratch() error {
	if os.MkdirAll(a.agentScratch(), 0o700) == nil {
		return nil
	}
	return os.MkdirAll(a.agentScratch(), 0o700)
}

func (a *attempt) agentScratch() string { return filepath.Join(a.scratch(), "agent") }
