package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/journal"
	"dojo/internal/progress"
	"dojo/internal/publish"
	"dojo/internal/redact"
	"dojo/internal/run"
)

func (a *app) publishCommands() []*cobra.Command {
	var (
		id taskID
		o  publish.Options
	)
	cmd := &cobra.Command{
		Use: "publish", Short: "Push an item's branch-only branches and open their pull requests",
		Long: `Push the branches that a run kept, and open or update their pull requests with gh.
It is safe to repeat, and never forces a push. On a terminal it shows what it will do and asks first.`,
		Example: "  dojo exec publish --register PJR-7K2M --draft",
	}
	id.flags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "show what would happen, and push nothing")
	cmd.Flags().BoolVar(&o.Draft, "draft", false, "open new pull requests as drafts")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var report publish.Report
		err := a.withProject(func(runner *run.Runner) error {
			picked, err := pickToPublish(runner.Store(), id.typed)
			if err == nil && !*yes && !o.DryRun && a.attended() {
				err = a.confirmPublish(cmd.Context(), runner, picked)
			}
			if err == nil {
				report, err = publish.Task(cmd.Context(), runner, picked, o)
			}
			return err
		})
		if len(report.Branches) == 0 {
			return err
		}
		if a.json {
			err = cmp.Or(err, a.printJSON(report))
		} else {
			printPublished(a.stdout, report)
		}
		if err == nil && report.Failed() {
			return exitCode(exitFailed)
		}
		return err
	}
	return []*cobra.Command{cmd}
}

// pickToPublish prefers the item that still lacks a pull request, since published ones pile up.
func pickToPublish(store journal.Store, typed string) (string, error) {
	keeps := func(published bool) func(journal.Summary) bool {
		return func(r journal.Summary) bool {
			return r.Status == journal.Landed && slices.ContainsFunc(r.Repos, func(repo journal.RepoSummary) bool {
				return repo.Status == journal.Kept && (published || repo.PullRequest == "")
			})
		}
	}
	if id, err := run.Pick(store, typed, keeps(false), false); err == nil {
		return id, nil
	}
	return run.Pick(store, typed, keeps(true), false)
}

func (a *app) confirmPublish(ctx context.Context, runner *run.Runner, id string) error {
	plan, err := publish.Task(ctx, runner, id, publish.Options{DryRun: true})
	if err != nil || !slices.ContainsFunc(plan.Branches, func(b publish.Branch) bool { return b.Push == publish.Pushed || b.State == publish.Opened }) {
		return err // with nothing new to send there is nothing to ask
	}
	printPublished(a.stderr, plan)
	return a.confirm(ctx, "Publish this?")
}

func printPublished(out io.Writer, report publish.Report) {
	colors := progress.Palette(out)
	var table progress.Table
	var remarks strings.Builder
	for _, b := range report.Branches {
		push, state := strings.ReplaceAll(string(b.Push), "-", " "), string(b.State)
		if report.DryRun && b.Push == publish.Pushed {
			push = "would push"
		}
		if report.DryRun && b.State == publish.Opened {
			state = "would open a pull request into " + string(b.Base)
		}
		paint := colors.Good
		if b.Error != "" {
			paint = colors.Bad
		}
		table.Row(string(b.Repo), paint(push), redact.Line(strings.TrimPrefix(b.Remote+"/"+string(b.Name), "/"), 200), state, redact.Line(b.PullRequest, 200))
		for _, note := range b.Notes {
			fmt.Fprintf(&remarks, "%s: %s\n", b.Repo, redact.Printable(note))
		}
		if b.Error != "" {
			fmt.Fprintf(&remarks, "%s %s\n", colors.Bad(string(b.Repo)+":"), redact.Printable(b.Error))
		}
		if b.Fix != "" {
			fmt.Fprintf(&remarks, "  To go on: %s\n", colors.Bold(b.Fix))
		}
	}
	if report.Failed() {
		fmt.Fprintf(&remarks, "Then: %s\n", colors.Bold("dojo exec publish "+report.Item))
	}
	fmt.Fprintf(out, "%s\n%s", colors.Bold(report.Item), indent(table.String()+remarks.String()))
}
