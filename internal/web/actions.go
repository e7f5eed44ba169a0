package web

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"dojo/internal/journal"
	"dojo/internal/register"
	"dojo/internal/run"
	"dojo/internal/task"
)

// action is a button of the page.
type action string

const (
	start    action = "run"
	approve  action = "approve"
	feedback action = "feedback"
	resume   action = "resume"
	stop     action = "stop"
	abandon  action = "abandon"
	undo     action = "undo"
)

// actions lists what is worth offering for a task at rest, the likeliest first. The runner decides what is allowed.
func (t subject) actions() []action {
	r, offered := t.run, []action{}
	offer := func(a action, fits bool) {
		if fits {
			offered = append(offered, a)
		}
	}
	runnable := t.item != nil && t.item.Type.Executable() && !t.item.Status.Terminal()
	if r == nil {
		offer(start, runnable)
		return offered
	}
	merged := r.Folder != "" && slices.ContainsFunc(r.Repos, func(repo journal.Repo) bool { return repo.Status == journal.Merged })
	switch cause := causeOf(r); r.Status {
	case journal.Running:
	case journal.Landed:
		offer(feedback, runnable)
		offer(start, runnable && t.item.Status != register.InReview)
		offer(undo, merged)
	case journal.Undone, journal.Abandoned:
		offer(start, runnable)
		offer(undo, merged && r.Undoes == "")
	default:
		approvable := r.Status == journal.Waiting && run.Approvable(r) == nil
		onHold := cause == task.InReview || cause == task.Guard
		offer(approve, approvable && onHold)
		offer(resume, cause != task.InReview)
		offer(feedback, r.Undoes == "" && r.Task.Mode != task.Command)
		// A person may overrule the agent's own doubts, or accept a conflict that has no markers.
		offer(approve, approvable && !onHold && (!r.Worked || cause == task.Conflict))
		offer(undo, merged && r.Undoes == "")
		offer(abandon, true)
	}
	return offered
}

// order is the body of an action's request.
type order struct {
	Review bool   `json:"review"`
	Note   string `json:"note"`
	// Token is from the change that was shown.
	Token string `json:"token"`
}

// accepted says that a task's work is under way, or done.
type accepted struct {
	ID string `json:"id"`
}

func (s *Server) act(r *http.Request) (accepted, error) {
	id, what := r.PathValue("id"), action(r.PathValue("action"))
	o, err := decode[order](r)
	if err != nil {
		return accepted{}, err
	}
	if what == stop {
		return accepted{id}, s.work.stop(id)
	}
	if what == feedback && strings.TrimSpace(o.Note) == "" {
		return accepted{}, task.BadInput("the feedback is empty; say what the agent should do")
	}
	t, err := s.find(id)
	if err != nil {
		return accepted{}, err
	}
	// A run stays where it began, and a new one goes where the project's runs do.
	options := run.Options{Review: o.Review, InPlace: !t.project.Worktree}
	if t.run != nil && !t.run.Status.Finished() {
		options.InPlace = t.run.Folder == ""
	}
	if what == resume && t.run != nil && t.run.Undoes != "" {
		what = undo
	}
	return s.launch(id, func(ctx context.Context, runner *run.Runner, op *operation) (run.Result, error) {
		switch what {
		case feedback:
			options.Notes = []string{o.Note}
			fallthrough
		case resume:
			options.Resume = true
			fallthrough
		case start:
			return only(runner.Tasks(ctx, []string{id}, options))
		case approve:
			return runner.Approve(ctx, id, o.Token, run.Options{})
		case undo:
			return runner.Undo(ctx, id, run.Options{})
		case abandon:
			kept, err := runner.Abandon(ctx, id)
			s.work.update(op, func(n *news) { n.Kept = kept })
			return run.Result{}, err
		}
		return run.Result{}, task.BadInput("there is no action %q", what)
	})
}

// draft is the form for a new item.
type draft struct {
	Title    string   `json:"title"`
	Body     string   `json:"body"`
	Type     string   `json:"type"`
	Priority string   `json:"priority"`
	Targets  []string `json:"targets"`
	Run      bool     `json:"run"`
	Review   bool     `json:"review"`
}

func (s *Server) add(r *http.Request) (accepted, error) {
	form, err := decode[draft](r)
	if err != nil {
		return accepted{}, err
	}
	d := register.Draft{Title: form.Title, Body: form.Body, Type: form.Type, Priority: form.Priority, Targets: form.Targets}
	if form.Run {
		return s.launch("", func(ctx context.Context, runner *run.Runner, op *operation) (run.Result, error) {
			options := run.Options{Review: form.Review, InPlace: !runner.Project().Worktree}
			return only(runner.Draft(ctx, d, options, func(item *register.Item) { s.work.name(op, item.ID) }))
		})
	}
	p, err := s.options.Load()
	if err != nil {
		return accepted{}, err
	}
	created, err := register.Create(r.Context(), p, d)
	if err != nil {
		return accepted{}, err
	}
	if stale := register.RefreshViews(r.Context(), p); stale != nil {
		s.options.Events(task.Event{Kind: task.Notice, Text: stale.Error()})
	}
	return accepted{created.Item.ID}, nil
}

// launch answers once the work is under way, so that whatever keeps it from starting goes to whoever asked.
func (s *Server) launch(id string, work func(context.Context, *run.Runner, *operation) (run.Result, error)) (accepted, error) {
	s.inspecting.Lock()
	op, err := s.work.start(id, func(ctx context.Context, op *operation) (result run.Result, err error) {
		err = s.withRunner(func(runner *run.Runner) error {
			runner.Events = func(e task.Event) {
				s.work.hear(op, e)
				s.options.Events(e)
			}
			result, err = work(ctx, runner, op)
			if left, err := runner.Latest(op.id); err == nil {
				s.work.update(op, func(n *news) { n.left = left })
			}
			if err == nil && result.Reason != "" && result.Outcome != run.Done {
				return errors.New(result.Reason)
			}
			return err
		})
		return result, err
	})
	s.inspecting.Unlock()
	if err != nil {
		return accepted{}, err
	}
	select {
	case <-op.began:
	case <-op.ended:
	}
	select {
	case <-op.began:
		return accepted{op.id}, nil
	default:
		s.work.update(op, func(n *news) { n.Error = "" })
		return accepted{op.id}, op.err
	}
}

func only(results []run.Result, err error) (run.Result, error) {
	if err != nil {
		return run.Result{}, err
	}
	return results[0], nil
}
