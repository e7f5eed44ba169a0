package cli

import (
	"github.com/spf13/cobra"

	"dojo/internal/config"
	"dojo/internal/register"
)

func (a *app) registerMoves() []*cobra.Command {
	return []*cobra.Command{
		a.registerMove(register.Start, "Mark an item as in progress"),
		a.registerMove(register.Wait, "Mark an item as waiting; --reason says for what"),
		a.registerMove(register.Review, "Mark an item as ready for review"),
		a.registerMove(register.Close, "Mark an item as done, or a question or decision as decided"),
		a.registerMove(register.Reject, "Turn an item down"),
		a.registerMove(register.Defer, "Put an item off"),
		a.registerMove(register.Reopen, "Open a closed, rejected or deferred item again"),
	}
}

func (a *app) registerMove(action register.Action, short string) *cobra.Command {
	t := register.Transition{Action: action}
	var w itemWrite
	cmd := &cobra.Command{Use: string(action) + " <item>", Short: short}
	id, flags := takesItem(cmd), cmd.Flags()
	if action == register.Close {
		flags.StringVar(&t.Status, "status", "", "done or decided (default by the item's type)")
	}
	if action == register.Reopen {
		flags.StringVar(&t.Status, "status", "", "open (default), in-progress, waiting or review")
	}
	if action == register.Close || action == register.Reject || action == register.Defer {
		flags.StringVar(&t.Conclusion, "conclusion", "", "the outcome in a sentence")
	}
	if action == register.Close || action == register.Reject {
		flags.StringVar(&t.Completed, "completed", "", "the `time` of completion, if it is not now")
	}
	w.flags(cmd)
	if action == register.Wait {
		flags.StringVar(&w.reason, "conclusion", "", "another name for --reason")
		flags.Lookup("conclusion").Hidden = true
		cmd.MarkFlagsMutuallyExclusive("reason", "conclusion")
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		t.By, t.Reason, t.DryRun = w.by, w.reason, w.dryRun
		return a.writeItem(cmd, w, func(p *config.Project) (*register.Result, error) {
			return register.Move(cmd.Context(), p, *id, t)
		})
	}
	return cmd
}
