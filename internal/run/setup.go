package run

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/task"
	"dojo/internal/workspace"
)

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
