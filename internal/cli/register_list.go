package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dojo/internal/journal"
	"dojo/internal/redact"
	"dojo/internal/register"
)

func (a *app) registerList() *cobra.Command {
	var filter register.Filter
	cmd := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the items", Args: cobra.NoArgs,
		Example: "  dojo register list --status waiting,review",
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&filter.Statuses, "status", nil, "only items with these `statuses`")
	flags.StringSliceVar(&filter.Types, "type", nil, "only items of these `types`")
	flags.StringSliceVar(&filter.Priorities, "priority", nil, "only items with these `priorities`")
	flags.IntVar(&filter.Limit, "limit", 0, "at most this many")
	cmd.RunE = func(*cobra.Command, []string) error {
		p, err := a.load()
		if err != nil {
			return err
		}
		if err := register.Configured(p.Paths); err != nil {
			return err
		}
		all, broken := register.ListLive(p)
		items, err := filter.Apply(all)
		if err != nil {
			return err
		}
		// These come last, where a long list does not push them out of sight.
		defer a.warn(broken...)
		switch {
		case a.json:
			return a.printItemsJSON(items, broken)
		case len(all) == 0:
			fmt.Fprintln(a.stdout, "No items. Add one with `dojo register add \"<title>\"`.")
		case len(items) == 0:
			fmt.Fprintln(a.stdout, "No item matches.")
		default:
			return a.printItems(items)
		}
		return nil
	}
	return cmd
}

// printItemsJSON puts each item on one line, since indenting thousands takes as long as reading them.
func (a *app) printItemsJSON(items []register.Live, broken []error) error {
	out := bufio.NewWriterSize(a.stdout, 64<<10)
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	problems := make([]string, len(broken))
	for i, err := range broken {
		problems[i] = err.Error()
	}
	fmt.Fprint(out, `{"items": [`)
	for i, it := range items {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		if err := encoder.Encode(it); err != nil {
			return err
		}
	}
	fmt.Fprint(out, `], "problems": `)
	err := encoder.Encode(problems)
	fmt.Fprintln(out, "}")
	return cmp.Or(err, out.Flush())
}

func (a *app) printItems(items []register.Live) error {
	statusWidth, typeWidth := len("STATUS"), len("TYPE")
	for _, it := range items {
		statusWidth, typeWidth = max(statusWidth, len(itemStanding(it))), max(typeWidth, len(it.Type))
	}
	out := bufio.NewWriterSize(a.stdout, 64<<10)
	row := func(id, status, kind, priority, title string) {
		fmt.Fprintf(out, "%-8s  %-*s  %-*s  %-8s  %s\n", id, statusWidth, status, typeWidth, kind, priority, title)
	}
	row("ID", "STATUS", "TYPE", "PRIORITY", "TITLE")
	for _, it := range items {
		row(it.ID, itemStanding(it), string(it.Type), cmp.Or(it.Priority, "-"), it.Title)
	}
	return out.Flush()
}

// itemStanding is an item's status, with a word of warning where nothing is in progress any more.
func itemStanding(it register.Live) string {
	if it.Status == register.InProgress && it.Run != nil && it.Run.Status == journal.Interrupted {
		return "in-progress (interrupted)"
	}
	return string(it.Status)
}

func (a *app) registerShow() *cobra.Command {
	cmd := &cobra.Command{Use: "show <item>", Short: "Print an item with its history"}
	id := takesItem(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		p, err := a.load()
		if err != nil {
			return err
		}
		it, err := register.FindLive(p, *id)
		if err != nil {
			return err
		}
		events, err := register.History(p, it.Item)
		if err != nil {
			defer a.warn(err)
		}
		if a.json {
			return a.printJSON(struct {
				register.Live
				Events []register.Event `json:"events"`
			}{it, append([]register.Event{}, events...)})
		}
		_, err = fmt.Fprint(a.stdout, redact.Printable(itemText(it, events, p.Timezone)))
		return err
	}
	return cmd
}

func itemText(it register.Live, events []register.Event, zone *time.Location) string {
	var text strings.Builder
	run := ""
	if it.Run != nil {
		run = fmt.Sprintf("%s (stage %s)", it.Run.Status, it.Run.Stage)
	}
	list := func(values []string) string { return strings.Join(values, ", ") }
	for _, field := range [][2]string{
		{"Item", it.ID}, {"Status", itemStanding(it)}, {"Waiting for", it.BlockReason}, {"Latest run", run},
		{"Type", string(it.Type)}, {"Priority", it.Priority}, {"Difficulty", it.Difficulty}, {"Owner", it.Owner},
		{"Due", it.Due}, {"Targets", list(it.Targets)}, {"Depends on", list(it.DependsOn)}, {"From", list(it.DerivedFrom)},
		{"Commit type", it.CommitType}, {"Commit scope", it.CommitScope}, {"Approach", it.Approach}, {"Autopilot", it.Autopilot},
		{"Issue", it.Issue}, {"Conclusion", it.Conclusion}, {"File", it.Path},
	} {
		if field[1] != "" {
			fmt.Fprintf(&text, "%-13s %s\n", field[0], strings.ReplaceAll(field[1], "\n", " "))
		}
	}
	fmt.Fprintf(&text, "\n%s\n", strings.TrimSpace(it.Body))
	if len(events) > 0 {
		text.WriteString("\nHistory\n")
	}
	for _, e := range events {
		line := fmt.Sprintf("%s  %-7s  %s: %s", e.At.In(zone).Format("2006-01-02 15:04 MST"), e.Action, e.Actor, e.Reason)
		fmt.Fprintf(&text, "  %s\n", strings.ReplaceAll(line, "\n", " "))
	}
	return text.String()
}
