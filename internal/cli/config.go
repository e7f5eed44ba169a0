package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/config"
	"dojo/internal/progress"
	"dojo/internal/task"
)

func (a *app) configCommands() []*cobra.Command {
	var options config.Options
	validate := &cobra.Command{
		Use:   "validate",
		Short: "Check every settings file, and show what is in effect",
		Long: `Check every settings file, and show the repositories, checks and agents that they add up to.
All problems are listed at once, each with its file, line and key; the exit code is then 2.
Use "dojo doctor" to check the clones, programs and logins as well.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.validateConfig(options) },
	}
	validate.Flags().StringVar(&options.ExecDefaults, "exec-defaults", "", "check this `file` instead of the project's exec-defaults.yaml")

	schema := &cobra.Command{
		Use:       "schema [" + strings.Join(config.SchemaNames(), "|") + "]",
		Short:     "Print the JSON Schema of a settings file, by default specdojo.config.json",
		Example:   "  dojo config schema dojo > .specdojo/dojo.schema.json",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: config.SchemaNames(),
		RunE: func(_ *cobra.Command, args []string) error {
			name := append(args, "config")[0]
			schema := config.Schema(name)
			if schema == nil {
				return task.BadInput("there is no schema %q; use one of: %s", name, strings.Join(config.SchemaNames(), ", "))
			}
			return a.printJSON(schema)
		},
	}
	return []*cobra.Command{validate, schema}
}

// configReport is the result of `config validate`.
type configReport struct {
	Valid    bool             `json:"valid"`
	Errors   []string         `json:"errors"`
	Warnings []string         `json:"warnings"`
	Project  string           `json:"project,omitempty"`
	Root     string           `json:"root,omitempty"`
	Repos    []configuredRepo `json:"repos,omitempty"`
	Agents   []string         `json:"agents,omitempty"`
}

type configuredRepo struct {
	Name     config.RepoName `json:"name"`
	Path     string          `json:"path"`
	Strategy config.Strategy `json:"strategy"`
	Checks   []string        `json:"checks"`
}

func (a *app) validateConfig(options config.Options) error {
	report := configReport{Errors: []string{}, Warnings: []string{}}
	project, err := a.loadWith(options)
	if err == nil {
		report.describe(project)
		if err = project.CheckLayout(); err != nil {
			err = &task.InputError{Err: err}
		}
	}
	if problems, ok := errors.AsType[config.Problems](err); ok {
		report.Errors = problems
	} else if err != nil {
		report.Errors = []string{err.Error()}
	}
	if report.Valid = err == nil; a.json {
		return errors.Join(err, a.printJSON(report))
	}
	for _, warning := range report.Warnings {
		fmt.Fprintln(a.stderr, "warning:", warning)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, "The settings of %s in %s are valid.\n\n", report.Project, report.Root)
	return a.printSettings(report)
}

func (r *configReport) describe(project *config.Project) {
	r.Project, r.Root = project.ID, project.Root
	r.Warnings = append(append(r.Warnings, project.Unsupported...), project.Warnings()...)
	for _, repo := range project.Repos {
		checks := []string{}
		for _, assigned := range project.Assigned {
			if assigned.Repo == repo.Name {
				checks = append(checks, assigned.ID)
			}
		}
		r.Repos = append(r.Repos, configuredRepo{repo.Name, repo.Path, repo.Strategy, checks})
	}
	for _, member := range project.Agents.Members {
		if member.Agent && !member.Disabled {
			r.Agents = append(r.Agents, member.Nickname)
		}
	}
}

func (a *app) printSettings(report configReport) error {
	listed := func(names []string) string {
		if len(names) == 0 {
			return "none"
		}
		return strings.Join(names, ", ")
	}
	var table progress.Table
	table.Row("REPOSITORY", "PATH", "LANDS BY", "CHECKS")
	for _, repo := range report.Repos {
		table.Row(string(repo.Name), repo.Path, string(repo.Strategy), listed(repo.Checks))
	}
	_, err := fmt.Fprintf(a.stdout, "%s\nAgents: %s\n", table.String(), listed(report.Agents))
	return err
}
