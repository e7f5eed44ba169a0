package run

import (
	"os"
	"path/filepath"
	"strings"

	"dojo/internal/journal"
	"dojo/internal/register"
	"dojo/internal/task"
)

// TaskID returns a task's id from the way that a person typed it.
func TaskID(store journal.Store, typed string) string {
	if id, err := register.ParseID(typed); err == nil {
		return id
	}
	entries, _ := os.ReadDir(filepath.Dir(filepath.Dir(store.LockPath("id")))) // with no runs, the id is as typed
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), typed) {
			return entry.Name()
		}
	}
	return typed
}

// Pick returns the task that was typed. If none was, it is the only one that fits, or else, where any will do, the
// latest of them.
func Pick(store journal.Store, typed string, fits func(journal.Summary) bool, latest bool) (string, error) {
	if typed != "" {
		return TaskID(store, typed), nil
	}
	runs, _ := store.List() // a state that cannot be read is no candidate
	var ids []string
	var newest journal.Summary
	for _, run := range runs {
		if fits(run) {
			if ids = append(ids, run.Item); run.UpdatedAt.After(newest.UpdatedAt) {
				newest = run
			}
		}
	}
	switch {
	case len(ids) == 0:
		return "", task.BadInput("there is no run for this command; `dojo exec status` lists all of them")
	case len(ids) == 1 || latest:
		return newest.Item, nil
	}
	return "", task.BadInput("name one with --register: %s", strings.Join(ids[:min(len(ids), 10)], ", "))
}

func isItem(id string) bool {
	parsed, err := register.ParseID(id)
	return err == nil && parsed == id
}
