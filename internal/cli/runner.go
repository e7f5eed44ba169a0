package cli

import (
	"dojo/internal/config"
	"dojo/internal/progress"
	"dojo/internal/run"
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
