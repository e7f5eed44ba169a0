package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/run"
	"dojo/internal/task"
)

// runFlags are the flags of every command that starts or continues runs.
type runFlags struct {
	run.Options
	worktree                                              bool
	worktreeBase, defaults, onFailure, resumeFrom, ifBusy string
	targets, branches                                     []string
}

func (f *runFlags) agentFlags(flags *pflag.FlagSet) {
	agents := &f.Agents
	flags.StringVar(&agents.By, "by", "", "the `agent` that does the work, with no reporter")
	flags.StringVar(&agents.Executor, "executor-by", "", "the executor's `nickname`, or a list of <item>=<nickname>")
	flags.StringVar(&agents.Reporter, "reporter-by", "", "the reporter's `nickname`, or a list of <item>=<nickname>")
	flags.StringVar(&agents.EditBy, "edit-by", "", "the `agent` for edit tasks")
	flags.StringVar(&agents.ReviewBy, "review-by", "", "the `agent` for review tasks")
	flags.StringVar(&agents.OnRateLimit, "on-rate-limit", "", "stop, wait or fallback")
	flags.StringVar(&agents.FallbackExecutor, "fallback-executor-by", "", "the `agent` to fall back to")
	flags.StringVar(&agents.FallbackReporter, "fallback-reporter-by", "", "the `agent` that reports after a fallback")
	flags.Float64Var(&f.MaxCost, "max-cost", 0, "start no agent once the agents have cost this many `dollars`")
}

func (f *runFlags) placeFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.targets, "integration-branch", nil, "land on this branch: `<repo>=<branch>` (repeatable)")
	flags.StringArrayVar(&f.branches, "branch", nil, "name the work branch: `<repo>=<name>` (repeatable)")
	flags.StringVar(&f.worktreeBase, "worktree-base", "", "the `folder` for worktrees")
	flags.StringVar(&f.defaults, "exec-defaults", "", "another exec-defaults `file`")
	flags.StringVar(&f.ifBusy, "if-busy", "fail", "fail, wait or skip if the item, or SpecDojo, is already running")
	flags.BoolVar(&f.DryRun, "dry-run", false, "show what would happen, and change nothing")
}

func (f *runFlags) allFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.Review, "review", false, "stop after the checks, until dojo exec approve")
	f.agentFlags(flags)
	flags.BoolVar(&f.worktree, "worktree", false, "run in worktrees, even where the project's default is in place")
	flags.BoolVar(&f.InPlace, "in-place", false, "run in your own checkout")
	flags.BoolVar(&f.Commit, "register-commit", false, "commit what a run in place changed")
	f.placeFlags(flags)
	cmd.MarkFlagsMutuallyExclusive("worktree", "in-place")
}

func (f *runFlags) resumeFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.Notes, "resume-note", nil, "send the agent back to work with this `feedback`")
	flags.StringVar(&f.resumeFrom, "resume-from", "", "executor, to run the agent again on the work so far")
}

func (f *runFlags) batchFlags(flags *pflag.FlagSet) {
	flags.IntVar(&f.Parallel, "parallel", 1, "how many tasks run at once")
	flags.StringVar(&f.onFailure, "on-failure", "stop", "stop or continue when a task does not land")
}

// load reads the project, and turns the flags into its options.
func (f *runFlags) load(a *app) (*config.Project, error) {
	if err := f.parse(); err != nil {
		return nil, &task.InputError{Err: err}
	}
	p, err := a.loadWith(config.Options{ExecDefaults: f.defaults})
	if err != nil {
		return nil, err
	}
	if f.worktreeBase != "" {
		if p.WorktreeBase = f.worktreeBase; !filepath.IsAbs(f.worktreeBase) {
			p.WorktreeBase = filepath.Join(p.Root, f.worktreeBase)
		}
	}
	f.InPlace = f.InPlace || !p.Worktree && !f.worktree
	switch {
	case f.Commit && !f.InPlace:
		fmt.Fprintln(a.stderr, "dojo: --register-commit has no effect here: a run in worktrees always commits")
	case f.InPlace && (f.Parallel > 1 || len(f.Targets)+len(f.Branches) > 0):
		return nil, task.BadInput("--parallel, --integration-branch and --branch need worktrees; add --worktree")
	}
	for _, setting := range p.Unsupported {
		fmt.Fprintln(a.stderr, "dojo: warning:", setting)
	}
	return p, nil
}

func (f *runFlags) parse() error {
	var targetsErr, branchesErr error
	f.Targets, targetsErr = branchesByRepo("--integration-branch", f.targets)
	f.Branches, branchesErr = branchesByRepo("--branch", f.branches)
	f.KeepGoing, f.FromExecutor, f.IfBusy = f.onFailure == "continue", f.resumeFrom != "", run.Busy(f.ifBusy)
	errs := []error{
		targetsErr, branchesErr, oneOf("--on-failure", f.onFailure, "stop", "continue"), oneOf("--resume-from", f.resumeFrom, "executor"),
		oneOf("--if-busy", f.ifBusy, "fail", "wait", "skip"), oneOf("--on-rate-limit", f.Agents.OnRateLimit, "stop", "wait", "fallback"),
	}
	if f.Parallel < 0 || f.Parallel == 0 && f.onFailure != "" {
		errs = append(errs, errors.New("--parallel must be 1 or more"))
	}
	if !(f.MaxCost >= 0) {
		errs = append(errs, errors.New("--max-cost must be an amount in US dollars"))
	}
	if (f.FromExecutor || len(f.Notes) > 0) && !f.Resume {
		errs = append(errs, errors.New("--resume-note and --resume-from continue a run; add --resume"))
	}
	if slices.ContainsFunc(f.Notes, func(note string) bool { return strings.TrimSpace(note) == "" }) {
		errs = append(errs, errors.New("--resume-note is empty; say what the agent should do, or use --resume-from executor"))
	}
	return errors.Join(errs...)
}

func oneOf(flag, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s cannot be %q; use %s", flag, value, strings.Join(allowed, " or "))
}

func branchesByRepo(flag string, pairs []string) (map[config.RepoName]git.Branch, error) {
	branches := map[config.RepoName]git.Branch{}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		repo, branch := config.RepoName(strings.TrimSpace(name)), git.Branch(strings.TrimSpace(value))
		if repo == "" || !branch.Valid() {
			return nil, fmt.Errorf("%s takes <repo>=<branch>, with a valid branch name, not %q", flag, pair)
		}
		if earlier, twice := branches[repo]; twice && earlier != branch {
			return nil, fmt.Errorf("%s names two branches for %s; keep one", flag, repo)
		}
		branches[repo] = branch
	}
	return branches, nil
}

// unsupportedFlags makes SpecDojo's flags that dojo lacks fail with the reason. Each entry is name, then advice.
func unsupportedFlags(cmd *cobra.Command, advice map[string]string) {
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && advice[unknown.GetSpecifiedName()] != "" {
			return fmt.Errorf("SpecDojo's --%s is not supported: %s", unknown.GetSpecifiedName(), advice[unknown.GetSpecifiedName()])
		}
		return err
	})
}

// inRoutine reports whether SpecDojo's scheduler started this command, and so wants to be told apart when it is busy.
func inRoutine() bool { return os.Getenv("SPECDOJO_ROUTINE_EXEC") == "1" }
