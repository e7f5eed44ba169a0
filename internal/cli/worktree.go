package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"dojo/internal/journal"
	"dojo/internal/progress"
	"dojo/internal/run"
	"dojo/internal/task"
)

func (a *app) worktreeCommand() *cobra.Command {
	return group("worktree", "Run a task's stages by hand, over all its repositories",
		a.worktreeStep("prepare", task.Prepare, "Make the task's worktrees and run setup"),
		a.worktreeStatus(),
		a.worktreeStep("agent", task.Guards, "Let the agent work in them"),
		a.worktreeStep("commit", task.Candidate, "Guard the change and commit it on the task's branches"),
		a.worktreeStep("merge", task.Land, "Check the change and land it in every repository"),
		a.worktreeRemove(), a.worktreePrune())
}

var errNoTask = task.BadInput("name the item or schedule task with --task")

func (a *app) worktreeStep(name string, until task.Stage, short string) *cobra.Command {
	f := runFlags{worktree: true}
	var id taskID
	var subject string
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.Flags().SortFlags = false
	id.flags(cmd)
	switch until {
	case task.Guards:
		f.agentFlags(cmd.Flags())
	case task.Candidate:
		cmd.Flags().StringVarP(&subject, "message", "m", "", "the commits' message")
	case task.Land:
		unsupportedFlags(cmd, map[string]string{"ff-only": "set a product's integration_strategy to ff; the project always gets a merge commit"})
	}
	f.placeFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if id.typed == "" {
			return errNoTask
		}
		p, err := f.load(a)
		if err != nil {
			return err
		}
		var result run.Result
		err = a.runBatch(p, f.Options, func(runner *run.Runner) (_ []run.Result, err error) {
			result, err = runner.Step(cmd.Context(), id.typed, until, subject, f.Options)
			return []run.Result{result}, err
		})
		// As in SpecDojo, the agent's own exit code is passed on.
		if until == task.Guards && result.Outcome == run.Failed && result.Run != nil && result.Run.Stage == task.Snapshot {
			if code := result.Run.Work().ExitCode; code != nil && *code != 0 {
				return exitCode(*code)
			}
		}
		return err
	}
	return cmd
}

func (a *app) worktreeStatus() *cobra.Command {
	var id taskID
	cmd := &cobra.Command{Use: "status", Short: "Show each worktree and what has changed in it"}
	id.flags(cmd)
	cmd.Flags().String("worktree-base", "", "not needed: a run remembers its `folder`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withProject(func(runner *run.Runner) error {
			picked, err := run.Pick(runner.Store(), id.typed, unfinished, false)
			if err != nil {
				return err
			}
			current, err := runner.Current(cmd.Context(), picked)
			if err != nil {
				return err
			}
			return a.printPlaces(current)
		})
	}
	return cmd
}

func (a *app) printPlaces(r *journal.Run) error {
	places := run.Places(r)
	if a.json {
		return a.printJSON(struct {
			Task       string           `json:"task"`
			Status     journal.Status   `json:"status"`
			Repos      []run.Place      `json:"repos"`
			Violations []task.Violation `json:"violations,omitempty"`
		}{r.Task.ID, r.Status, places, r.Violations})
	}
	colors := progress.Palette(a.stdout)
	for _, place := range places {
		where := place.Path
		if !place.Exists {
			where = "no worktree"
		}
		fmt.Fprintf(a.stdout, "%s  %s → %s  %s  %s\n", colors.Bold(string(place.Repo)), place.Branch, place.Target, place.Status, colors.Dim(where))
		for _, path := range place.Changes {
			fmt.Fprintln(a.stdout, "  "+visible(task.Qualify(place.Repo, path)))
		}
	}
	for _, v := range r.Violations {
		fmt.Fprintln(a.stdout, colors.Warn("held:"), visible(v.Where()), v.Detail)
	}
	return nil
}

func (a *app) worktreeRemove() *cobra.Command {
	var id taskID
	cmd := &cobra.Command{Use: "remove", Short: "Remove the task's worktrees, once all its repositories have landed"}
	id.flags(cmd)
	branches := cmd.Flags().Bool("delete-branch", false, "delete the work branches too")
	force := cmd.Flags().Bool("force", false, "abandon a run that has not landed; its work is kept under a ref")
	dryRun := cmd.Flags().Bool("dry-run", false, "only say whether they can go")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if id.typed == "" {
			return errNoTask
		}
		var kept []run.Kept
		err := a.withProject(func(runner *run.Runner) (err error) {
			id.typed = run.TaskID(runner.Store(), id.typed)
			kept, err = runner.Remove(cmd.Context(), id.typed, *branches, *force, *dryRun)
			return err
		})
		switch {
		case err != nil:
			return err
		case kept != nil || a.json:
			return a.printKept(id.typed, kept)
		case *dryRun:
			fmt.Fprintf(a.stdout, "Would remove the worktrees of %s.\n", id.typed)
		default:
			fmt.Fprintf(a.stdout, "Removed the worktrees of %s.\n", id.typed)
		}
		return nil
	}
	return cmd
}

func (a *app) worktreePrune() *cobra.Command {
	cmd := &cobra.Command{Use: "prune", Short: "Show what runs have left, with sizes, and delete what has landed", Args: cobra.NoArgs}
	pool := cmd.Flags().Bool("pool", false, "also empty the pool of parked worktrees")
	dryRun := cmd.Flags().Bool("dry-run", false, "delete nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		found := []run.Leftover{}
		err := a.withProject(func(runner *run.Runner) error {
			leftovers, err := runner.Prune(cmd.Context(), *pool, *dryRun)
			found = append(found, leftovers...)
			return err
		})
		if a.json && (err == nil || len(found) > 0) {
			return errors.Join(err, a.printJSON(map[string][]run.Leftover{"leftovers": found}))
		}
		if err == nil || len(found) > 0 {
			a.printLeftovers(found, *dryRun)
		}
		return err
	}
	return cmd
}

func (a *app) printLeftovers(found []run.Leftover, dryRun bool) {
	var parked int64
	for _, left := range found {
		name, verdict := task.Qualify(left.Repo, left.Name), "kept"
		if left.Kind == "task" || left.Kind == "pool" {
			name = fmt.Sprintf("%s (%s)", left.Name, sizeText(left.Bytes))
		}
		switch {
		case left.Deleted && dryRun:
			verdict = "would be deleted"
		case left.Deleted:
			verdict = "deleted"
		case left.Kind == "pool":
			parked += left.Bytes
		}
		fmt.Fprintf(a.stdout, "%s: %s (%s)\n", name, verdict, left.Why)
	}
	if len(found) == 0 {
		fmt.Fprintln(a.stdout, "Nothing to prune.")
	} else if parked > 0 {
		fmt.Fprintf(a.stdout, "The pool takes %s; `dojo exec worktree prune --pool` empties it.\n", sizeText(parked))
	}
}

func sizeText(bytes int64) string {
	size, units := float64(bytes), []string{"B", "kB", "MB", "GB", "TB"}
	for size >= 1000 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", size, units[0])
}
