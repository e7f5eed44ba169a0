package agent

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dojo/internal/agent/provider"
	"dojo/internal/proc"
)

// confinement says what will be in force for the member's next launch. A sandbox cannot start under Landlock, so a
// program that has one switched on is never wrapped. One that is off stays off where Landlock can do its job: on
// Linux, Claude Code's leaves placeholder files in the worktrees when it is killed.
func (m *member) confinement(ctx context.Context) provider.Confinement {
	wrap := m.builtIn()
	if m.Confine != nil {
		wrap = *m.Confine
	}
	if wrap = wrap && proc.CanConfine(); !wrap && !m.builtIn() {
		return provider.Unconfined
	}
	sandbox := m.adapter.Sandbox
	on := sandbox != nil && (sandbox.Chosen == nil || sandbox.Chosen(m.root))
	switch {
	case m.builtIn() && sandbox != nil && (on || !wrap) && works(ctx, sandbox):
		return provider.OwnSandbox
	case wrap && (m.builtIn() || !on):
		return provider.Landlock
	}
	return provider.Unconfined
}

func works(ctx context.Context, sandbox *provider.Sandbox) bool {
	return !slices.ContainsFunc(sandbox.Probes, func(argv []string) bool {
		exit, err := proc.Supervise(ctx, proc.Cmd{Argv: argv, Timeout: 10 * time.Second})
		return err != nil || !exit.OK()
	})
}

// writable lists all that a launch under Landlock may write.
func (m *member) writable(g provider.Grant) []string {
	paths := append([]string{g.Temp}, outside(g.Checkouts, "/dev/shm")...)
	if !g.ReadOnly {
		paths = slices.Concat(paths, []string{g.Dir}, g.Extra, g.Caches)
	}
	home, err := os.UserHomeDir()
	if err != nil || m.adapter.State == nil {
		return paths
	}
	for _, dir := range m.adapter.State(home) {
		_ = os.MkdirAll(dir, 0o700) // the program could not; it will say so if it needs the folder
		paths = append(paths, around(resolved(g.Checkouts), dir)...)
	}
	for _, file := range m.adapter.StateFiles {
		paths = append(paths, filepath.Join(home, file))
	}
	return paths
}

// caches lists the existing folders where build tools keep downloads and compiled code. It has none with programs
// on the user's PATH, such as ~/go/bin or ~/.cargo/bin.
func caches(checkouts []string) []string {
	var dirs []string
	if dir, err := os.UserCacheDir(); err == nil && os.MkdirAll(dir, 0o700) == nil {
		dirs = append(dirs, dir)
	}
	for _, variable := range []string{"GOCACHE", "GOMODCACHE", "npm_config_cache", "YARN_CACHE_FOLDER", "UV_CACHE_DIR",
		"PIP_CACHE_DIR", "CARGO_TARGET_DIR", "GRADLE_USER_HOME", "CCACHE_DIR"} {
		dirs = append(dirs, os.Getenv(variable))
	}
	under := func(variable, usual string, names ...string) {
		base := os.Getenv(variable)
		if base == "" {
			base = filepath.Join(os.Getenv("HOME"), usual)
		}
		for _, name := range names {
			dirs = append(dirs, filepath.Join(base, name))
		}
	}
	under("GOPATH", "go", "pkg")
	under("CARGO_HOME", ".cargo", "registry", "git")
	under("HOME", "", ".cache", ".npm", ".bun/install/cache", ".yarn/berry", ".local/share/pnpm/store", "Library/pnpm/store",
		".m2/repository", ".gradle", ".nuget/packages")
	dirs = outside(checkouts, dirs...)
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// outside returns as much of the folders as can be granted without any part of a checkout.
func outside(checkouts []string, dirs ...string) []string {
	checkouts = resolved(checkouts)
	var parts []string
	for _, dir := range resolved(dirs) {
		if !slices.ContainsFunc(checkouts, func(checkout string) bool { return within(checkout, dir) }) {
			parts = append(parts, around(checkouts, dir)...)
		}
	}
	return parts
}

// around replaces a folder that holds a checkout by its other subfolders, since a grant can have no exceptions.
func around(checkouts []string, dir string) []string {
	if slices.Contains(checkouts, dir) {
		return nil
	}
	if !slices.ContainsFunc(checkouts, func(checkout string) bool { return within(dir, checkout) }) {
		return []string{dir}
	}
	var parts []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			parts = append(parts, around(checkouts, filepath.Join(dir, entry.Name()))...)
		}
	}
	return parts
}

// resolved keeps the absolute paths that exist, and follows their links.
func resolved(paths []string) []string {
	var targets []string
	for _, path := range paths {
		if target, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(path) {
			targets = append(targets, target)
		}
	}
	return targets
}

func within(dir, path string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}
