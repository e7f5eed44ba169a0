package crash

import (
	"os"
	"path/filepath"
	"testing"

	"dojo/e2e/crash/intercept"
	"dojo/internal/testbed"
)

func TestResumeStopsAnAgentThatOutlivedTheRunner(t *testing.T) {
	t.Parallel()
	bed := testbed.New(t, "api")
	bed.Agent(`
if [ "$call" = 1 ]; then
	exec >/dev/null 2>&1
	edit_all early
	setsid sh -c 'while :; do echo late >>"$0"; sleep 0.01; done' "$PWD/../api/src/main.txt" &
	kill -9 "$DOJO_PID"
	exec sleep 600
fi
edit_all
sleep 0.1`)
	bed.Run(first).Exits(testbed.Killed)
	if len(bed.Processes()) == 0 {
		t.Fatal("the agent did not outlive the runner")
	}
	bed.Run(first, "--resume").Exits(0)
	bed.WantLanded(first)
	bed.WantTidy()
	if text := bed.Show("api", "src/main.txt"); text != "edited" {
		t.Errorf("the first agent wrote while the second ran: %q", text)
	}
}

func TestALockThatIsSomeoneElsesStays(t *testing.T) {
	t.Parallel()
	movesMain := func(step intercept.Step) bool {
		return step.Op == intercept.Rename && step.Path == "api/.git/refs/heads/main"
	}
	locksMain := func(step intercept.Step) bool { return step.Path == "api/.git/refs/heads/main.lock" }
	model := newShop(t, []string{"api"}, nil)
	for name, c := range map[string]struct {
		fault fault
		when  func(intercept.Step) bool
	}{
		"runner killed before git has its locks": {runnerKilled(), locksMain},
		"power cut with every ref locked":        {powerCut(), movesMain},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			st := story{command: run(first), items: []string{first}}
			s := st.begin(t, model, c.fault)
			s.strike(c.fault, c.when, st.command...).Exits(testbed.Killed)
			s.Settle()
			// The user clears whatever is locked by hand, and starts a git command of their own.
			theirs := []string{"api/.git/HEAD.lock", "api/.git/refs/heads/main.lock", "api/.git/packed-refs.lock"}
			for _, lock := range theirs {
				s.Write(lock, "")
			}
			s.Run(first, "--resume").Exits(1).Says(filepath.Base(theirs[1]))
			for _, lock := range theirs {
				if err := os.Remove(s.Path(lock)); err != nil {
					t.Fatalf("dojo removed the user's lock: %v", err)
				}
			}
			st.finish(s)
		})
	}
}
