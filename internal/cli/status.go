package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/progress"
	"dojo/internal/redact"
	"dojo/internal/run"
)

func (a *app) statusCommands() []*cobra.Command {
	var id taskID
	var state, by string
	cmd := &cobra.Command{Use: "status", Short: "Show the latest run of every item, or the schedule's tasks"}
	id.flags(cmd)
	all := cmd.Flags().Bool("all", false, "list every finished run, not only the latest 20")
	cmd.Flags().StringVar(&state, "state", "", "list schedule tasks instead: todo, ready, doing, blocked, done or cancelled")
	cmd.Flags().StringVar(&by, "by", "", "with --state, only this actor's tasks")
	cmd.RunE = func(*cobra.Command, []string) error {
		p, err := a.load()
		if err != nil {
			return err
		}
		if state != "" || by != "" {
			return a.printScheduleTasks(p, state, by)
		}
		store, err := run.OpenStore(p)
		if err != nil {
			return err
		}
		if id.typed != "" {
			return a.printRun(p, store, run.TaskID(store, id.typed))
		}
		runs, err := run.Statuses(p, store)
		if err != nil {
			a.warn(err)
		}
		if a.json {
			return a.printRuns(runs...)
		}
		a.printRunTable(runs, *all)
		return nil
	}
	return []*cobra.Command{cmd}
}

func (a *app) printRuns(runs ...journal.Summary) error {
	return a.printJSON(map[string][]journal.Summary{"runs": append([]journal.Summary{}, runs...)})
}

func (a *app) printRun(p *config.Project, store journal.Store, id string) error {
	summary, _ := store.Summary(id) // loading the run says what is wrong with it
	summary.Item = id
	latest, err := run.AsItStands(p, store, summary)
	if err != nil {
		return err
	}
	if a.json {
		return a.printRuns(latest.Summary())
	}
	result := run.Result{ID: id, Outcome: run.Paused, Run: latest}
	switch latest.Status {
	case journal.Landed, journal.Undone:
		result.Outcome = run.Done
	case journal.Running:
		result.Outcome, result.Reason = run.Skipped, "in the "+string(latest.Stage)+" stage; watch it with `dojo exec log -f "+id+"`"
	}
	colors := progress.Palette(a.stdout)
	fmt.Fprintf(a.stdout, "%s\n%s", headline(colors, result), indent(details(colors, result)))
	return nil
}

// printRunTable puts what needs attention last, where the eye lands.
func (a *app) printRunTable(runs []journal.Summary, all bool) {
	if len(runs) == 0 {
		fmt.Fprintln(a.stdout, `No runs yet. Start one with: dojo run "<title>"`)
		return
	}
	slices.SortFunc(runs, func(x, y journal.Summary) int {
		switch {
		case x.Status.Finished() == y.Status.Finished():
			return x.UpdatedAt.Compare(y.UpdatedAt)
		case x.Status.Finished():
			return -1
		}
		return 1
	})
	const latest = 20
	colors, hidden := progress.Palette(a.stdout), 0
	for !all && hidden+latest < len(runs) && runs[hidden+latest].Status.Finished() {
		hidden++
	}
	var table progress.Table
	table.Row("ITEM", "STATUS", "STAGE", "REPOSITORIES", "USAGE", "UPDATED", "TITLE")
	for _, r := range runs[hidden:] {
		status := colors.Good(string(r.Status))
		if r.Cause != "" && r.Status == journal.Waiting {
			status = colors.Warn(fmt.Sprintf("%s (%s)", r.Status, r.Cause))
		} else if r.Status == journal.Interrupted || r.Status == journal.Abandoned {
			status = colors.Warn(string(r.Status))
		}
		table.Row(redact.Line(r.Item, 80), status, string(r.Stage), repoStates(r.Repos), usageText(r.Usage), ago(r.UpdatedAt), redact.Line(r.Title, 60))
	}
	fmt.Fprint(a.stdout, table.String())
	if hidden > 0 {
		fmt.Fprintln(a.stdout, colors.Dim(fmt.Sprintf("and %d earlier finished runs; --all lists them", hidden)))
	}
}

// repoStates groups the repositories by status, as in "merged: api; failed: web".
func repoStates(repos []journal.RepoSummary) string {
	var groups []string
	for _, status := range []journal.RepoStatus{journal.Merged, journal.Kept, journal.Failed, journal.Pending} {
		var names []string
		for _, repo := range repos {
			if repo.Status == status {
				names = append(names, string(repo.Name))
			}
		}
		if len(names) > 4 {
			names = []string{fmt.Sprint(len(names))}
		}
		if len(names) > 0 {
			groups = append(groups, string(status)+": "+strings.Join(names, ", "))
		}
	}
	return strings.Join(groups, "; ")
}

func ago(then time.Time) string {
	switch since := time.Since(then); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return fmt.Sprintf("%.0f min ago", since.Minutes())
	case since < 48*time.Hour:
		return fmt.Sprintf("%.0f h ago", since.Hours())
	}
	return then.Local().Format(time.DateOnly)
}
