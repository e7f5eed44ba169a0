package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/agent/provider"
	"dojo/internal/config"
	"dojo/internal/scaffold"
	"dojo/internal/task"
)

func (a *app) providerCommands() []*cobra.Command {
	var names []string
	for _, adapter := range provider.All() {
		names = append(names, string(adapter.Provider))
	}
	options := scaffold.Options{Commit: new(false)}
	cmd := &cobra.Command{
		Use:   "scaffold --provider <name>",
		Short: "Add a provider's agent to the project",
		Long: `Add an agent of the provider to the roster, behind the agents that are there, unless it has one.
Everything that the files already say is kept, byte for byte. The agent program's own settings need no change,
since dojo gives it its grants at each launch.`,
		Example: "  dojo config scaffold --provider codex",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if _, known := provider.For(config.Provider(options.Agent)); !known {
				return task.BadInput("unknown provider %q; use one of %s", options.Agent, strings.Join(names, ", "))
			}
			return a.scaffoldProvider(options)
		},
	}
	cmd.Flags().StringVar(&options.Agent, "provider", "", "the provider's `name`: "+strings.Join(names, ", "))
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show what would be written, and change nothing")
	cmd.Flags().Bool("force", false, "as in SpecDojo; dojo has no file to overwrite")
	_ = cmd.MarkFlagRequired("provider")
	_ = cmd.RegisterFlagCompletionFunc("provider", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
	return []*cobra.Command{cmd}
}

func (a *app) scaffoldProvider(options scaffold.Options) error {
	project, err := a.load()
	if err != nil {
		return err
	}
	options.Root, options.Project = project.Root, project.ID
	result, err := scaffold.Init(options)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(result)
	}
	switch agents, files := strings.Join(result.Agents, ", "), strings.Join(result.Files, ", "); {
	case files == "":
		fmt.Fprintf(a.stdout, "The project already has an agent of %s; nothing was changed.\n", options.Agent)
	case options.DryRun:
		fmt.Fprintf(a.stdout, "Would add the agent %s to %s.\n", agents, files)
	default:
		fmt.Fprintf(a.stdout, "Added the agent %s to %s. Commit that, and check the login with `dojo doctor`.\n", agents, files)
	}
	for _, note := range result.Notes {
		fmt.Fprintln(a.stdout, "note:", note)
	}
	return nil
}
