package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"dojo/internal/config"
	"dojo/internal/progress"
	"dojo/internal/run"
	"dojo/internal/task"
)

// withRunner opens the project's repositories for work, and shows its progress on standard error until it returns.
func (a *app) withRunner(p *config.Project, work func(*run.Runner) error) error {
	runner, err := run.Open(p)
	if err != nil {
		return err
	}
	defer runner.Close()
	display := progress.New(a.stderr)
	defer display.Close()
	runner.Events, runner.Terminal = display.Event, display.Pause
	return work(runner)
}

// withProject is withRunner for the current project.
func (a *app) withProject(work func(*run.Runner) error) error {
	p, err := a.load()
	if err != nil {
		return err
	}
	return a.withRunner(p, work)
}

// confirm asks a question that --yes would have answered.
func (a *app) confirm(ctx context.Context, question string) error {
	fmt.Fprintf(a.stderr, "%s [y/N] ", question)
	if a.answers == nil {
		a.answers = bufio.NewScanner(a.stdin)
	}
	answered := make(chan bool, 1)
	go func() { answered <- a.answers.Scan() }()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case ok := <-answered:
		if !ok {
			fmt.Fprintln(a.stderr)
			return task.BadInput("nobody answered, so nothing was changed; pass --yes to go ahead without being asked")
		}
	}
	if answer := strings.ToLower(strings.TrimSpace(a.answers.Text())); answer != "y" && answer != "yes" {
		fmt.Fprintln(a.stderr, "Nothing was changed.")
		return exitCode(exitFailed)
	}
	return nil
}
