package web

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"dojo/internal/journal"
	"dojo/internal/lock"
	"dojo/internal/redact"
	"dojo/internal/run"
	"dojo/internal/task"
)

// operations is the work that the page has started. It outlives its request, and the page itself.
type operations struct {
	mu sync.Mutex
	// all has those at work, and latest the last one of each task.
	all    map[*operation]bool
	latest map[string]*operation
	closed bool
}

type operation struct {
	cancel context.CancelFunc
	// began is closed once the run is under way, and ended once it is at rest and result and err are set.
	began, ended chan struct{}
	begin        func()
	result       run.Result
	err          error
	// id and news are guarded by operations.mu.
	id   string
	news news
}

// news is what an operation has had to say.
type news struct {
	Working bool `json:"working"`
	// Activity is what is happening this moment.
	Activity string   `json:"activity,omitempty"`
	Notices  []string `json:"notices,omitempty"`
	// Error is a failure that the run's own state does not tell.
	Error string     `json:"error,omitempty"`
	Kept  []run.Kept `json:"kept,omitempty"`

	stage task.Stage
	// left is the run as the operation left it.
	left *journal.Run
}

// concerns reports whether the run is still as the operation left it, and not since taken further by a command.
func (n *news) concerns(r *journal.Run) bool {
	return n.left != nil && n.left.ID == r.ID && n.left.Attempts == r.Attempts && n.left.Status == r.Status
}

func busy(id string) error {
	return fmt.Errorf("%s is %w: dojo is still working on it", id, lock.ErrBusy)
}

// start runs work in the background. The id is empty for an item that work has yet to add.
func (w *operations) start(id string, work func(context.Context, *operation) (run.Result, error)) (*operation, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, context.Canceled
	}
	if last := w.latest[id]; last != nil && last.news.Working {
		return nil, busy(id)
	}
	if w.all == nil {
		w.all, w.latest = map[*operation]bool{}, map[string]*operation{}
	}
	ctx, cancel := context.WithCancel(context.Background())
	op := &operation{cancel: cancel, began: make(chan struct{}), ended: make(chan struct{}), id: id, news: news{Working: true}}
	op.begin = sync.OnceFunc(func() { close(op.began) })
	if w.all[op] = true; id != "" {
		w.latest[id] = op
	}
	go func() {
		defer close(op.ended)
		defer cancel()
		op.result, op.err = work(ctx, op)
		w.update(op, func(n *news) {
			delete(w.all, op)
			if n.Working, n.Activity = false, ""; op.err != nil {
				n.Error = redact.String(op.err.Error())
			}
		})
	}()
	return op, nil
}

// name says which item an operation has added.
func (w *operations) name(op *operation, id string) {
	w.update(op, func(*news) { op.id, w.latest[id] = id, op })
	op.begin()
}

func (w *operations) update(op *operation, edit func(*news)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	edit(&op.news)
}

func (w *operations) hear(op *operation, e task.Event) {
	const longest, most = 500, 50
	text := redact.Line(e.Text, longest)
	if e.Repo != "" {
		text = string(e.Repo) + ": " + text
	}
	w.update(op, func(n *news) {
		switch e.Kind {
		case task.Entered:
			n.stage, n.Activity = e.Stage, ""
			op.begin()
		case task.Activity:
			n.Activity = text
		case task.Notice:
			n.Notices = append(n.Notices[max(len(n.Notices)-most+1, 0):], text)
		}
	})
}

// news returns a copy of what the task's last operation has said, or nil if it has had none.
func (w *operations) news(id string) *news {
	w.mu.Lock()
	defer w.mu.Unlock()
	if op := w.latest[id]; op != nil {
		return new(op.news)
	}
	return nil
}

// stop interrupts the task's operation as Ctrl-C would, and waits for it to come to rest.
func (w *operations) stop(id string) error {
	w.mu.Lock()
	op := w.latest[id]
	working := w.all[op]
	w.mu.Unlock()
	if !working {
		return task.BadInput("this page is not running %s; if another dojo is, press Ctrl-C there", id)
	}
	op.cancel()
	<-op.ended
	return nil
}

// stopAll refuses further work, and returns the runs that it had to cut short.
func (w *operations) stopAll() (unfinished []run.Result) {
	w.mu.Lock()
	working := slices.Collect(maps.Keys(w.all))
	w.closed = true
	w.mu.Unlock()
	for _, op := range working {
		op.cancel()
	}
	for _, op := range working {
		if <-op.ended; op.result.Run != nil {
			unfinished = append(unfinished, op.result)
		}
	}
	return unfinished
}
