package journal

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"dojo/internal/lock"
	"dojo/internal/parallel"
)

// Version is the format of the run state that this dojo writes.
const Version = 1

// stateFile holds two lines of JSON: a header, which is all that a listing reads, and the Run.
const stateFile = "state.jsonl"

type header struct {
	Version int     `json:"version"`
	Summary Summary `json:"summary"`
}

// Store holds the runs of one project. Each task has a folder with its latest state, and in it one folder for each
// run, with that run's raw logs.
type Store struct{ dir string }

// Open returns the project's store in a repository's git common directory.
func Open(commonDir, project string) Store {
	return Store{filepath.Join(commonDir, "dojo", "runs", project)}
}

// Dir is the folder for a run's raw logs.
func (s Store) Dir(run *Run) string { return filepath.Join(s.dir, run.Task.ID, run.ID) }

// LockPath is the lock that a process holds for as long as it works on the task.
func (s Store) LockPath(id string) string { return filepath.Join(s.dir, id, "lock") }

// Load returns the task's latest run, or nil if it has none.
func (s Store) Load(id string) (*Run, error) {
	return load(filepath.Join(s.dir, id, stateFile))
}

// LoadEarlier returns a run that Retire has put away.
func (s Store) LoadEarlier(id, runID string) (*Run, error) {
	return load(filepath.Join(s.dir, id, runID, stateFile))
}

// Earlier returns the task's retired runs, oldest first.
func (s Store) Earlier(id string) ([]*Run, error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, id))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var runs []*Run
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		run, err := s.LoadEarlier(id, entry.Name())
		if err != nil {
			return nil, err
		}
		if run != nil {
			runs = append(runs, run)
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return a.StartedAt.Compare(b.StartedAt) })
	return runs, nil
}

// Save makes the run the task's latest. The state is on disk, whole, when it returns.
func (s Store) Save(run *Run) error {
	run.UpdatedAt = time.Now()
	marker := filepath.Join(s.unrecordedDir(), run.Task.ID)
	if run.Unrecorded {
		if err := errors.Join(os.MkdirAll(s.unrecordedDir(), 0o777), os.WriteFile(marker, nil, 0o666)); err != nil {
			return fmt.Errorf("save run state: %w", err)
		}
	}
	err := s.write(run, filepath.Join(s.dir, run.Task.ID))
	if err == nil && !run.Unrecorded {
		err = os.RemoveAll(marker)
	}
	return err
}

// Unrecorded lists the tasks whose last stop may not be committed yet, without reading every state.
func (s Store) Unrecorded() []string {
	entries, _ := os.ReadDir(s.unrecordedDir()) // the folder is made on first need
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.Name()
	}
	return ids
}

func (s Store) unrecordedDir() string { return filepath.Join(s.dir, ".unrecorded") }

// Retire keeps a copy of a run that a new one is about to replace.
func (s Store) Retire(run *Run) error { return s.write(run, s.Dir(run)) }

func (s Store) write(run *Run, dir string) error {
	if err := os.MkdirAll(s.Dir(run), 0o777); err != nil {
		return fmt.Errorf("save run state: %w", err)
	}
	head, err := json.Marshal(header{Version, run.Summary()})
	if err != nil {
		return err
	}
	body, err := json.Marshal(run)
	if err != nil {
		return err
	}
	data := slices.Concat(head, []byte("\n"), body, []byte("\n"))
	if err := renameio.WriteFile(filepath.Join(dir, stateFile), data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return fmt.Errorf("save run state: %w", err)
	}
	// The rename itself is durable only once the folder is.
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func load(path string) (*Run, error) {
	var run *Run
	_, err := read(path, &run)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return run, err
}

// read decodes the header, and the run too unless that is nil.
func read(path string, run **Run) (Summary, error) {
	file, err := os.Open(path)
	if err != nil {
		return Summary{}, err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 1024)
	var head header
	line, err := lines.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &head)
	}
	if head.Version > Version {
		return Summary{}, fmt.Errorf("%s is from a newer dojo (format %d); upgrade dojo", path, head.Version)
	}
	if err == nil && run != nil {
		err = json.NewDecoder(lines).Decode(run)
	}
	if err != nil {
		return Summary{}, fmt.Errorf("read run state %s: %w", path, err)
	}
	return head.Summary, nil
}

// Summary returns the task's latest run in brief, or fs.ErrNotExist.
func (s Store) Summary(id string) (Summary, error) {
	path := filepath.Join(s.dir, id, stateFile)
	summary, err := read(path, nil)
	if err != nil || summary.Status != Running {
		return summary, err
	}
	held, err := lock.Try(s.LockPath(id))
	if err != nil {
		return summary, nil // the lock is taken, so the run is live
	}
	defer held.Release()
	// It may have ended between the read and the lock.
	if summary, err = read(path, nil); summary.Status == Running {
		summary.Status = Interrupted
	}
	return summary, err
}

// List returns the latest run of every task, by id. A state that cannot be read is in the error and hides no other.
func (s Store) List() ([]Summary, error) {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	summaries, errs := make([]Summary, len(entries)), make([]error, len(entries))
	parallel.Share(len(entries), func(share iter.Seq[int]) {
		for i := range share {
			if summaries[i], errs[i] = s.Summary(entries[i].Name()); errors.Is(errs[i], fs.ErrNotExist) {
				errs[i] = nil
			}
		}
	})
	return slices.DeleteFunc(summaries, func(s Summary) bool { return s.Item == "" }), errors.Join(errs...)
}
