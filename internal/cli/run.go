package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"dojo/internal/publish"
	"dojo/internal/register"
	"dojo/internal/run"
	"dojo/internal/task"
)

func (a *app) runCommands() []*cobra.Command {
	var (
		f        runFlags
		draft    register.Draft
		bodyFile string
		issue    string
	)
	cmd := &cobra.Command{
		Use: `run "<title>"`, Short: "Add an item and run it",
		Example: `  dojo run "Add login"
  dojo run "Fix sign-out" --body-file notes.md --target api:src/auth --review
  dojo run --issue https://github.com/acme/api/issues/12`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("issue") && len(args) == 0 {
				return nil
			}
			return argumentOrFlag(args, &draft.Title, "title in quotes", "--title")
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&draft.Title, "title", "", "the title, if it is not the argument")
	flags.StringVar(&bodyFile, "body-file", "", "read the description from a `file`, or from standard input for -")
	flags.StringVar(&draft.Description, "description", "", "the description, in `Markdown`")
	flags.StringVar(&issue, "issue", "", "take the title and description from the GitHub issue at this `url`")
	flags.StringArrayVar(&draft.Targets, "target", nil, "what is to change: `<repo>:<path>` or a document id (repeatable)")
	flags.StringVar(&draft.Type, "type", "", "todo, issue, change-request, question or risk")
	flags.StringVar(&draft.Priority, "priority", "", "high, medium or low")
	flags.StringVar(&draft.Difficulty, "difficulty", "", "hard, medium or easy; chooses the agent")
	flags.StringVar(&draft.Topic, "topic", "", "the end of the item's file name, and {topic} in branch names")
	f.allFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("description", "body-file", "issue")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := f.load(a)
		if err = cmp.Or(err, a.readItemText(bodyFile, &draft.Body)); err != nil {
			return err
		}
		if id, err := register.ParseID(draft.Title); err == nil && len(draft.Title) == len(id) {
			return task.BadInput("%s is an item's id, not a title; run it with `dojo exec run --register %[1]s`", id)
		}
		if flags.Changed("issue") {
			if err := publish.FromIssue(cmd.Context(), p, issue, &draft); err != nil {
				return err
			}
		}
		return a.runBatch(p, f.Options, func(runner *run.Runner) ([]run.Result, error) {
			return runner.Draft(cmd.Context(), draft, f.Options, func(item *register.Item) {
				fmt.Fprintf(a.stderr, "Added %s\n", item.ID)
			})
		})
	}
	return []*cobra.Command{cmd}
}
