package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/doctor"
	"dojo/internal/progress"
	"dojo/internal/redact"
)

func (a *app) doctorCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "doctor",
		Short: "Check git, the repositories, the checks and the agents on this machine",
		Long: `Check git, each repository, each check's program, and each agent's program, login and confinement.
Every problem comes with its fix. No check is run and no model is called.
The exit code is 1 if something would stop a run, and 2 if the settings cannot be read.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			project, loading := a.load()
			report := doctor.Examine(cmd.Context(), project, loading)
			err := cmd.Context().Err()
			if err == nil {
				err = a.printFindings(report)
			}
			switch {
			case err != nil || report.OK:
				return err
			case loading != nil:
				return exitCode(exitUsage)
			}
			return exitCode(exitFailed)
		},
	}}
}

func (a *app) printFindings(report doctor.Report) error {
	if a.json {
		return a.printJSON(report)
	}
	var table progress.Table
	for _, f := range report.Findings {
		table.Row(string(f.Status), strings.TrimSpace(string(f.Area)+" "+f.Name), redact.Line(f.Detail, 1000))
		if f.Fix != "" {
			table.Row("", "", "fix: "+f.Fix)
		}
	}
	_, err := table.WriteTo(a.stdout)
	return err
}
