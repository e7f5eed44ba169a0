package workspace

import (
	"path"
	"slices"
	"strings"

	"dojo/internal/inventory"
)

// step is one command of setup.
type step struct {
	argv []string
	// dir is relative to the worktree's top.
	dir string
	// inputs are patterns, below dir, for the tracked files that the result depends on.
	inputs []string
	// keep is set where the result may be reused.
	keep bool
	// detected steps are skipped where their program is not installed; the owner's own are not.
	detected bool
	// manifest is the file without which a lock file is only a stray.
	manifest string
}

// manager returns the install that goes with a lock file. Of several for one language, the lowest rank wins.
func manager(lockFile string) (s step, language string, rank int) {
	node := func(argv ...string) step {
		return step{argv: argv, keep: true, manifest: "package.json", inputs: []string{
			lockFile, "**/package.json", ".npmrc", ".yarnrc*", ".pnpmfile.*", "pnpm-workspace.yaml", "bunfig.toml",
			".nvmrc", ".node-version", ".tool-versions", "mise.toml",
			"patches/**", ".yarn/{patches,releases,plugins}/**", "**/*.prisma", "**/*.tgz",
		}}
	}
	other := func(command, manifest string, inputs ...string) step {
		return step{argv: strings.Fields(command), manifest: manifest, inputs: append(inputs, lockFile)}
	}
	switch lockFile {
	case "pnpm-lock.yaml":
		return node("pnpm", "install", "--frozen-lockfile"), "node", 0
	case "yarn.lock":
		return node("yarn", "install", "--frozen-lockfile"), "node", 1
	case "bun.lock", "bun.lockb":
		return node("bun", "install", "--frozen-lockfile", "--backend=copyfile"), "node", 2
	case "package-lock.json", "npm-shrinkwrap.json":
		return node("npm", "ci"), "node", 3
	case "uv.lock":
		return other("uv sync --frozen", "pyproject.toml", "**/pyproject.toml", "uv.toml", ".python-version"), "python", 0
	case "go.sum":
		return other("go mod download", "go.mod", "go.mod"), "go", 0
	case "Cargo.lock":
		return other("cargo fetch --locked", "Cargo.toml"), "rust", 0
	}
	return step{}, "", 0
}

// foreign reports whether a folder holds test data or other people's code, whose lock files are not the project's.
func foreign(folder string) bool {
	return slices.Contains([]string{
		"testdata", "test-data", "test_data", "fixtures", "__fixtures__", "test-fixtures", "__tests__", "__snapshots__",
		"vendor", "vendored", "third_party", "third-party", "node_modules",
	}, folder)
}

// installs returns the owner's install, or else one for every tracked lock file.
func (w *Worktree) installs() []step {
	setup := w.Repo.Setup
	if setup.SkipInstall {
		return nil
	}
	steps := w.detect()
	if len(setup.Install) > 0 {
		own := step{argv: setup.Install, dir: w.top(), keep: len(setup.Keep) > 0}
		for _, s := range steps {
			own.keep = own.keep || s.keep
			for _, input := range s.inputs {
				own.inputs = append(own.inputs, "**/"+strings.TrimPrefix(input, "**/"))
			}
		}
		if len(setup.LockFiles) > 0 {
			own.inputs = nil
		}
		steps = []step{own}
	}
	return steps
}

func (w *Worktree) detect() []step {
	type place struct{ dir, language string }
	var steps []step
	index, ranks := map[place]int{}, map[place]int{}
	w.files.Visit("", func(f inventory.File) bool {
		dir, name := path.Split(f.Path)
		if f.Folder {
			// A project in a subfolder may be part of a workspace whose lock file is further up.
			inside, above := strings.HasPrefix(f.Path, w.Git.Prefix), strings.HasPrefix(w.Git.Prefix, f.Path+"/")
			return f.Tag == tracked && (above || inside && !foreign(name) && w.submoduleOf(f.Path) == "")
		}
		s, language, rank := manager(name)
		if language == "" || f.Tag != tracked {
			return false
		}
		s.dir, s.detected = strings.TrimSuffix(dir, "/"), true
		if s.argv[0] == "yarn" && exists(w.path(dir+".yarnrc.yml")) {
			s.argv[2] = "--immutable"
		}
		here := place{dir, language}
		if i, seen := index[here]; !seen {
			index[here], ranks[here], steps = len(steps), rank, append(steps, s)
		} else if rank < ranks[here] {
			ranks[here], steps[i] = rank, s
		}
		return false
	})
	// An outer install may clear what lies below it, so it goes first.
	slices.SortStableFunc(steps, func(a, b step) int { return len(a.dir) - len(b.dir) })
	return steps
}

// top is the repository's declared path, relative to the worktree's top.
func (w *Worktree) top() string { return strings.TrimSuffix(w.Git.Prefix, "/") }
