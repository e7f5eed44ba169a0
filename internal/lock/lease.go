package lock

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

const (
	ownerFile = "owner.json"
	heartbeat = 5 * time.Second
	staleAge  = 30 * time.Second
)

// lease is a lock as SpecDojo makes them: a folder that names its owner, who keeps touching it. dojo also holds an OS
// lock on the owner's file, which tells another dojo at once when it has died.
type lease struct {
	path  string
	owner *os.File
}

type owner struct {
	Actor      string `json:"actor"`
	PID        int    `json:"pid"`
	Token      string `json:"token"`
	AcquiredAt string `json:"acquired_at_utc"`
	Label      string `json:"label,omitempty"`
	Shareable  bool   `json:"shareable"`
}

// ownLabel names the machine, since an OS lock says nothing about a process on another.
func ownLabel() string {
	host, _ := os.Hostname()
	return "dojo@" + host
}

func newToken() string {
	var random [8]byte
	_, _ = rand.Read(random[:]) // it never fails
	return fmt.Sprintf("%d-%x", os.Getpid(), random)
}

func (o owner) busy() error {
	if o.Actor == "" {
		return fmt.Errorf("%w: another run holds the project's run lock", ErrBusy)
	}
	return fmt.Errorf("%w: a run by %q (pid %d) holds the project's run lock", ErrBusy, o.Actor, o.PID)
}

// holderOf reads a lease. One whose owner cannot be read counts as exclusive.
func holderOf(path string) (o owner, live bool) {
	info, err := os.Stat(path)
	if err != nil {
		return o, false
	}
	if file, err := os.Open(filepath.Join(path, ownerFile)); err == nil {
		defer file.Close()
		if json.NewDecoder(file).Decode(&o) == nil && o.Label == ownLabel() {
			return o, tryLock(file, syscall.LOCK_SH) != nil
		}
	}
	return o, time.Since(info.ModTime()) <= staleAge
}

func tryLock(file *os.File, how int) error { return syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB) }

// take makes the lease at path, or returns fs.ErrExist.
func (f folder) take(path string, shareable bool) (*lease, error) {
	if _, err := os.Lstat(path); err == nil {
		return nil, fs.ErrExist
	}
	file, err := os.Create(f.path(inTransit))
	if err != nil {
		return nil, err
	}
	content, _ := json.MarshalIndent(owner{"dojo", os.Getpid(), newToken(), time.Now().UTC().Format(time.RFC3339), ownLabel(), shareable}, "", "  ")
	_, err = file.Write(append(content, '\n'))
	_ = os.Mkdir(filepath.Dir(path), 0o777) // the pool; if it cannot be made, neither can the lease
	if err = errors.Join(err, tryLock(file, syscall.LOCK_EX)); err == nil {
		err = os.Mkdir(path, 0o777)
	}
	if err == nil {
		err = os.Rename(file.Name(), filepath.Join(path, ownerFile))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	return &lease{path, file}, nil
}

// drop ends a lease, unless someone took it over meanwhile.
func (f folder) drop(l *lease) error {
	defer l.owner.Close()
	if !l.ours() {
		return nil
	}
	return errors.Join(os.Rename(filepath.Join(l.path, ownerFile), f.path(inTransit)), os.RemoveAll(l.path), os.Remove(f.path(inTransit)))
}

func (l *lease) ours() bool { return isAt(l.owner, filepath.Join(l.path, ownerFile)) }

func (l *lease) touch() {
	if now := time.Now(); l.ours() {
		_ = os.Chtimes(l.path, now, now)
	}
}

func isAt(file *os.File, path string) bool {
	open, openErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}

// sweep removes the leases whose owners are gone.
func (f folder) sweep() {
	_, err := os.Lstat(f.path(inTransit))
	halfDone := err == nil
	for _, path := range f.leases() {
		if halfDone {
			_ = os.Remove(path) // only an empty one goes
		}
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		if _, live := holderOf(path); !live {
			stale := path + ".stale-" + newToken()
			_ = os.Rename(path, stale)
			_ = os.RemoveAll(stale)
		}
	}
	if halfDone {
		_ = os.Remove(f.path(inTransit))
	}
}
