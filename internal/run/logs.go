package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dojo/internal/journal"
)

// Log is one raw log of a run: of setup, an agent's turn, a check or the landing.
type Log struct {
	Name     string    `json:"name"`
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// Logs lists a run's logs in the order in which they were last written.
func Logs(store journal.Store, run *journal.Run) []Log {
	entries, _ := os.ReadDir(store.Dir(run)) // a run that never started has none
	logs := []Log{}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasSuffix(entry.Name(), ".log") {
			logs = append(logs, Log{strings.TrimSuffix(entry.Name(), ".log"), filepath.Join(store.Dir(run), entry.Name()), info.Size(), info.ModTime()})
		}
	}
	slices.SortStableFunc(logs, func(a, b Log) int { return a.Modified.Compare(b.Modified) })
	return logs
}

// CopyLogs writes all of a run's logs to w, each under a heading. With follow, it goes on while the run is live.
func CopyLogs(ctx context.Context, w io.Writer, store journal.Store, run *journal.Run, follow bool) error {
	copied, current := map[string]int64{}, ""
	for {
		summary, err := store.Summary(run.Task.ID)
		for _, log := range Logs(store, run) {
			if log.Size <= copied[log.Name] {
				continue
			}
			if current != log.Name {
				fmt.Fprintf(w, "%s==> %s <==\n", strings.Repeat("\n", min(len(current), 1)), log.Name)
			}
			n, err := copyFrom(w, log.Path, copied[log.Name])
			if err != nil {
				return err
			}
			copied[log.Name], current = copied[log.Name]+n, log.Name
		}
		if !follow || err != nil || summary.Status != journal.Running || summary.Run != run.ID {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func copyFrom(w io.Writer, path string, offset int64) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	_, seekErr := file.Seek(offset, io.SeekStart)
	n, err := io.Copy(w, file)
	return n, cmp.Or(seekErr, err)
}
