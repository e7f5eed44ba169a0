package lock

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
)

func TestAFileLockExcludesUntilReleased(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "lock")
	first, err := Try(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Try(path); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v while it was held", err)
	}
	go first.Release()
	second, err := Wait(t.Context(), nil, path)
	if err != nil {
		t.Fatal(err)
	}
	second.Release()
	second.Release()
}

func TestSlotsAreLimited(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	for n, want := range []error{nil, nil, context.Canceled} {
		slot, err := Slot(impatient, "check", 2, nil)
		t.Cleanup(slot.Release)
		if !errors.Is(err, want) {
			t.Errorf("taker %d got %v, want %v", n+1, err, want)
		}
	}
}
