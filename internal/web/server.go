// Package web serves the page of `dojo ui`: a board of items, and the review loop for each run. It keeps no state
// that matters: every request reads the settings and the run state afresh, so it also shows other processes' runs.
package web

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/run"
	"dojo/internal/task"
)

//go:embed page
var files embed.FS

// Options says what a Server serves, and where.
type Options struct {
	// Port is on the loopback interface. Zero takes a free one.
	Port int
	// Load reads the project's settings.
	Load func() (*config.Project, error)
	// Events hears of every run's progress. Terminal, which may be nil, is as in run.Runner.
	Events   func(task.Event)
	Terminal func() (done func())
}

// Server is one launch of the page.
type Server struct {
	options  Options
	listener net.Listener
	gate     *gate
	work     operations
	// inspecting is held while a request has a task's lock only to read it, so that no operation finds the task busy.
	inspecting sync.Mutex
}

// Listen takes the port. Nothing is answered until Serve.
func Listen(o Options) (*Server, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(o.Port)))
	if err != nil {
		return nil, task.BadInput("%w; choose another --port, or leave it out to get a free one", err)
	}
	return &Server{options: o, listener: listener, gate: newGate(listener.Addr().(*net.TCPAddr).Port)}, nil
}

// URL is the page's address. Whoever has it can do all that the page can.
func (s *Server) URL() string { return s.gate.url(s.gate.token) }

// Serve answers until ctx ends. Then it interrupts its runs, waits for them to come to rest, and returns them.
func (s *Server) Serve(ctx context.Context) ([]run.Result, error) {
	var answering sync.RWMutex
	routes := s.gate.guard(s.routes())
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answering.RLock()
			defer answering.RUnlock()
			routes.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: 10 * time.Second,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	// Shutdown would also wait for the connections that browsers open in advance.
	err = errors.Join(err, server.Close())
	stopped := s.work.stopAll()
	answering.Lock()
	defer answering.Unlock()
	return stopped, err
}

func (s *Server) routes() http.Handler {
	page, _ := fs.Sub(files, "page") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/board", answer(s.board))
	mux.Handle("POST /api/items", answer(s.add))
	mux.Handle("GET /api/tasks/{id}", answer(s.detail))
	mux.Handle("GET /api/tasks/{id}/log", answer(s.log))
	mux.Handle("POST /api/tasks/{id}/change", answer(s.change))
	mux.Handle("POST /api/tasks/{id}/{action}", answer(s.act))
	mux.Handle("POST /api/patches", answer(s.patches))
	return mux
}

// load reads the project without opening its products, which is enough for looking.
func (s *Server) load() (*config.Project, journal.Store, error) {
	p, err := s.options.Load()
	if err != nil {
		return nil, journal.Store{}, err
	}
	store, err := run.OpenStore(p)
	return p, store, err
}

// withRunner gives work a runner of its own, as each command has.
func (s *Server) withRunner(work func(*run.Runner) error) error {
	p, err := s.options.Load()
	if err != nil {
		return err
	}
	runner, err := run.Open(p)
	if err != nil {
		return err
	}
	defer runner.Close()
	runner.Events, runner.Terminal = s.options.Events, s.options.Terminal
	return work(runner)
}
