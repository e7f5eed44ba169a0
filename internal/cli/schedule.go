package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/config"
	"dojo/internal/progress"
	"dojo/internal/redact"
	"dojo/internal/schedule"
	"dojo/internal/task"
)

func (a *app) scheduleCommands() []*cobra.Command {
	return []*cobra.Command{
		a.moveCommand(schedule.Claim, "Take a ready schedule task"),
		a.moveCommand(schedule.Complete, "Mark a schedule task as done"),
		a.moveCommand(schedule.Block, "Mark a schedule task as blocked"),
		a.moveCommand(schedule.Unblock, "Take a blocked schedule task up again"),
		a.moveCommand(schedule.Release, "Give a claimed or blocked schedule task back"),
		a.moveCommand(schedule.Reopen, "Make a done schedule task available again"),
		a.moveCommand(schedule.Cancel, "Drop a schedule task that has not started, for good"),
	}
}

func (a *app) moveCommand(action schedule.Action, short string) *cobra.Command {
	move := schedule.Move{Action: action}
	var refs, meta []string
	var anyOwner bool
	cmd := &cobra.Command{
		Use: string(action) + " --task <id> --by <name>", Short: short, Args: cobra.NoArgs,
		Long:    short + ". This writes one event file into your checkout, for you to commit.",
		Example: fmt.Sprintf(`  dojo exec %s --task T-LAUNCH-scope-010 --by lead --msg "Agreed today"`, action),
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, err := a.load()
			if err != nil {
				return err
			}
			if move.Refs, err = eventPairs("ref", refs); err != nil {
				return err
			}
			if move.Meta, err = eventPairs("meta", meta); err != nil {
				return err
			}
			if move.Owner = strings.ToUpper(cmp.Or(move.Owner, os.Getenv("SPECDOJO_OWNER"))); anyOwner {
				move.Owner = ""
			}
			moved, err := move.Apply(cmd.Context(), p)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(moved)
			}
			fmt.Fprintf(a.stdout, "%s: %s -> %s (%s)\n", moved.ID, moved.From, moved.To, cmp.Or(moved.File, "dry run"))
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&move.Task, "task", "", "the task's `id`")
	flags.StringVar(&move.By, "by", "", "the `nickname` of whoever does this")
	flags.StringVar(&move.Reason, "msg", "", "why, as `text` for the event")
	flags.StringVar(&move.RunID, "run-id", "", "an `id` that ties events together")
	flags.StringArrayVar(&refs, "ref", nil, "a reference for the event, as `key=value`; repeatable")
	flags.StringArrayVar(&meta, "meta", nil, "further data for the event, as `key=value`; repeatable")
	flags.BoolVar(&move.Force, "force", false, "act on a task that someone else has claimed")
	flags.BoolVar(&move.DryRun, "dry-run", false, "check the change and write nothing")
	if action == schedule.Claim {
		flags.StringVar(&move.Owner, "owner", "", "refuse the task unless it belongs to this `role` (default $SPECDOJO_OWNER)")
		flags.BoolVar(&anyOwner, "allow-owner-mismatch", false, "take a task of another role")
		flags.Bool("allow-multiple-doing", true, "accepted for SpecDojo's sake: dojo always allows it")
	}
	_ = cmd.MarkFlagRequired("task")
	_ = cmd.MarkFlagRequired("by")
	return cmd
}

func eventPairs(flag string, given []string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, pair := range given {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, task.BadInput("--%s %q: write key=value", flag, pair)
		}
		pairs[key] = redact.String(value)
	}
	return pairs, nil
}

// printScheduleTasks is `exec status --state`.
func (a *app) printScheduleTasks(p *config.Project, state, by string) error {
	wanted := cmp.Or(schedule.State(strings.ToLower(state)), schedule.Doing)
	known := []schedule.State{schedule.Todo, schedule.Ready, schedule.Doing, schedule.Blocked, schedule.Done, schedule.Cancelled}
	if !slices.Contains(known, wanted) {
		return task.BadInput("unknown state %q; use todo, ready, doing, blocked, done or cancelled", state)
	}
	plan, err := schedule.Load(p)
	if err != nil {
		return err
	}
	a.warn(plan.Warnings...)
	rows := plan.Rows(wanted, by)
	if a.json {
		return a.printJSON(map[string][]schedule.Row{"tasks": rows})
	}
	if len(rows) == 0 {
		fmt.Fprintf(a.stdout, "No schedule task is %s.\n", wanted)
		return nil
	}
	var table progress.Table
	table.Row("TASK", "STATE", "FOR", "BY", "NAME")
	for _, row := range rows {
		name := row.Name
		if wanted == schedule.Blocked {
			name += ": " + row.Message
		}
		table.Row(row.ID, string(row.State), row.Execution,
			cmp.Or(redact.Line(row.By, 40), "-"), redact.Line(name, 300))
	}
	_, err = table.WriteTo(a.stdout)
	return err
}
