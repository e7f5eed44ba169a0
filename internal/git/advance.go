package git

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"dojo/internal/proc"
)

//go:embed advance.sh
var advanceScript string

// ErrIndexLocked says that someone else is writing a checkout's index.
var ErrIndexLocked = errors.New("index.lock is held by another git process")

// indexPatience outlasts the short locks that editors and prompts take. A user's own commit is waited for elsewhere,
// with no ref locked.
const indexPatience = time.Second

// Advance gives the branch's checkouts the new commit's files and keeps everything else in them as it is. It comes
// before Commit: the other way round, a crash would leave a checkout that looks like a revert.
func (t *Transaction) Advance() error {
	m := t.claim.Move
	if m == nil {
		return nil
	}
	for _, holder := range m.Holders {
		step := t.repo.advance
		if m.Staged {
			step = t.repo.stage
		}
		err := patiently(func() error { return step(holder, t.claim) })
		if errors.Is(err, ErrIndexLocked) {
			return err
		}
		t.claim.advanced, t.claim.Torn = true, err != nil
		if err != nil {
			return err
		}
	}
	return nil
}

// stage updates only the index, for a commit whose files the checkout already has.
func (r *Repo) stage(holder Checkout, c *claim) error {
	deltas, err := r.Changes(c.Move.Update.Old, c.Move.Update.New)
	if err != nil {
		return err
	}
	return withIndex(holder, c, func(scratch string) error {
		if err := os.Link(holder.IndexFile(), scratch); err != nil {
			return err
		}
		err := r.At(holder.Root).Index(scratch).Records(Paths(deltas)).Do("update-index", "-z", "--add", "--remove", "--stdin")
		if err != nil {
			return err
		}
		return os.Rename(scratch, holder.IndexFile())
	})
}

// withIndex holds a checkout's index.lock around work, which gets the name of a scratch file.
func withIndex(holder Checkout, c *claim, work func(scratch string) error) error {
	scratch := c.scratch(holder)
	if err := os.WriteFile(scratch, []byte(c.token()+"\n"), 0o666); err != nil {
		return err
	}
	// Linked into place, the lock is never seen without its token.
	err := os.Link(scratch, holder.IndexLock())
	_ = os.Remove(scratch)
	if errors.Is(err, fs.ErrExist) {
		return ErrIndexLocked
	}
	if err != nil {
		return err
	}
	defer os.Remove(holder.IndexLock())
	defer os.Remove(scratch)
	return work(scratch)
}

func (r *Repo) advance(holder Checkout, c *claim) error {
	scratch := c.scratch(holder)
	_ = os.Link(holder.IndexFile(), scratch) // only spares the script a copy
	defer os.Remove(scratch)
	cmd, stderr := r.At(holder.Root).Index(scratch).process(nil)
	u := c.Move.Update
	cmd.Argv = append([]string{"sh", "-c", advanceScript, "sh", holder.IndexFile(), c.token(), string(u.Old), string(u.New)}, cmd.Argv...)
	exit, err := proc.Finish(cmd)
	if exit.Code == 75 {
		return ErrIndexLocked
	}
	return outcome("read-tree", exit, err, stderr)
}

func (c *claim) scratch(holder Checkout) string {
	return filepath.Join(holder.GitDir, "dojo-index-"+filepath.Base(c.path))
}

func patiently(try func() error) error {
	for deadline := time.Now().Add(indexPatience); ; time.Sleep(10 * time.Millisecond) {
		if err := try(); !errors.Is(err, ErrIndexLocked) || time.Now().After(deadline) {
			return err
		}
	}
}

// Follow gives a committed update's files to a checkout that switched to the branch while it was being moved.
func (r *Repo) Follow(holder Checkout, u Update) error {
	c, err := r.newClaim(nil, &move{Update: u, Holders: []Checkout{holder}})
	if c == nil {
		return err
	}
	if err == nil {
		err = patiently(func() error { return r.advance(holder, c) })
	}
	return errors.Join(err, c.close(true))
}
