package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"dojo/internal/git"
	"dojo/internal/proc"
	"dojo/internal/task"
)

const setupTimeout = time.Hour

// mayBuild is known before the install, which may be what brings SpecDojo.
func (s *setup) mayBuild() bool {
	if s.Repo.Setup.SkipBuild {
		return false
	}
	if len(s.Repo.Setup.Build) > 0 {
		return true
	}
	_, onPath := proc.Locate("specdojo")
	return exists(filepath.Join(s.Dir(), ".specdojo", "specdojo.config.json")) && (onPath || exists(filepath.Join(s.Dir(), "package.json")))
}

func (s *setup) build() []step {
	if !s.mayBuild() {
		return nil
	}
	if argv := s.Repo.Setup.Build; len(argv) > 0 {
		return []step{{argv: argv, dir: s.top()}}
	}
	program := "node_modules/.bin/specdojo"
	if !exists(filepath.Join(s.Dir(), program)) {
		program = "specdojo"
	}
	return []step{{argv: []string{program, "build"}, dir: s.top(), detected: true}}
}

func (s *setup) run(ctx context.Context, group int) (ran bool, err error) {
	steps := s.build()
	if group < len(s.plan.groups) {
		steps = s.plan.groups[group]
	}
	if group == 1 && s.Git.HasHook("post-checkout") {
		ran = true
		if err := s.postCheckout(ctx); err != nil {
			return ran, err
		}
	}
	for _, st := range steps {
		name := strings.Join(st.argv, " ")
		if st.dir != s.top() {
			name += " in " + path.Clean(s.Git.Relative(st.dir))
		}
		if _, found := proc.Locate(st.argv[0]); st.detected && !found && !strings.Contains(st.argv[0], "/") {
			s.did("%s skipped (%s is not installed)", name, st.argv[0])
			continue
		}
		ran = true
		switch err := s.command(ctx, st, name); {
		case err == nil:
			s.did("ran %s", name)
		case s.isStray(st, err):
			s.did("%s skipped (there is no %s beside the lock file)", name, st.manifest)
		default:
			return ran, err
		}
	}
	return ran, nil
}

// isStray reports an install that failed for want of the manifest that its lock file once belonged to.
func (s *setup) isStray(st step, err error) bool {
	failure, failed := errors.AsType[*task.Failure](err)
	return failed && st.manifest != "" && strings.Contains(failure.Output, st.manifest) && !exists(s.path(path.Join(st.dir, st.manifest)))
}

func (s *setup) command(ctx context.Context, st step, name string) error {
	s.Running(name)
	tail := &proc.Tail{Max: 16 << 10}
	output := io.MultiWriter(tail, s.Log)
	exit, err := proc.Supervise(ctx, proc.Cmd{
		Argv: st.argv, Dir: s.path(st.dir), Env: s.environment(st), Mark: s.Mark, Stdout: output, Stderr: output, Timeout: setupTimeout,
	})
	if ctx.Err() != nil || err == nil && exit.OK() {
		return ctx.Err()
	}
	ending := exit.String()
	if err != nil {
		ending = err.Error()
	}
	failure := task.Fail(task.SetupFailed, s.Repo.Name, "setup failed: %s (%s)", name, ending)
	failure.Output = tail.String()
	failure.Fix = fmt.Sprintf("Mend the command, or replace it with repos.%s.install or .build in .specdojo/dojo.yaml.", s.Repo.Name)
	return failure
}

// environment switches hook installers off, since hooks are shared with the user's checkout. It also asks for copies
// of packages: a link into a store would let an edit here reach every other folder that has the package.
func (s *setup) environment(st step) []string {
	env := slices.Concat([]string{
		"HUSKY=0", "LEFTHOOK=0", "SKIP_INSTALL_SIMPLE_GIT_HOOKS=1", "SKIP_SIMPLE_GIT_HOOKS=1",
		"npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false", "UV_LINK_MODE=copy", "YARN_NM_MODE=classic",
	}, s.Env)
	program := path.Base(st.argv[0])
	if program == "pnpm" {
		for _, setting := range []string{"package_import_method=clone-or-copy", "enable_global_virtual_store=false"} {
			env = append(env, "npm_config_"+setting, "pnpm_config_"+setting)
		}
	}
	// lefthook installs whatever LEFTHOOK says, so it is shown a hooks folder that goes with the next reset.
	if slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, program) || s.usesLefthook() {
		n, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT"))
		env = append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", n+1),
			fmt.Sprintf("GIT_CONFIG_KEY_%d=core.hooksPath", n), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", n, s.own("hooks")))
	}
	return env
}

func (s *setup) usesLefthook() bool {
	found, _ := filepath.Glob(filepath.Join(escape(s.Root), "*lefthook.*"))
	return len(found) > 0
}

// postCheckout runs the hook as `git worktree add` does. As there, it cannot undo the checkout.
func (s *setup) postCheckout(ctx context.Context) error {
	head, err := s.Git.Head(s.checkout)
	if err != nil {
		return err
	}
	err = s.Git.RunHook(ctx, git.Hook{
		Name: "post-checkout", Args: []string{strings.Repeat("0", len(head)), string(head), "1"}, Dir: s.Root, Mark: s.Mark,
	})
	if refusal, ok := errors.AsType[*git.HookError](err); ok {
		s.did("%v", refusal)
		return nil
	}
	return err
}
