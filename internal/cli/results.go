package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/progress"
	"dojo/internal/redact"
	"dojo/internal/run"
	"dojo/internal/task"
)

// runBatch runs tasks, says what became of each, and turns that into the exit code.
func (a *app) runBatch(p *config.Project, o run.Options, work func(*run.Runner) ([]run.Result, error)) error {
	// A reader that goes away, such as head, must not take the run with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	var results []run.Result
	err := a.withRunner(p, func(runner *run.Runner) (err error) {
		results, err = work(runner)
		return err
	})
	if err != nil && (o.DryRun || !slices.ContainsFunc(results, func(r run.Result) bool { return r.Logs != "" })) {
		return err
	}
	return cmp.Or(err, a.report(results...))
}

// resultJSON is one entry of a run's --json output.
type resultJSON struct {
	Item    string      `json:"item"`
	Outcome run.Outcome `json:"outcome"`
	*journal.Summary
	Reason string `json:"reason,omitempty"`
	Next   string `json:"next,omitempty"`
}

func (a *app) report(results ...run.Result) error {
	var err error
	if a.json {
		entries := make([]resultJSON, len(results))
		for i, result := range results {
			entries[i] = resultJSON{Item: result.ID, Outcome: result.Outcome, Reason: reasonOf(result), Next: result.Next()}
			if result.Run != nil && result.Outcome != run.Planned {
				entries[i].Summary = new(result.Run.Summary())
			}
		}
		err = a.printJSON(map[string][]resultJSON{"runs": entries})
	} else {
		a.printResults(results)
	}
	code := 0
	for _, result := range results {
		switch result.Outcome {
		case run.Failed, run.Interrupted, run.NotStarted:
			code = exitFailed
		case run.WasBusy:
			if code == 0 && inRoutine() {
				code = exitBusy
			}
		}
	}
	if err != nil || code == 0 {
		return err
	}
	return exitCode(code)
}

func reasonOf(result run.Result) string {
	if result.Reason == "" && result.Run != nil && result.Run.Failure != nil && result.Outcome != run.Planned {
		return result.Run.Failure.Error()
	}
	return result.Reason
}

func (a *app) printResults(results []run.Result) {
	colors := progress.Palette(a.stdout)
	if len(results) == 0 {
		fmt.Fprintln(a.stdout, "Nothing to run.")
	}
	var needs progress.Table
	for _, result := range results {
		fmt.Fprintf(a.stdout, "\n%s\n", headline(colors, result))
		fmt.Fprint(a.stdout, indent(details(colors, result)))
		if next := result.Next(); next != "" {
			needs.Row(result.ID, standing(result), next)
		}
	}
	if list := needs.String(); len(results) > 1 && list != "" {
		fmt.Fprintf(a.stdout, "\n%s\n%s", colors.Bold("Needs a person:"), indent(list))
	}
}

func standing(result run.Result) string {
	switch r := result.Run; {
	case result.Outcome == run.Planned:
		return "would run"
	case result.Outcome == run.WasBusy:
		return "skipped"
	case r == nil:
		return strings.ReplaceAll(string(result.Outcome), "-", " ")
	case r.Status == journal.Waiting && r.Failure != nil:
		return fmt.Sprintf("waiting (%s)", r.Failure.Cause)
	default:
		return string(r.Status)
	}
}

func headline(colors progress.Colors, result run.Result) string {
	paint := colors.Warn
	switch result.Outcome {
	case run.Done, run.Planned:
		paint = colors.Good
	case run.Failed:
		paint = colors.Bad
	}
	line := colors.Bold(redact.Line(result.ID, 200)) + " " + paint(standing(result))
	if result.Run != nil {
		line += ": " + redact.Line(result.Run.Task.Title, 200)
	}
	return line
}

func details(colors progress.Colors, result run.Result) string {
	var text strings.Builder
	line := func(s string) {
		if s != "" {
			text.WriteString(redact.Printable(s) + "\n")
		}
	}
	line(reasonOf(result))
	r := result.Run
	if result.Outcome == run.Planned {
		return planned(result)
	}
	if r != nil && r.Failure != nil {
		const shown = 30
		if lines := strings.Split(strings.TrimSpace(redact.Printable(r.Failure.Output)), "\n"); lines[0] != "" {
			for _, output := range lines[max(0, len(lines)-shown):] {
				text.WriteString(colors.Dim("│ ") + redact.Cut(output, 400) + "\n")
			}
		}
		line(r.Failure.Fix)
	}
	if r != nil {
		if said := strings.TrimSpace(r.Work().Message); said != "" && (r.Failure == nil || r.Failure.Cause == task.InReview) {
			text.WriteString(colors.Dim("│ ") + redact.Line(said, 400) + "\n")
		}
		text.WriteString(repoTable(colors, r))
		if usage := usageText(r.Usage()); usage != "" {
			line("Agents used " + usage + ".")
		}
	}
	if r != nil && r.Status == journal.Landed {
		line("Result: " + r.Records.Result)
	}
	if r != nil && !r.Status.Finished() && r.Folder != "" {
		line("Worktrees: " + r.Folder)
	}
	if r != nil && r.Failure != nil && (r.Failure.Cause == task.Guard || r.Failure.Cause == task.InReview) {
		line("See it: dojo exec diff " + r.Task.ID)
	}
	if next := result.Next(); next != "" {
		text.WriteString("Next: " + colors.Bold(next) + "\n")
	}
	return text.String()
}

// repoTable says where each repository stands. Those with nothing to land share one line.
func repoTable(colors progress.Colors, r *journal.Run) string {
	var table progress.Table
	var unchanged []string
	for _, repo := range r.Repos {
		switch move := repo.LastMove(); {
		case move != nil && repo.Status == journal.Merged:
			table.Row(string(repo.Name), colors.Good("landed"), move.New.Short()+" on "+string(move.Branch))
		case move != nil && repo.Status == journal.Kept:
			table.Row(string(repo.Name), colors.Good("kept"), move.New.Short()+" on "+string(move.Branch))
		case repo.Status == journal.Unchanged:
			unchanged = append(unchanged, string(repo.Name))
		case r.Folder == "":
			table.Row(string(repo.Name), fmt.Sprintf("%d changed in your checkout", r.ChangeCount))
		default:
			table.Row(string(repo.Name), colors.Warn("not landed"))
		}
	}
	if !r.Status.Finished() && !slices.ContainsFunc(r.Repos, func(repo journal.Repo) bool { return repo.Status == journal.Merged }) {
		return ""
	}
	if len(unchanged) > 0 {
		return table.String() + colors.Dim("unchanged: "+strings.Join(unchanged, ", ")) + "\n"
	}
	return table.String()
}

func planned(result run.Result) string {
	r := result.Run
	var table progress.Table
	table.Row("agent", strings.TrimSuffix(cmp.Or(r.Executor, "none")+", reporter "+r.Reporter, ", reporter "))
	table.Row("folder", cmp.Or(r.Folder, "your checkout"))
	for _, repo := range r.Repos {
		if r.Folder != "" {
			table.Row(string(repo.Name), fmt.Sprintf("%s → %s (%s)", cmp.Or(repo.Extends, repo.Branch), repo.Target, repo.Strategy))
		}
	}
	for _, check := range result.Checks {
		table.Row("check", check.Label()+": "+redact.Line(check.Command(), 200))
	}
	if r.Attempts > 0 {
		table.Row("resumes", "from the "+string(r.Stage)+" stage")
	}
	return table.String()
}

func usageText(u task.Usage) string {
	var parts []string
	if tokens := u.InputTokens + u.OutputTokens + u.CachedTokens; tokens > 0 {
		parts = append(parts, fmt.Sprintf("%d tokens", tokens))
	}
	if u.CostUSD > 0 {
		parts = append(parts, fmt.Sprintf("$%.2f", u.CostUSD))
	}
	return strings.Join(parts, ", ")
}

func indent(text string) string {
	var indented strings.Builder
	for line := range strings.Lines(text) {
		indented.WriteString("  " + line)
	}
	return indented.String()
}
