package run

import (
	"fmt"
	"os"
	"sync"

	"dojo/internal/config"
	"dojo/internal/record"
	"dojo/internal/task"
)

// log keeps the whole of a failure of the runner's own stages in integrate.log. Agents and checks have their own logs.
func (a *attempt) log(failure *task.Failure) {
	if a.run.Stage == task.Executor || a.run.Stage == task.Snapshot && failure.Cause != task.Internal || failure.Cause == task.CheckFailed {
		return
	}
	if err := record.AppendLog(a.store.Dir(a.run), failure.Error(), failure.Output); err != nil {
		a.notice("", "%v", err)
	}
}

func (a *attempt) notice(repo config.RepoName, format string, args ...any) {
	a.emit(task.Event{Task: a.run.Task.ID, Kind: task.Notice, Repo: repo, Text: fmt.Sprintf(format, args...)})
}

func (a *attempt) noticeText(text string) { a.notice("", "%s", text) }

func (a *attempt) activity(repo config.RepoName, text string) {
	a.emit(task.Event{Task: a.run.Task.ID, Kind: task.Activity, Repo: repo, Text: text})
}

// lazyFile is a log that exists only once something is written to it.
type lazyFile struct {
	path string
	mu   sync.Mutex
	file *os.File
}

func (f *lazyFile) Write(p []byte) (n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file == nil {
		if f.file, err = os.OpenFile(f.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
			return 0, err
		}
	}
	return f.file.Write(p)
}

func (f *lazyFile) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}
