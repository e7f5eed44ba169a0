package cli

import (
	"context"
	"errors"
	"fmt"

	"dojo/internal/config"
	"dojo/internal/task"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitBusy        = 75
	exitInterrupted = 130
)

// exitCode ends a command that has already said what went wrong.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

// exit is the one place where errors become exit codes.
func (a *app) exit(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}
	code, reported := errors.AsType[exitCode](err)
	if ctx.Err() != nil {
		if !reported {
			fmt.Fprintln(a.stderr, "dojo: interrupted")
		}
		return exitInterrupted
	}
	if reported {
		return int(code)
	}
	fmt.Fprintf(a.stderr, "dojo: %v\n", err)
	if _, ok := errors.AsType[*task.InputError](err); ok {
		return exitUsage
	}
	return exitFailed
}

// load reads the settings of the project that the current folder belongs to.
func (a *app) load() (*config.Project, error) { return a.loadWith(config.Options{}) }

func (a *app) loadWith(options config.Options) (*config.Project, error) {
	options.Project = a.project
	project, err := config.Load(options)
	if err != nil {
		return nil, &task.InputError{Err: err}
	}
	return project, nil
}
