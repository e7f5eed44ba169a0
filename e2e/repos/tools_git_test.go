//go:build tools

package repos

import (
	"strings"
	"testing"

	"dojo/internal/testbed"
)

func TestToolsLFS(t *testing.T) {
	t.Parallel()
	const lfs = "git lfs install; git lfs track '*.bin'; put src/0.bin large0\n" + commit
	const real = "[ $(cat src/0.bin) = large0 ]; [ $(cat src/$n.bin) = large$n ]\n" + clean
	s := shape{
		make: lfs, sees: "[ $(cat src/$((n - 1)).bin) = large$((n - 1)) ]\n" + clean, edit: "put src/$n.bin large$n", then: real,
		after: real + "git show main:src/$n.bin | grep '^oid sha256:'; git lfs fsck --objects; [ ! -e dev ]; [ " + changed + ` = "src/$n.bin src/main.txt" ]`,
	}
	t.Run("files", s.prove)
	s.make = lfs + reclone("")
	t.Run("in a clone", s.prove)
	s.make = "put src/early.bin raw\n" + commit + strings.Replace(lfs, "git add -A", "git add .gitattributes src/0.bin", 1) + "git update-index --assume-unchanged src/early.bin"
	s.sees, s.edit, s.then = "", s.edit+"; touch src/early.bin", ""
	t.Run("beside a file that was committed without it", s.prove)
	t.Run("in a submodule", shape{
		make: "git config --global protocol.file.allow always; git init -q ../lib; (cd ../lib\n" + lfs + `); git submodule -q add "file://$BED/lib" lib` + "\n" + commit + "rm -rf ../lib",
		sees: "[ $(cat lib/src/0.bin) = large0 ]\n" + clean, then: "[ $(cat lib/src/0.bin) = large0 ]\n" + clean,
	}.prove)
}

func TestToolsSigning(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ key, program string }{
		"ssh": {`ssh-keygen -qt ed25519 -N '' -f key; echo "user@example.test $(cat key.pub)" >signers
			git config --global gpg.format ssh; git config --global user.signingKey "$BED/key"
			git config --global gpg.ssh.allowedSignersFile "$BED/signers"`, "ssh-keygen"},
		"gpg": {`gpg -q --batch --passphrase '' --quick-generate-key 'Test User <user@example.test>' ed25519`, "gpg"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bed := testbed.New(t, "api", "web")
			bed.Set(testbed.Config, "projects.shop.repos.1.integration_strategy", "ff")
			bed.WriteItem(testbed.Item{ID: item(2)})
			bed.Agent("edit_all $call")
			t.Cleanup(func() { bed.Shell("gpgconf --kill all") })
			bed.Shell(c.key + "\ngit config --global commit.gpgSign true; for repo in api web project; do git -C $repo tag start; done")
			bed.Run(item(1)).Exits(0)

			// The signer gives up in the last repository, when the others are ready.
			bed.Script("bin/"+c.program, `case $PWD in */project) if marked refuse; then echo 'the key is locked' >&2; exit 1; fi; esac
				PATH=${PATH#*"$BED/bin:"} exec `+c.program+` "$@"`)
			bed.Agent("edit_all $call; mark refuse")
			const products = "git -C api rev-parse main; git -C web rev-parse main"
			before := bed.Shell(products)
			bed.Run(item(2)).Exits(1).Says("sign")
			if bed.Shell(products) != before || len(bed.Locks()) > 0 {
				t.Fatalf("a branch moved, or locks are left: %v", bed.Locks())
			}
			bed.Shell("rm refuse")
			bed.Run(item(2), "--resume").Exits(0)
			bed.WantLanded(item(2))
			for _, repo := range bed.Repos {
				if marks := bed.Git(repo, "log", "--format=%G?", "start..main"); marks == "" || strings.Trim(marks, "G\n") != "" {
					t.Errorf("%s has commits that do not verify:\n%s", repo, bed.Git(repo, "log", "--format=%G? %s", "start..main"))
				}
			}
		})
	}
}

func TestToolsHookManagers(t *testing.T) {
	t.Parallel()
	const stamp = "cp src/main.txt src/stamp && git add src/stamp"
	const stamped = "[ $(cat src/stamp) = $n ]\n" + clean
	const state = `(git config --local -l; cat "$(git rev-parse --git-path hooks)"/*)`
	for name, files := range map[string]string{
		"husky":    "put .husky/pre-commit '" + stamp + `'; put .husky/commit-msg 'echo "Vetted: yes" >>"$1"'; installer=husky`,
		"lefthook": `put lefthook.yml '{pre-commit: {commands: {a: {run: "` + stamp + `"}}}, commit-msg: {commands: {a: {run: "echo Vetted: yes >>{1}"}}}}'; installer='lefthook install'`,
	} {
		t.Run(name, shape{
			// The package is copied in by the install, so hooks written from a worktree would name that worktree.
			make: files + `
				modules=$(dirname "$(dirname "$(readlink "$(command -v ` + name + `)")")")
				put package.json "{\"scripts\": {\"prepare\": \"cp -R $modules . && $installer\"}}"; npm install
				` + commit + state + " >../state",
			then: stamped, after: stamped + "git log -1 main | grep Vetted; git log -1 main^2 | grep Vetted; " + state + " | cmp - ../state",
		}.prove)
	}
}
