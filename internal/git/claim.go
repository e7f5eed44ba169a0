package git

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dojo/internal/lock"
	"dojo/internal/proc"
)

// A claim is a file that says what an open transaction may leave behind. Its owner holds a lock on it, so one that can
// be locked is a dead process's, and is the proof that Recover needs before it touches anything.
type claim struct {
	Version int       `json:"version"`
	Mark    proc.Mark `json:"mark"`
	// Locks were taken between From and Until. Each is empty or holds the given id.
	Locks map[string]Commit `json:"locks"`
	From  time.Time         `json:"from"`
	Until time.Time         `json:"until"`
	Move  *move             `json:"move,omitempty"`
	// Torn says that writing a checkout's files was cut short.
	Torn bool `json:"torn,omitempty"`

	path     string
	held     *lock.File
	advanced bool
}

// move is an update of a user's branch, whose checkouts get the new files before the ref moves.
type move struct {
	Update  Update     `json:"update"`
	Holders []Checkout `json:"holders"`
	// Staged is set where the commit was made from a holder's own files, so that there is nothing to put back.
	Staged bool `json:"staged,omitempty"`
}

const (
	// lockingTime is how long git may take to get its locks, for a claim whose owner died meanwhile.
	lockingTime = 3 * time.Second
	// clockSlack covers file times, which come from a coarser clock.
	clockSlack = 20 * time.Millisecond
	// survivorWait is how long a dead dojo's git processes are waited for.
	survivorWait = 2 * time.Minute
)

func (r *Repo) claimsDir() string { return filepath.Join(r.StateDir(), "intents") }

func (r *Repo) newClaim(locks map[string]Commit, m *move) (*claim, error) {
	now := time.Now()
	c := &claim{Version: 1, Mark: r.mark, Locks: locks, From: now, Until: now.Add(lockingTime), Move: m}
	c.path = filepath.Join(r.claimsDir(), rand.Text())
	var err error
	if c.held, err = lock.Wait(context.Background(), nil, c.path); err != nil {
		return nil, err
	}
	text, err := json.Marshal(c)
	return c, cmp.Or(err, c.append(string(text), m != nil))
}

const tornNote = `{"torn":true}`

func (c *claim) lockedBy(until time.Time) error {
	c.Until = until
	return c.append(fmt.Sprintf(`{"until":%q}`, until.Format(time.RFC3339Nano)), false)
}

// append adds a line of JSON to the file. Later lines override earlier ones.
func (c *claim) append(line string, sync bool) error {
	file, err := os.OpenFile(c.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if _, err = file.WriteString(line + "\n"); err == nil && sync {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

// close gives the claim up. One that is not settled stays for Recover.
func (c *claim) close(settled bool) error {
	defer c.held.Release()
	if !settled {
		return nil
	}
	return removeIfThere(c.path)
}

// token is what an index.lock holds while this claim's owner has it.
func (c *claim) token() string { return "dojo " + filepath.Base(c.path) }

func (c *claim) removeLocks() {
	for path, id := range c.Locks {
		info, err := os.Lstat(path)
		if err != nil {
			continue
		}
		inTime := info.ModTime().After(c.From.Add(-clockSlack)) && !info.ModTime().After(c.Until)
		if id != "" && firstLine(path) == string(id) || info.Size() == 0 && inTime {
			if stem, _ := strings.CutSuffix(path, ".lock"); filepath.Base(stem) == "packed-refs" {
				_ = os.Remove(stem + ".new")
			}
			_ = os.Remove(path) // if it stays, git names it in its next error
		}
	}
	if c.Move == nil {
		return
	}
	for _, holder := range c.Move.Holders {
		if firstLine(holder.IndexLock()) == c.token() {
			c.Torn = true
			_, _ = c.append(tornNote, false), os.Remove(holder.IndexLock())
		}
	}
}

// deadClaims returns, locked, the claims whose owners are gone.
func (r *Repo) deadClaims() []*claim {
	entries, _ := os.ReadDir(r.claimsDir())
	var dead []*claim
	for _, entry := range entries {
		c := &claim{path: filepath.Join(r.claimsDir(), entry.Name())}
		info, err := entry.Info()
		if err != nil || info.Size() == 0 && time.Since(info.ModTime()) < time.Minute {
			continue // ended since the listing, or not yet locked by its owner
		}
		if c.held, err = lock.Try(c.path); err != nil {
			continue
		}
		data, _ := os.ReadFile(c.path)
		for line := range strings.Lines(string(data)) {
			_ = json.Unmarshal([]byte(line), c) // a line that was cut short announced nothing
		}
		dead = append(dead, c)
	}
	return dead
}

// NeedsRecovery reports whether a dojo died with a transaction open.
func (r *Repo) NeedsRecovery() bool {
	dead := r.deadClaims()
	for _, c := range dead {
		_ = c.close(c.Version == 0)
	}
	return len(dead) > 0
}

// Recover clears up after transactions whose owners died: it removes the locks that were provably theirs, and puts
// back a checkout that was left ahead of its branch. The caller must hold the repository's landing lock.
func (r *Repo) Recover(ctx context.Context) error {
	var errs []error
	for _, c := range r.deadClaims() {
		err := WaitForSurvivors(ctx, c.Mark)
		if err == nil {
			c.removeLocks()
			err = r.putBack(c)
		}
		errs = append(errs, err, c.close(err == nil))
	}
	return errors.Join(errs...)
}

// WaitForSurvivors returns once the git processes of a dojo that died have ended.
func WaitForSurvivors(ctx context.Context, mark proc.Mark) error {
	ctx, cancel := context.WithTimeout(ctx, survivorWait)
	defer cancel()
	if err := mark.Wait(ctx); err != nil {
		return fmt.Errorf("git is still running for a dojo that was killed: %w", err)
	}
	return nil
}

func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
