package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"dojo/internal/job"
	"dojo/internal/register"
	"dojo/internal/run"
	"dojo/internal/task"
)

func (a *app) execCommands() []*cobra.Command {
	return []*cobra.Command{a.execRun(), a.execResume(), a.execPlan(), a.worktreeCommand()}
}

// selection is what `exec run` is asked to run.
type selection struct {
	items, tasks   []string
	filter         register.Filter
	filtered, auto bool
	loop           bool
	ready          run.Auto
	job            job.Request
	plan           string
}

func (a *app) execRun() *cobra.Command {
	var f runFlags
	var s selection
	cmd := &cobra.Command{
		Use: "run", Short: "Run items, a job or schedule tasks, check the result and land it",
		Example: `  dojo exec run --register PJR-7K2M
  dojo exec run --register PJR-7K2M --resume --resume-note "Also cover the empty password"
  dojo exec run --register-filter --parallel 4 --on-failure continue
  dojo exec run --job job-bump --input version=2.0`,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&s.items, "register", nil, "the `items` to run, separated by spaces or commas")
	flags.BoolVar(&s.filtered, "register-filter", false, "run the open items that the next four flags pick")
	flags.StringSliceVar(&s.filter.Types, "register-types", nil, "only these `types`")
	flags.StringSliceVar(&s.filter.Priorities, "register-priorities", nil, "only these `priorities`")
	flags.StringSliceVar(&s.filter.Statuses, "register-statuses", nil, "these `statuses` instead of open")
	flags.IntVar(&s.filter.Limit, "register-limit", 0, "at most this many")
	flags.StringVar(&s.job.ID, "job", "", "the `job` to run")
	flags.StringArrayVar(&s.job.Inputs, "input", nil, "an input of the job: `name=value` (repeatable)")
	flags.StringVar(&s.job.ScheduledAt, "scheduled-at", "", "the `time` that the job's run stands for")
	flags.StringVar(&s.job.Trigger, "job-trigger", "", "manual, routine or ci")
	flags.StringSliceVar(&s.tasks, "task", nil, "the schedule `task` to run")
	flags.BoolVar(&s.auto, "auto", false, "run the schedule tasks that are ready")
	flags.BoolVar(&s.loop, "loop", false, "with --auto, go on until none is ready")
	flags.IntVar(&s.ready.Rounds, "max-rounds", 0, "with --loop, stop after this many rounds")
	flags.StringVar(&s.ready.Strategy, "strategy", "", "with --auto, critical-first or fifo")
	flags.StringVar(&s.ready.Track, "track", "", "with --auto, only this `track`")
	flags.StringVar(&s.plan, "plan", "", "run a plan `file`")
	flags.BoolVar(&f.Resume, "resume", false, "continue from wherever the run stopped; always safe to repeat")
	f.resumeFlags(flags)
	flags.BoolVar(&f.ForceRestart, "force-restart", false, "start again, keeping the earlier work under a ref")
	f.batchFlags(flags)
	f.allFlags(cmd)
	flags.Bool("join", false, "accepted for SpecDojo's sake: dojo's runs always share the project")
	flags.Bool("track-state", false, "accepted for SpecDojo's sake: dojo always records a task's state")
	_, _ = flags.MarkHidden("join"), flags.MarkHidden("track-state")
	cmd.MarkFlagsOneRequired("register", "register-filter", "job", "task", "auto", "plan")
	cmd.MarkFlagsMutuallyExclusive("register", "register-filter", "job", "task", "auto", "plan")
	cmd.MarkFlagsMutuallyExclusive("resume", "force-restart")
	unsupportedFlags(cmd, map[string]string{
		"post-review":        "use --review, and close the item with `dojo register close`",
		"deliverable":        "name the deliverable's schedule task with --task",
		"archive-on-success": "archive records with SpecDojo's `exec archive`",
		"unknown-scope":      "parallel items are always checked together before they land, so leave it out",
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := s.complete(cmd, args); err != nil {
			return &task.InputError{Err: err}
		}
		// As in SpecDojo, ready tasks always get worktrees.
		f.worktree = f.worktree || s.auto && !f.InPlace
		p, err := f.load(a)
		if err != nil {
			return err
		}
		f.KeepGoing = f.KeepGoing || s.auto && !cmd.Flags().Changed("on-failure")
		s.filter.Broken = func(err error) { a.warn(err) }
		return a.runBatch(p, f.Options, func(runner *run.Runner) ([]run.Result, error) { return s.run(cmd.Context(), runner, f.Options) })
	}
	return cmd
}

// complete gives the bare arguments to the flag that takes a list, and refuses flags that would be ignored.
func (s *selection) complete(cmd *cobra.Command, args []string) error {
	flags := cmd.Flags()
	switch {
	case flags.Changed("register"):
		if s.items = strings.FieldsFunc(strings.Join(append(s.items, args...), " "), func(r rune) bool { return strings.ContainsRune(", 　、，", r) }); len(s.items) == 0 {
			return errors.New("--register needs an item's id, such as PJR-7K2M")
		}
	case flags.Changed("job"):
		s.job.Inputs = append(s.job.Inputs, args...)
	case len(args) > 0:
		return fmt.Errorf("unexpected argument %q; see `dojo exec run --help`", args[0])
	}
	var errs []error
	for _, group := range [][]string{
		{"register-filter", "register-types", "register-priorities", "register-statuses", "register-limit"},
		{"job", "input", "scheduled-at", "job-trigger"},
		{"auto", "loop", "strategy", "track"},
		{"loop", "max-rounds"},
	} {
		for _, name := range group[1:] {
			if flags.Changed(name) && !flags.Changed(group[0]) {
				errs = append(errs, fmt.Errorf("--%s needs --%s", name, group[0]))
			}
		}
	}
	if flags.Changed("register-limit") && s.filter.Limit < 1 || flags.Changed("max-rounds") && s.ready.Rounds < 1 {
		errs = append(errs, errors.New("--register-limit and --max-rounds must be 1 or more"))
	}
	if !s.loop {
		s.ready.Rounds = 1
	}
	return errors.Join(errs...)
}

func (s *selection) run(ctx context.Context, runner *run.Runner, o run.Options) ([]run.Result, error) {
	switch {
	case s.filtered:
		ids, err := register.Select(runner.Project(), s.filter)
		if err != nil {
			return nil, err
		}
		return runner.Items(ctx, ids, o)
	case len(s.items) > 0:
		return runner.Items(ctx, s.items, o)
	case s.job.ID != "":
		return runner.Job(ctx, s.job, o)
	case s.auto:
		return runner.Ready(ctx, s.ready, o)
	case s.plan != "":
		return runner.Plan(ctx, s.plan, o)
	case len(s.tasks) > 0:
		return runner.Tasks(ctx, s.tasks, o)
	}
	return nil, task.BadInput("the flag that says what to run is empty")
}

func (a *app) execResume() *cobra.Command {
	f := runFlags{Options: run.Options{Resume: true}}
	var ids []string
	cmd := &cobra.Command{Use: "resume", Short: "Continue a schedule task or a job's run, or all unfinished schedule tasks"}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&ids, "task", nil, "the `task` to continue")
	due := flags.Bool("due", false, "only the schedule tasks that a rate limit stopped")
	f.resumeFlags(flags)
	f.batchFlags(flags)
	f.allFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		f.worktree = !f.InPlace
		p, err := f.load(a)
		if err != nil {
			return err
		}
		return a.runBatch(p, f.Options, func(runner *run.Runner) ([]run.Result, error) {
			if ids = append(ids, args...); len(ids) == 0 {
				ids, err = runner.UnfinishedTasks(*due)
			}
			if err != nil {
				return nil, err
			}
			return runner.Tasks(cmd.Context(), ids, f.Options)
		})
	}
	return cmd
}

func (a *app) execPlan() *cobra.Command {
	var id taskID
	var out string
	cmd := &cobra.Command{Use: "plan", Short: "Print the plan that an item or a schedule task would be run with"}
	id.flags(cmd)
	cmd.Flags().StringVar(&out, "out", "", "write it to this `file`, to edit and pass to exec run --plan")
	cmd.RunE = func(*cobra.Command, []string) error {
		if id.typed == "" {
			return task.BadInput("name an item with --register, or a schedule task with --task")
		}
		return a.withProject(func(runner *run.Runner) error {
			plan, err := runner.PlanText(id.typed, run.Options{InPlace: !runner.Project().Worktree})
			switch {
			case err != nil:
				return err
			case out != "":
				return writeNew(out, plan)
			case a.json:
				return a.printJSON(map[string]string{"plan": string(plan)})
			}
			_, err = a.stdout.Write(plan)
			return err
		})
	}
	return cmd
}

// execElsewhere has SpecDojo's other commands say where they are, instead of being unknown.
func execElsewhere() []*cobra.Command {
	var commands []*cobra.Command
	for _, name := range []string{"validate", "refresh", "archive", "cycle", "scheduler", "slots", "trial", "queue", "migrate-records", "scaffold", "build"} {
		advice := map[string]string{"scaffold": "`dojo config scaffold --provider` installs a provider's settings"}[name]
		commands = append(commands, &cobra.Command{
			Use: name, Hidden: true, DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return task.BadInput("`exec %s` is not supported by dojo; %s", name, cmp.Or(advice, "run it with SpecDojo, which works on the same files"))
			},
		})
	}
	return commands
}
