package crash

import (
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"dojo/e2e/crash/intercept"
	"dojo/internal/testbed"
)

// A fault is something that goes wrong at one step.
type fault struct {
	name string
	// share is the fault's weight in a sample.
	share int
	// suits is nil for a fault that can come at any step.
	suits   func(intercept.Step) bool
	prepare func(*shop)
	// at decides the step itself, and after all later ones.
	at, after func(*shop, intercept.Step) syscall.Errno
	// clear ends the fault once dojo has ended.
	clear func(*shop)
}

func faults() []fault {
	all := []fault{runnerKilled(), powerCut(), interrupted(), gitFails(), gitKilled(), noSpace()}
	if os.Getenv("CRASH_TMPFS") != "" {
		all = append(all, diskFull())
	}
	return all
}

func runnerKilled() fault {
	return fault{name: "runner-killed", share: 3, at: func(_ *shop, step intercept.Step) syscall.Errno {
		_ = syscall.Kill(step.Dojo, syscall.SIGKILL)
		time.Sleep(200 * time.Millisecond) // a child that is at this step is still there when the resume starts
		return 0
	}}
}

// powerCut lets no process take another step. What was written but not synced does survive it.
func powerCut() fault {
	kill := func(_ *shop, step intercept.Step) syscall.Errno {
		_, _ = syscall.Kill(step.Dojo, syscall.SIGKILL), syscall.Kill(step.Thread, syscall.SIGKILL)
		return syscall.EIO
	}
	after := func(_ *shop, step intercept.Step) syscall.Errno {
		_ = syscall.Kill(step.Thread, syscall.SIGKILL)
		return syscall.EIO
	}
	return fault{name: "power-cut", share: 4, at: kill, after: after, clear: (*shop).KillAll}
}

func interrupted() fault {
	return fault{name: "interrupted", share: 1, at: func(_ *shop, step intercept.Step) syscall.Errno {
		_ = syscall.Kill(step.Dojo, syscall.SIGINT)
		time.Sleep(20 * time.Millisecond)
		return 0
	}}
}

// gitFails has one git call end with an error, having done nothing.
func gitFails() fault {
	return fault{
		name: "git-fails", share: 2,
		suits: func(step intercept.Step) bool { return step.Op == intercept.Exec },
		prepare: func(s *shop) {
			git, _ := exec.LookPath("git")
			s.Script("bin/git", `exec "`+git+`" "$@"`)
		},
		at:    func(*shop, intercept.Step) syscall.Errno { return syscall.ENOMEM },
		clear: func(s *shop) { _ = os.Remove(s.Path("bin/git")) },
	}
}

func gitKilled() fault {
	return fault{
		name: "git-killed", share: 2,
		suits: func(step intercept.Step) bool { return step.ByGit() && step.Op != intercept.Exec },
		at: func(_ *shop, step intercept.Step) syscall.Errno {
			_ = syscall.Kill(step.Thread, syscall.SIGKILL)
			return syscall.EIO
		},
	}
}

func needsSpace(step intercept.Step) bool {
	return slices.Contains([]intercept.Op{intercept.Create, intercept.Write, intercept.Mkdir, intercept.Link}, step.Op)
}

// noSpace fails every step that needs room, however much is freed.
func noSpace() fault {
	refuse := func(s *shop, step intercept.Step) syscall.Errno {
		if needsSpace(step) && (step.Op != intercept.Create || !s.Exists(step.Path)) {
			return syscall.ENOSPC
		}
		return 0
	}
	return fault{name: "no-space", share: 2, suits: needsSpace, at: refuse, after: refuse}
}

// diskFull fills the small file system that the bed is on.
func diskFull() fault {
	return fault{
		name: "disk-full", share: 1,
		suits: func(step intercept.Step) bool { return step.Op == intercept.Write },
		at: func(s *shop, _ intercept.Step) syscall.Errno {
			_ = os.WriteFile(s.Path("ballast"), make([]byte, diskSize), 0o600)
			return 0
		},
		clear: func(s *shop) { _ = os.Remove(s.Path("ballast")) },
	}
}

const diskSize = 8 << 20

// struck is how a command ended that a fault was meant for.
type struck struct {
	testbed.Result
	// before lists the steps that were taken before the fault. If it never came, they are all, and hit is not set.
	before []intercept.Step
	hit    bool
}

// strike runs a command, with the fault at the first step that when accepts.
func (s *shop) strike(f fault, when func(intercept.Step) bool, args ...string) struck {
	s.T.Helper()
	if f.prepare != nil {
		f.prepare(s)
	}
	var mu sync.Mutex
	var seen struck
	var where intercept.Step
	result := intercept.Start(s.Bed, "project", func(step intercept.Step) syscall.Errno {
		mu.Lock()
		act := f.after
		if !seen.hit && when(step) {
			seen.hit, where, act = true, step, f.at
		} else if !seen.hit {
			seen.before, act = append(seen.before, step), nil
		}
		mu.Unlock()
		if act == nil {
			return 0
		}
		return act(s, step)
	}, args...).Finish()
	if f.clear != nil {
		f.clear(s)
	}
	mu.Lock()
	defer mu.Unlock()
	s.log("%s at %s\nexit %d: %s%s", f.name, where, result.Code, result.Stdout, result.Stderr)
	return struck{result, slices.Clone(seen.before), seen.hit}
}

func (s *shop) log(format string, args ...any) {
	s.T.(interface{ Logf(string, ...any) }).Logf(format, args...)
}
