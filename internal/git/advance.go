package git

import (
	_ "embed"
	"errors"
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
		err := patiently(func() error { return t.repo.advance(holder, t.claim) })
		t.claim.advanced = t.claim.advanced || !errors.Is(err, ErrIndexLocked)
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) advance(holder Checkout, c *claim) error {
	scratch := c.scratch(holder)
	_ = os.Link(holder.index(), scratch) // only spares the script a copy
	defer os.Remove(scratch)
	cmd, stderr := r.At(holder.Root).Index(scratch).process(nil)
	u := c.Move.Update
	cmd.Argv = append([]string{"sh", "-c", advanceScript, "sh", holder.index(), c.token(), string(u.Old), string(u.New)}, cmd.Argv...)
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
	c, err := r.newClaim(nil, &move{u, []Checkout{holder}})
	if c == nil {
		return err
	}
	if err == nil {
		err = patiently(func() error { return r.advance(holder, c) })
	}
	return errors.Join(err, c.close(true))
}
