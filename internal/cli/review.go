package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/journal"
	"dojo/internal/proc"
	"dojo/internal/progress"
	"dojo/internal/redact"
	"dojo/internal/run"
	"dojo/internal/task"
)

func (a *app) reviewCommands() []*cobra.Command {
	handoff := group("handoff", "SpecDojo's name for approving a held change", a.execApprove("apply"))
	return []*cobra.Command{a.execDiff(), a.execLog(), a.execApprove("approve"), a.execAbandon(), a.execUndo(), handoff}
}

func anyRun(journal.Summary) bool       { return true }
func unfinished(r journal.Summary) bool { return !r.Status.Finished() }

func (a *app) execLog() *cobra.Command {
	var id taskID
	cmd := &cobra.Command{Use: "log", Short: "Show the output of a run's setup, agents and checks"}
	id.flags(cmd)
	follow := cmd.Flags().BoolP("follow", "f", false, "keep showing it until the run stops")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := a.load()
		if err != nil {
			return err
		}
		store, err := run.OpenStore(p)
		if err != nil {
			return err
		}
		picked, err := run.Pick(store, id.typed, anyRun, true)
		if err != nil {
			return err
		}
		latest, err := run.LoadRun(store, picked)
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(map[string][]run.Log{"logs": run.Logs(store, latest)})
		}
		out := &lineWriter{to: a.stdout, each: func(line string) string { return redact.String(redact.Printable(line)) }}
		return cmp.Or(run.CopyLogs(cmd.Context(), out, store, latest, *follow), out.Close())
	}
	return cmd
}

func (a *app) execApprove(name string) *cobra.Command {
	var id taskID
	cmd := &cobra.Command{Use: name, Short: "Show what is held and why, then check and land exactly that"}
	id.flags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	dryRun := cmd.Flags().Bool("dry-run", false, "only show it")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		p, err := a.load()
		if err != nil {
			return err
		}
		var results []run.Result
		err = a.withRunner(p, func(runner *run.Runner) error {
			picked, err := run.Pick(runner.Store(), id.typed, unfinished, false)
			for err == nil {
				var token string
				if token, err = a.showHeld(cmd.Context(), runner, picked, !*yes && !*dryRun); err != nil || *dryRun {
					break
				}
				result, approveErr := runner.Approve(cmd.Context(), picked, token, run.Options{})
				if results = []run.Result{result}; !errors.Is(approveErr, run.ErrChanged) || *yes {
					return approveErr
				}
				fmt.Fprintln(a.stderr, "The change was edited after it was shown. This is how it is now:")
			}
			return err
		})
		if err != nil || *dryRun {
			return err
		}
		return a.report(results...)
	}
	return cmd
}

// showHeld shows a held change, asks about it if it should, and returns the token for exactly that.
func (a *app) showHeld(ctx context.Context, runner *run.Runner, id string, ask bool) (string, error) {
	held, err := runner.Inspect(ctx, id)
	if err == nil {
		err = run.Approvable(held.Run)
	}
	if err != nil {
		return "", err
	}
	out := a.stdout
	if a.json {
		out = a.stderr
	}
	if err := a.printDiff(out, runner.Spans(held.Run), ask); err != nil {
		return "", err
	}
	colors := progress.Palette(out)
	fmt.Fprintf(out, "\n%s %s\n", colors.Bold(id), redact.Line(held.Run.Task.Title, 200))
	if failure := held.Run.Failure; failure != nil && failure.Cause != task.Guard {
		fmt.Fprintln(out, "  "+redact.Printable(failure.Error()))
	}
	for _, v := range held.Run.Violations {
		fmt.Fprintf(out, "  %s %s %s\n", colors.Warn("held:"), visible(v.Where()), v.Detail)
	}
	if ask {
		err = a.confirm(ctx, "Approve exactly this, and land it if the checks pass?")
	}
	return held.Token, err
}

func (a *app) execAbandon() *cobra.Command {
	var id taskID
	cmd := &cobra.Command{Use: "abandon", Short: "End a run without landing it; its work is kept under a ref"}
	id.flags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var picked string
		var kept []run.Kept
		err := a.withProject(func(runner *run.Runner) (err error) {
			if picked, err = run.Pick(runner.Store(), id.typed, unfinished, false); err != nil {
				return err
			}
			if _, err = runner.Latest(picked); err == nil && !*yes {
				err = a.confirm(cmd.Context(), "Abandon the run of "+picked+" and remove its worktrees?")
			}
			if err == nil {
				kept, err = runner.Abandon(cmd.Context(), picked)
			}
			return err
		})
		if err != nil {
			return err
		}
		return a.printKept(picked, kept)
	}
	return cmd
}

func (a *app) printKept(id string, kept []run.Kept) error {
	if a.json {
		return a.printJSON(struct {
			Item string     `json:"item"`
			Kept []run.Kept `json:"kept"`
		}{id, kept})
	}
	fmt.Fprintf(a.stdout, "%s abandoned.\n", id)
	if len(kept) > 0 {
		fmt.Fprintln(a.stdout, "Its work is kept. To get it back:")
	}
	for _, k := range kept {
		fmt.Fprintf(a.stdout, "  git -C %s cherry-pick --no-commit %s\n", proc.Shell(k.Path), k.Ref)
	}
	return nil
}

func (a *app) execUndo() *cobra.Command {
	var id taskID
	cmd := &cobra.Command{Use: "undo", Short: "Revert a landed item in every repository, with new commits and the checks"}
	id.flags(cmd)
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.Flags().Bool("resume", false, "continue an undo that stopped, as running it again always does")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if id.typed == "" {
			return task.BadInput("name the item to undo with --register")
		}
		p, err := a.load()
		if err != nil {
			return err
		}
		return a.runBatch(p, run.Options{}, func(runner *run.Runner) ([]run.Result, error) {
			latest, err := runner.Latest(run.TaskID(runner.Store(), id.typed))
			if err == nil && !*yes {
				err = a.confirmUndo(cmd.Context(), runner, latest)
			}
			if err != nil {
				return nil, err
			}
			result, err := runner.Undo(cmd.Context(), latest.Task.ID, run.Options{})
			return []run.Result{result}, err
		})
	}
	return cmd
}

func (a *app) confirmUndo(ctx context.Context, runner *run.Runner, latest *journal.Run) error {
	standing, err := runner.Standing(latest)
	if err != nil || len(standing) == 0 {
		return err // with nothing to undo there is nothing to ask
	}
	var commits []string
	for _, landed := range standing {
		for _, repo := range landed.Repos {
			if repo.Status == journal.Merged {
				commits = append(commits, fmt.Sprintf("%s %s", repo.Name, repo.LastMove().New.Short()))
			}
		}
	}
	return a.confirm(ctx, fmt.Sprintf("Revert %s (%s) with new commits?", latest.Task.ID, strings.Join(commits, ", ")))
}
