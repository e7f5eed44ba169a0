package git

import (
	"bufio"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
// before Commit: the other way round, a crash would leave a checkout that looks like a revert. Their indexes stay
// locked until the transaction ends, so that no commit of the user's can take the files along.
func (t *Transaction) Advance() error {
	m := t.claim.Move
	if m == nil {
		return nil
	}
	for _, holder := range m.Holders {
		var err error
		if m.Staged {
			err = t.claim.withIndex(holder, t.repo.stage)
		} else if err = t.claim.lockIndex(holder); err == nil {
			err = t.repo.advance(holder, t.claim)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Follow gives a committed update's files to a checkout that switched to the branch while it was being moved.
func (r *Repo) Follow(holder Checkout, u Update) error {
	c := r.newClaim(nil, &move{Update: u, Holders: []Checkout{holder}})
	err := c.stake()
	if err == nil {
		err = c.withIndex(holder, r.advance)
	}
	return errors.Join(err, c.close(true))
}

// withIndex holds a checkout's index.lock around work.
func (c *claim) withIndex(holder Checkout, work func(Checkout, *claim) error) error {
	if err := c.lockIndex(holder); err != nil {
		return err
	}
	return errors.Join(work(holder, c), c.releaseIndex(holder))
}

// lockIndex takes a checkout's index.lock. After a power cut, a lock that git took could not be told from a user's, so
// this one is a second name of the claim's file. Making that takes one step, and no room on the disk.
func (c *claim) lockIndex(holder Checkout) error {
	for deadline := time.Now().Add(indexPatience); !c.isAt(holder.IndexLock()); {
		switch err := os.Link(c.path, holder.IndexLock()); {
		case err == nil:
		case !errors.Is(err, fs.ErrExist):
			return err
		case time.Now().After(deadline):
			return ErrIndexLocked
		default:
			time.Sleep(10 * time.Millisecond)
		}
	}
	return nil
}

func (c *claim) releaseIndexes() (err error) {
	if c.Move != nil {
		for _, holder := range c.Move.Holders {
			err = errors.Join(err, c.releaseIndex(holder))
		}
	}
	return err
}

func (c *claim) releaseIndex(holder Checkout) error {
	err := c.clearScratch(holder)
	if c.isAt(holder.IndexLock()) {
		return errors.Join(err, os.Remove(holder.IndexLock()))
	}
	return err
}

// scratch is an index file for git to work on while the claim holds the real one's lock.
func (c *claim) scratch(holder Checkout) string {
	return filepath.Join(holder.GitDir, "dojo-index-"+filepath.Base(c.path))
}

func (c *claim) clearScratch(holder Checkout) error { return clearIndex(c.scratch(holder)) }

// clearIndex removes a scratch index, and the lock that a killed git may have left on it.
func clearIndex(path string) error {
	return errors.Join(removeIfThere(path), removeIfThere(path+".lock"))
}

// borrowIndex makes scratch a second name of the index, which git replaces and never writes into.
func (c *claim) borrowIndex(holder Checkout) error {
	index, scratch := holder.IndexFile(), c.scratch(holder)
	if err := cmp.Or(c.clearScratch(holder), os.Link(index, scratch)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	// Linux links only to a file that one may write, and `sudo git status` leaves an index that is root's.
	info, statErr := os.Stat(index)
	data, err := os.ReadFile(index)
	if err = cmp.Or(statErr, err); err != nil {
		return err
	}
	return cmp.Or(os.WriteFile(scratch, data, 0o666), os.Chtimes(scratch, time.Time{}, info.ModTime()))
}

// stage updates only the index, for a commit whose files the checkout already has.
func (r *Repo) stage(holder Checkout, c *claim) error {
	deltas, err := r.Changes(c.Move.Update.Old, c.Move.Update.New)
	if err = cmp.Or(err, c.borrowIndex(holder)); err != nil {
		return err
	}
	err = r.At(holder.Root).Index(c.scratch(holder)).Records(Paths(deltas)).Do("update-index", "-z", "--add", "--remove", "--stdin")
	if err != nil {
		return err
	}
	return os.Rename(c.scratch(holder), holder.IndexFile())
}

func (r *Repo) advance(holder Checkout, c *claim) error {
	u, earlier := c.Move.Update, c.Files
	deltas, err := r.Changes(u.Old, u.New)
	if err = cmp.Or(err, c.borrowIndex(holder)); err != nil {
		return err
	}
	if err := c.note(torn); err != nil {
		return err
	}
	before := stamps(holder, deltas)
	cmd, stderr := r.At(holder.Root).Index(c.scratch(holder)).process(nil)
	cmd.Argv = append([]string{"sh", "-c", advanceScript, "sh", c.path, holder.IndexFile(), string(u.Old), string(u.New)}, cmd.Argv...)
	script, err := proc.Open(cmd)
	if err != nil {
		return fmt.Errorf("git read-tree: %w", err)
	}
	if status, _ := bufio.NewReader(script.Out).ReadString('\n'); status == "0\n" {
		c.keepers = append(c.keepers, script)
		return nil
	}
	exit, err := script.Close()
	if err = outcome("read-tree", exit, err, stderr); err != nil && earlier == untouched && slices.Equal(before, stamps(holder, deltas)) {
		// git has refused, so a file that looks cut short is one that the user is just saving.
		return errors.Join(err, c.note(untouched))
	}
	return err
}

// stamps tells whether any of the paths, or the folders that they are in, has been written.
func stamps(holder Checkout, deltas []Delta) []int64 {
	var times []int64
	for _, d := range deltas {
		for path := d.Path; path != "."; path = filepath.Dir(path) {
			if info, err := os.Lstat(filepath.Join(holder.Root, path)); err == nil {
				times = append(times, info.ModTime().UnixNano(), info.Size())
			}
		}
	}
	return times
}
