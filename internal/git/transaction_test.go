package git

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestAMoveKeepsTheUsersWork(t *testing.T) {
	f := newFixture(t)
	f.Shell(`cd r; put src/main.txt staged; git add src; put src/util.txt modified; put new/untracked x; touch -t 200001010000 edited`)
	f.ok(f.advance().Commit())
	if f.commit("main") != f.update.New {
		t.Error("main did not move")
	}
	f.wantStatus("M  src/main.txt", " M src/util.txt", "?? new/untracked")
}

func TestAbortPutsTheCheckoutBack(t *testing.T) {
	f := newFixture(t)
	f.Shell(`cd r; put src/main.txt staged; git add src`)
	f.ok(f.advance().Abort())
	f.wantStatus("M  src/main.txt")
	if f.Exists("r/new") {
		t.Error("the new folder is still there")
	}
}

func TestAStaleOldValueIsRefused(t *testing.T) {
	f := newFixture(t)
	f.Shell("meanwhile r src/main.txt moved")
	if _, err := f.repo.PrepareMove("test", f.update, []Checkout{f.repo.Own()}, false); err == nil {
		t.Fatal("the move was prepared")
	}
	f.wantStatus()
}

func TestAFileThatTheUserIsJustSavingIsNotPutBack(t *testing.T) {
	f := newFixture(t)
	transaction := f.prepare()
	f.Write("r/edited", "")
	if transaction.Advance() == nil {
		t.Fatal("the edit was overwritten")
	}
	f.ok(transaction.Abort())
	f.wantStatus(" M edited")
}

func TestAnotherProcessesIndexLockStays(t *testing.T) {
	f := newFixture(t)
	transaction := f.prepare()
	f.Write("r/.git/index.lock", "")
	if err := transaction.Advance(); !errors.Is(err, ErrIndexLocked) {
		t.Fatalf("got %v", err)
	}
	f.ok(transaction.Abort())
	f.ok(os.Remove(f.Path("r/.git/index.lock")))
	f.wantStatus()
}

func TestAMoveCountsIfGitDiesJustAfterIt(t *testing.T) {
	f := newFixture(t)
	f.referenceHook("[ $1 != committed ] || kill -9 $PPID")
	f.ok(f.advance().Commit())
	f.wantStatus()
}

func TestTheLocksOfAKilledGitAreRemovedAtOnce(t *testing.T) {
	f := newFixture(t)
	f.referenceHook("kill -9 $PPID")
	if _, err := f.repo.PrepareMove("test", f.update, []Checkout{f.repo.Own()}, false); err == nil {
		t.Fatal("the move was prepared")
	}
	f.wantStatus()
}

func TestNoCommitCanBeginWhileTheCheckoutIsAhead(t *testing.T) {
	f := newFixture(t)
	// git runs this hook as soon as it has released the ref.
	f.referenceHook("[ $1 != aborted ] || git commit -qm Mine 2>../refusal")
	f.ok(f.advance().Abort())
	if got := f.Read("refusal"); f.commit("main") != f.update.Old || !strings.Contains(got, "index.lock") {
		t.Errorf("the commit ended with %q", got)
	}
	f.wantStatus()
}

func TestADojoThatIsKilledAloneLeavesNoIndexLock(t *testing.T) {
	f := newFixture(t)
	f.die(f.advance())
	if f.Exists("r/.git/index.lock") {
		t.Error("the index is still locked")
	}
}
