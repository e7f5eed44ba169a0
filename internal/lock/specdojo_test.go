package lock

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type taker func(context.Context, string, bool) (func(), error)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustHold(t testing.TB, take taker, dir string) func() {
	t.Helper()
	release, err := take(t.Context(), dir, false)
	must(t, err)
	return release
}

func wantBusy(t *testing.T, take taker, dir string) {
	t.Helper()
	if _, err := take(t.Context(), dir, false); !errors.Is(err, ErrBusy) {
		t.Fatalf("got %v, want ErrBusy", err)
	}
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		t.Errorf("left behind: %v, %v", entries, err)
	}
}

// specDojoHolds makes a lease as SpecDojo does.
func specDojoHolds(t *testing.T, path string, shareable bool) {
	must(t, os.MkdirAll(path, 0o777))
	must(t, os.WriteFile(filepath.Join(path, ownerFile), fmt.Appendf(nil, `{"actor":"exec-run","pid":1,"token":"1-ab","shareable":%t}`, shareable), 0o666))
}

func TestSharedRunsKeepAnExclusiveOneOutAndLeaveNothing(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "execution/exec/.locks")
	first, second := mustHold(t, Shared, dir), mustHold(t, Shared, dir)
	if o, live := holderOf(filepath.Join(dir, primaryLease)); !live || !o.Shareable || o.PID != os.Getpid() {
		t.Errorf("the primary's owner is %+v", o)
	}
	wantBusy(t, Exclusive, dir)
	first()
	first()
	wantBusy(t, Exclusive, dir)
	second()
	alone := mustHold(t, Exclusive, dir)
	wantBusy(t, Shared, dir)
	wantBusy(t, Exclusive, dir)
	alone()
	wantEmpty(t, root)
}

func TestTheCheckoutStaysClean(t *testing.T) {
	root := t.TempDir()
	defer mustHold(t, Shared, filepath.Join(root, "exec/.locks"))()
	status := exec.Command("sh", "-ec", "git init -q -b main; git status --porcelain -uall")
	status.Dir, status.Env = root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + root}
	if out, err := status.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("git status: %s, %v", out, err)
	}
}

func TestTheUsersIgnoreFileStays(t *testing.T) {
	path := filepath.Join(t.TempDir(), ignoreFile)
	must(t, os.WriteFile(path, []byte("*\n!.gitignore\n"), 0o666))
	mustHold(t, Shared, filepath.Dir(path))()
	if text, _ := os.ReadFile(path); string(text) != "*\n!.gitignore\n" {
		t.Errorf("it is now %q", text)
	}
}

func TestSpecDojosRuns(t *testing.T) {
	dir := t.TempDir()
	primary := filepath.Join(dir, primaryLease)
	specDojoHolds(t, primary, true)
	mustHold(t, Shared, dir)()
	wantBusy(t, Exclusive, dir)

	specDojoHolds(t, primary, false)
	wantBusy(t, Shared, dir)
	t.Setenv("SPECDOJO_EXEC_RUN_LOCK_TOKEN", "1-ab")
	mustHold(t, Exclusive, dir)()
	t.Setenv("SPECDOJO_EXEC_RUN_LOCK_TOKEN", "1-other")
	wantBusy(t, Shared, dir)

	must(t, os.Remove(filepath.Join(primary, ownerFile)))
	wantBusy(t, Shared, dir)
	old := time.Now().Add(-staleAge - time.Second)
	must(t, os.Chtimes(primary, old, old))
	mustHold(t, Exclusive, dir)()
	wantEmpty(t, dir)
}

func TestHeartbeatAndWaiting(t *testing.T) {
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		release := mustHold(t, Exclusive, dir)
		ctx, cancel := context.WithTimeout(t.Context(), 2*heartbeat+time.Second)
		defer cancel()
		if _, err := Shared(ctx, dir, true); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("waiting ended with %v", err)
		}
		info, err := os.Stat(filepath.Join(dir, primaryLease))
		must(t, err)
		if age := time.Since(info.ModTime()); age != time.Second {
			t.Errorf("the last heartbeat was %s ago", age)
		}
		time.AfterFunc(time.Second, release)
		next, err := Shared(t.Context(), dir, true)
		must(t, err)
		next()
	})
}

func TestALeaseThatWasTakenOverIsNotReleased(t *testing.T) {
	dir := t.TempDir()
	release := mustHold(t, Shared, dir)
	must(t, os.RemoveAll(filepath.Join(dir, primaryLease)))
	specDojoHolds(t, filepath.Join(dir, primaryLease), false)
	release()
	wantBusy(t, Shared, dir)
}

func TestAKilledDojoBlocksNobody(t *testing.T) {
	if dir := os.Getenv("HOLD_LOCK_IN"); dir != "" {
		defer mustHold(t, Exclusive, dir)()
		fmt.Println("held")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	root := t.TempDir()
	dir := filepath.Join(root, "exec/.locks")
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "HOLD_LOCK_IN="+dir)
	_, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	must(t, errors.Join(inErr, outErr, child.Start()))
	bufio.NewScanner(out).Scan()
	wantBusy(t, Shared, dir)
	must(t, child.Process.Kill())
	_ = child.Wait()
	mustHold(t, Shared, dir)()
	wantEmpty(t, root)
}

func TestADojoKilledBetweenTwoStepsBlocksNobody(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.Mkdir(filepath.Join(dir, primaryLease), 0o777), os.WriteFile(filepath.Join(dir, inTransit), nil, 0o666)))
	mustHold(t, Exclusive, dir)()
	wantEmpty(t, dir)
}

func TestComingAndGoingAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "execution/exec/.locks")
	var sharing atomic.Int32
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			for range 40 {
				if release, err := Shared(t.Context(), dir, false); err == nil {
					sharing.Add(1)
					time.Sleep(50 * time.Microsecond)
					sharing.Add(-1)
					release()
				} else if !errors.Is(err, ErrBusy) {
					t.Error(err)
				}
				if release, err := Exclusive(t.Context(), dir, false); err == nil {
					if n := sharing.Load(); n > 0 {
						t.Errorf("an exclusive run began beside %d others", n)
					}
					release()
				} else if !errors.Is(err, ErrBusy) {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	if _, err := os.Stat(dir); err == nil {
		t.Error("the folder of locks is still there")
	}
}

func BenchmarkShared(b *testing.B) {
	dir := filepath.Join(b.TempDir(), ".locks")
	for b.Loop() {
		mustHold(b, Shared, dir)()
	}
}
