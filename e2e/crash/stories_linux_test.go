package crash

import (
	"slices"
	"strings"

	"dojo/e2e/crash/intercept"
	"dojo/internal/testbed"
)

// A story is a command that a fault befalls.
type story struct {
	name     string
	products []string
	// arrange adds to the shop once, before it is copied. prelude runs in each copy, and interlude after the fault.
	arrange            func(*testbed.Bed)
	prelude, interlude func(*shop)
	command            []string
	// exit is how the command ends with no fault.
	exit int
	// items are the ones that the command is about.
	items []string
}

func run(flags ...string) []string { return append([]string{"exec", "run", "--register"}, flags...) }

func stories() []story {
	api, one := []string{"api"}, []string{first}
	mendCheck := func(s *shop) { s.Shell("rm broken") }
	breakCheck := func(s *shop) { s.Write("broken", "") }
	return []story{
		{
			name: "new-item", products: []string{"api", "web"}, command: run(first), items: one,
			arrange: func(b *testbed.Bed) {
				b.Git("project", "rm", "-q", "--cached", "--", testbed.Register+"/*0001*")
				b.Shell(`cd project; export GIT_INDEX_FILE=../tmp/index; git read-tree HEAD; git rm -q --cached -- "docs/shop/*0001*"; git commit -qm "Drop an item"`)
			},
		},
		{
			name: "warm-pool-and-hooks", products: api, command: run(first), items: one,
			arrange: func(b *testbed.Bed) {
				for _, hook := range []string{"pre-commit", "commit-msg", "reference-transaction", "post-merge"} {
					b.Hook("api", hook, "mark "+hook)
				}
				b.Script("bin/smudge", "mark smudged; cat")
				b.Git("api", "config", "filter.slow.smudge", "smudge")
				b.Write("api/.git/info/attributes", "edited filter=slow\n")
			},
			prelude: func(s *shop) { s.Run(second).Exits(0) },
		},
		{
			name: "failing-check", products: api, command: run(first), items: one, prelude: breakCheck, interlude: mendCheck, exit: 1,
		},
		{
			name: "resume-on-moved-target", products: api, command: run(first, "--resume"), items: one,
			arrange: func(b *testbed.Bed) {
				b.Set(testbed.Config, "projects.shop.repos.0.integration_strategy", "ff")
				b.Shell("git -C api pack-refs --all; git -C project pack-refs --all")
			},
			prelude: func(s *shop) {
				breakCheck(s)
				s.Run(first).Exits(1)
				mendCheck(s)
				s.Shell("meanwhile api src/main.txt moved; meanwhile project docs/guide.md moved")
			},
		},
		{
			name: "resume-after-power-cut", products: api, command: run(first, "--resume"), items: one,
			prelude: func(s *shop) {
				halfWritten := func(step intercept.Step) bool {
					return step.Op == intercept.Write && step.Path == "api/src/"+first+"/to-file"
				}
				s.strike(powerCut(), halfWritten, run(first)...).Exits(testbed.Killed)
			},
		},
		{
			name: "undo", products: api, command: []string{"exec", "undo", "--yes", "--register", first}, items: one,
			prelude: func(s *shop) { s.Run(first).Exits(0) },
		},
		{
			name: "parallel-queue", products: api, command: run(first+","+second, "--parallel", "2"), items: []string{first, second},
		},
	}
}

func (st story) undoes() bool { return st.command[1] == "undo" }

// finish gives the one command that has to complete the story, and checks the outcome.
func (st story) finish(s *shop) {
	s.T.Helper()
	if st.interlude != nil {
		st.interlude(s)
	}
	command := st.command
	if !st.undoes() && !slices.Contains(command, "--resume") {
		command = append(slices.Clone(command), "--resume")
	}
	result := s.Dojo(command...).Exits(0)
	s.log("then: %s%s", result.Stdout, result.Stderr)
	for _, item := range st.items {
		if !st.undoes() {
			s.WantLanded(item)
			s.wantFiles(item, filesAfter(), "after")
			continue
		}
		s.wantFiles(item, filesBefore(), "before")
		for _, repo := range s.Repos {
			if merges := strings.Fields(s.Git(repo, "rev-list", "--merges", "main")); len(merges) != 2 {
				s.T.Fatalf("%s has %d merges, want the item's and the undo's", repo, len(merges))
			}
		}
	}
	s.wantSound()
}
