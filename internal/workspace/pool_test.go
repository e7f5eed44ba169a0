package workspace

import (
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const application = "put package-lock.json 1; put .worktreeinclude .env; put .env secret; put conf/.env inner; put only/file x"

func TestAReusedWorktreeIsLikeANewOne(t *testing.T) {
	t.Parallel()
	const gitDir = `"$(git rev-parse --git-dir)"`
	for name, c := range map[string]struct{ agent, user string }{
		"new files":        {agent: "put new/deep/file x; put src/debug.log x; mkdir -p empty/too; mkfifo pipe.log; put node_modules/.cache/x x"},
		"hidden edits":     {agent: "git update-index --assume-unchanged src/a; git update-index --skip-worktree src/b; cp -p src/a t; echo z >src/a; touch -r t src/a; rm src/b"},
		"permissions":      {agent: "put ro/in/x x; chmod 500 ro/in ro src; chmod 600 src/a; chmod 2700 node_modules; chmod 0 only; chmod 710 ."},
		"dependencies":     {agent: "echo broken >node_modules/lib"},
		"included files":   {agent: "echo leaked >.env; rm conf/.env", user: "put .env rotated"},
		"no more includes": {user: "rm .env conf/.env"},
		"links to outside": {agent: "rm -r conf src node_modules; for d in conf src node_modules; do ln -s ../../../repo/conf $d; done"},
		"a merge":          {agent: "git switch -qc side; echo 1 >src/a; git commit -qam 1; git switch -q -; echo 2 >src/a; git commit -qam 2; git merge side || git branch -qD side"},
		"git's notes":      {agent: "git bisect start; git update-ref refs/worktree/x HEAD; git worktree lock .; touch " + gitDir + "/index.lock"},
		"a damaged index":  {agent: "echo junk >" + gitDir + "/index"},
		"a split index":    {agent: "put n x; git add -N n; git update-index --split-index --index-version 4 --untracked-cache"},
		"sparse checkout":  {agent: "git sparse-checkout set only"},
		"own settings":     {agent: "git config extensions.worktreeConfig true; git config --worktree core.pager evil; rm " + gitDir + "/dojo-inventory"},
		"new attributes":   {agent: "put node_modules/extra x", user: "put .gitattributes '* eol=crlf'" + commit},
		"user's settings":  {user: "git config core.autocrlf true"},
		"no more packages": {user: "git rm -q package-lock.json" + commit},
		"a package moves":  {agent: "put only/node_modules/x x", user: "git mv package-lock.json src; git rm -rq only" + commit},
		"a vendored file":  {user: "put node_modules/own x; git add -f node_modules/own; put install.sh 'echo installed >node_modules/lib'" + commit},
	} {
		for _, when := range []string{"before", "after"} {
			if c.user == "" && when == "after" {
				continue
			}
			t.Run(name+" "+when+" parking", func(t *testing.T) {
				s := newSite(t, application)
				first, _ := s.start()
				if when == "before" {
					s.user(c.user)
				}
				parked := s.finish(first, c.agent)
				if secrets := s.sh(s.root, "find trees -name .env"); secrets != "" {
					t.Errorf("%s was parked with %s", parked, secrets)
				}
				if when == "after" {
					s.user(c.user)
				}
				reused, _ := s.start()
				fresh, _ := s.start()
				if wrong := cmp.Diff(s.portrait(fresh), s.portrait(reused)); wrong != "" {
					t.Errorf("-new +reused:\n%s", wrong)
				}
				if name != "no more includes" {
					s.user("grep -q inner conf/.env")
				}
			})
		}
	}
}

func TestAnUnfitEntryIsPassedOver(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		spared bool
	}{
		"deleted":           {script: `rm -rf "$PWD"`},
		"unlinked":          {script: "rm .git"},
		"unregistered":      {script: `rm -rf "$(git rev-parse --git-dir)"`},
		"without inventory": {script: `echo junk >"$(git rev-parse --git-dir)/dojo-inventory"`},
		"without index":     {script: `cd "$(git rev-parse --git-dir)"; rm index dojo-index`},
		"locked":            {"git worktree lock .", true},
		"on a branch":       {"git switch -qc mine", true},
		"a repository":      {"rm .git; git init -q", true},
		"worked in":         {"", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "")
			first, _ := s.start()
			want := s.portrait(first)
			parked := s.finish(first, "")
			if s.sh(parked, c.script); c.script == "" {
				if runtime.GOOS != "linux" {
					t.Skip("only Linux tells where processes work")
				}
				shell := exec.CommandContext(t.Context(), "sleep", "60")
				shell.Dir = parked
				s.must(shell.Start())
				t.Cleanup(func() { _ = shell.Wait() })
			}
			next, _ := s.start()
			if wrong := cmp.Diff(want, s.portrait(next)); wrong != "" {
				t.Error(wrong)
			}
			if err := OpenPool(next.Base).Discard(next.Git, parked); exists(parked) != c.spared || errors.Is(err, ErrInUse) != c.spared {
				t.Errorf("the entry is there: %v; Discard gave %v", exists(parked), err)
			}
		})
	}
}

func TestThePoolIsBounded(t *testing.T) {
	s := newSite(t, "")
	var all []*Worktree
	for range poolSize + 2 {
		w, _ := s.start()
		all = append(all, w)
	}
	for _, w := range all {
		s.finish(w, "")
	}
	if list := s.user("git worktree list"); strings.Count(list, "\n") != poolSize || len(OpenPool(all[0].Base).Entries(all[0].Git)) != poolSize {
		t.Errorf("got\n%s", list)
	}
}

func TestAWorktreeThatCannotBeFilledIsNotLeftBehind(t *testing.T) {
	s := newSite(t, "")
	s.user("put .git/info/attributes 'b filter=broken'; git config filter.broken.smudge false; git config filter.broken.required true")
	if _, err := s.create(); err == nil || exists(s.root+"/trees/task-1/api") || strings.Contains(s.user("git worktree list"), "task-1") {
		t.Errorf("got %v, or the worktree is still there", err)
	}
}
