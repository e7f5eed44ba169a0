package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/redact"
	"dojo/internal/register"
	"dojo/internal/task"
)

func (a *app) registerCommands() []*cobra.Command {
	return []*cobra.Command{group("register", "Add, list and change work items", slices.Concat(
		[]*cobra.Command{a.registerAdd(), a.registerList(), a.registerShow(), a.registerUpdate()},
		a.registerMoves(), registerElsewhere(),
	)...)}
}

// registerElsewhere answers to the commands that only SpecDojo has, so that they are not taken for typing mistakes.
func registerElsewhere() []*cobra.Command {
	hints := map[string]string{
		"scaffold": "`dojo register add` makes the folder when it is needed",
		"history":  "`dojo register show <id>` prints one item's history",
		"build":    "dojo does that after each change where the project has SpecDojo installed",
	}
	var commands []*cobra.Command
	for _, name := range []string{"scaffold", "build", "history", "renumber", "migrate", "branch-merge", "branch-guard", "branch-check"} {
		commands = append(commands, &cobra.Command{
			Use: name, Hidden: true, DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return task.BadInput("`register %s` is not supported; run `specdojo register %[1]s` (%s)",
					name, cmp.Or(hints[name], "both tools work on the same files"))
			},
		})
	}
	return commands
}

// takesItem lets a command name its item by --id or as its argument.
func takesItem(cmd *cobra.Command) *string {
	id := cmd.Flags().String("id", "", "the `item`, instead of the argument")
	cmd.Args = func(_ *cobra.Command, args []string) error { return argumentOrFlag(args, id, "item", "--id") }
	return id
}

func argumentOrFlag(args []string, value *string, what, flag string) error {
	if *value != "" {
		args = append([]string{*value}, args...)
	}
	if len(args) != 1 {
		return fmt.Errorf("give one %s, as the argument or with %s; found %q", what, flag, args)
	}
	*value = args[0]
	return nil
}

// itemWrite holds the flags of every command that writes an item.
type itemWrite struct {
	by, reason, message string
	dryRun, commit      bool
}

func (w *itemWrite) flags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&w.by, "by", "", "the `name` to put in the item's history")
	flags.StringVar(&w.reason, "reason", "", "the reason to put in the item's history")
	flags.BoolVar(&w.dryRun, "dry-run", false, "show what would change, and write nothing")
	flags.BoolVar(&w.commit, "commit", false, "commit the item's own files")
	flags.StringVarP(&w.message, "message", "m", "", "commit with this message")
}

// writeItem runs a change, commits it if asked, and reports it.
func (a *app) writeItem(cmd *cobra.Command, w itemWrite, change func(*config.Project) (*register.Result, error)) error {
	p, err := a.load()
	if err != nil {
		return err
	}
	result, err := change(p)
	if err != nil {
		return err
	}
	report := itemReport{Result: result, ID: result.Item.ID, DryRun: w.dryRun}
	if !w.dryRun && len(result.Files) > 0 {
		if stale := register.RefreshViews(cmd.Context(), p); stale != nil {
			a.warn(stale)
		}
		if w.commit || w.message != "" {
			subject := fmt.Sprintf("docs(register %s): %s", report.ID, cmd.Name())
			if report.Commit, err = register.Commit(cmd.Context(), p, result.Files, cmp.Or(w.message, subject)); err != nil {
				err = fmt.Errorf("%s is saved but not committed; commit it with git once this is mended: %w", report.ID, err)
			}
		}
	}
	if a.json {
		return cmp.Or(err, a.printJSON(report))
	}
	fmt.Fprint(a.stdout, redact.Printable(report.text(cmd.Name() == "add")))
	return err
}

type itemReport struct {
	ID string `json:"id"`
	*register.Result
	DryRun bool       `json:"dry_run"`
	Commit git.Commit `json:"commit,omitempty"`
}

func (r itemReport) text(isNew bool) string {
	verb, would := "Updated", "Would update"
	if isNew {
		verb, would = "Added", "Would add"
	}
	if len(r.Changes) == 0 {
		verb = "Nothing to change in"
	} else if r.DryRun {
		verb = would
	}
	lines := []string{fmt.Sprintf("%s %s %s", verb, r.ID, r.Item.Title)}
	if isNew {
		lines = append(lines, r.Item.Path)
	} else {
		const widest = 100
		for _, c := range r.Changes {
			lines = append(lines, fmt.Sprintf("%s: %s → %s", c.Field, redact.Cut(c.From, widest), redact.Cut(c.To, widest)))
		}
	}
	for _, file := range r.Relinked {
		lines = append(lines, "links: "+file)
	}
	if r.Commit != "" {
		lines = append(lines, "committed as "+r.Commit.Short())
	}
	return strings.Join(lines, "\n  ") + "\n"
}
