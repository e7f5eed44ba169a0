package repos

import (
	"testing"

	"dojo/internal/testbed"
)

// withSubmodule gives api the submodule src/lib, at the first of its tags v0 to v2. It has a submodule too.
const withSubmodule = `git config --global protocol.file.allow always
	for repo in inner lib; do git init -q ../$repo; done
	(cd ../inner; put deep x; git add .; git commit -qm Start)
	(cd ../lib; git submodule -q add "file://$BED/inner"; for v in 0 1 2; do put version $v; git add .; git commit -qm $v; git tag v$v; done)
	git submodule -q add "file://$BED/lib" src/lib; git -C src/lib checkout -q v0; git add .; git submodule -q update --init --recursive
	` + commit

func TestSubmodules(t *testing.T) {
	t.Parallel()
	const filled = "[ $(cat src/lib/version) = 0 ]; [ -f src/lib/inner/deep ]\n" + clean
	const offline = "rm -rf ../lib ../inner\n"
	for name, s := range map[string]shape{
		"nested":  {make: withSubmodule + offline, sees: filled, edit: "put src/lib/.git/mark x", then: filled + "[ ! -e src/lib/.git/mark ]", after: filled},
		"shallow": {make: withSubmodule + reclone("--recurse-submodules --shallow-submodules") + offline, sees: filled + "git -C src/lib log", then: filled},
		"partial": {make: withSubmodule + "git -C ../lib config uploadpack.allowFilter true\n" +
			reclone("--recurse-submodules --also-filter-submodules --filter=blob:none"), sees: filled, then: filled},
		"deinitialised": {make: withSubmodule + offline + "git submodule -q deinit --all", sees: filled, then: filled},
		"in a linked worktree": {
			make: withSubmodule + "cd ..; mv api first; git -C first switch -qc side; git -C first worktree add -q ../api main\n" + offline,
			sees: filled, then: filled,
		},
		"initialised later": {
			make:  withSubmodule + reclone(""),
			sees:  `if [ $n = 1 ]; then [ -z "$(ls -A src/lib)" ]; else ` + filled + "fi",
			after: "git submodule -q update --init --recursive",
		},
		"initialised by the agent": {
			make: withSubmodule + reclone(""), sees: `[ -z "$(ls -A src/lib)" ]`, edit: "git submodule -q update --init --recursive",
			after: "[ " + changed + " = src/main.txt ]",
		},
		"the pointer moves": {
			make: withSubmodule + "git config submodule.recurse true",
			sees: "[ $(cat src/lib/version) = $((n - 1)) ]", edit: "git -C src/lib checkout -q v$n", then: "[ $(cat src/lib/version) = $n ]\n" + clean,
			after: "[ $(git rev-parse main:src/lib) = $(git -C ../lib rev-parse v$n) ]; git submodule -q update\n" + clean,
		},
		"removed": {
			make: withSubmodule + allowGitmodules, sees: "[ $n = 1 ] || [ ! -e src/lib ]", edit: "[ $n = 2 ] || git rm -q src/lib", then: "[ ! -e src/lib ]",
			after: `[ -z "$(git ls-tree main src/lib)" ]; [ -f src/lib/version ]`,
		},
		"replaced by its files": {
			make: withSubmodule + allowGitmodules + "git submodule -q deinit --all",
			edit: "[ $n = 2 ] || git rm -q src/lib; put src/lib/version own$n", then: "[ $(cat src/lib/version) = own$n ]; [ ! -e src/lib/.git ]",
			after: "[ $(git show main:src/lib/version) = own$n ]\n" + clean,
		},
	} {
		t.Run(name, s.prove)
	}
}

const allowGitmodules = `(cd ../project; echo 'repos: {api: {allow: [.gitmodules]}}' >>` + testbed.Settings + "\n" + commit + ")\n"

func TestWhatOnlyTheWorktreesSubmoduleHasNeverLandsAndIsKept(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ make, edit string }{
		"an edit":                   {"", "put src/lib/work precious"},
		"a nested edit":             {"", "put src/lib/inner/work precious"},
		"a commit":                  {"", "cd src/lib; put work precious; " + commit + "git tag precious"},
		"a commit in its own clone": {reclone(""), "git submodule -q update --init; cd src/lib; put work precious; " + commit + "git tag precious"},
		"a file in an empty one":    {reclone(""), "put src/lib/work precious"},
		"a new one":                 {allowGitmodules, `git submodule -q add "file://$BED/inner" src/new; put src/new/work precious`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed := testbed.New(t, "api")
			bed.Shell("cd api\n" + withSubmodule + c.make)
			bed.Agent("edit_all; cd ../api\n" + c.edit)
			bed.Run(testbed.ItemID).Exits(1).Says("api:src/")
			bed.Dojo("exec", "approve", "--register", testbed.ItemID, "--yes")
			bed.Run(testbed.ItemID, "--resume").Exits(1)
			bed.WantWaiting(testbed.ItemID)
			bed.Dojo("exec", "abandon", "--register", testbed.ItemID, "--yes").Exits(0).Says("rescued")
			bed.Shell(`work=$(find trees/rescued -name work); grep precious "$work"; cd "${work%/work}"; [ ! -e .git ] || git log -1`)
		})
	}
}
