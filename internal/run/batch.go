package run

import (
	"context"
	"errors"
	"slices"

	"dojo/internal/lock"
	"dojo/internal/proc"
	"dojo/internal/task"
)

// batch runs tasks in the order given, except that one waits for those it depends on.
type batch struct {
	*Runner
	options  Options
	requests []request
	// results is parallel to requests. A task that has not ended has no Outcome.
	results []Result
}

// runAll checks every request before it starts any. Its error is for a batch that did not start at all.
func (r *Runner) runAll(ctx context.Context, requests []request, o Options) ([]Result, error) {
	const childrenPerRepo = 4
	proc.MakeRoom(childrenPerRepo * len(r.repos) * max(o.Parallel, 1))
	b := &batch{Runner: r, options: o, requests: requests, results: make([]Result, len(requests))}
	if err := b.validate(ctx); err != nil || o.DryRun {
		return b.results, err
	}
	r.project.Remember()
	clear(b.results)
	type ending struct {
		index  int
		result Result
	}
	ended, started, running := make(chan ending), make([]bool, len(requests)), 0
	for {
		for running < max(o.Parallel, 1) && b.halt(ctx) == "" {
			i := b.nextReady(started, running == 0)
			if i < 0 {
				break
			}
			started[i], running = true, running+1
			landed := b.landed()
			go func() { ended <- ending{i, r.runOne(ctx, requests[i], o, landed)} }()
		}
		if running == 0 {
			break
		}
		end := <-ended
		b.results[end.index], running = end.result, running-1
	}
	for i, req := range requests {
		if !started[i] {
			b.results[i] = Result{ID: req.id, Outcome: NotStarted, Reason: b.halt(ctx)}
		}
	}
	return b.results, nil
}

// validate finds bad input in any of the requests, and leaves the results of a dry run.
func (b *batch) validate(ctx context.Context) error {
	inBatch := func(id string) bool {
		return slices.ContainsFunc(b.requests, func(req request) bool { return req.id == id })
	}
	var errs []error
	for i, req := range b.requests {
		a, result, err := b.open(ctx, req, b.options, inBatch, false)
		if _, bad := errors.AsType[*task.InputError](err); bad && !slices.ContainsFunc(errs, func(e error) bool { return e.Error() == err.Error() }) {
			errs = append(errs, err)
		} else if err != nil {
			result = Result{ID: req.id, Outcome: Failed, Reason: err.Error()}
		} else if a != nil {
			result = Result{ID: req.id, Outcome: Planned, Run: a.run, Checks: a.assigned}
		}
		b.results[i] = result
	}
	return errors.Join(errs...)
}

// halt says why no further task may start, or returns "".
func (b *batch) halt(ctx context.Context) string {
	if ctx.Err() != nil {
		return "interrupted"
	}
	if failure := b.budget.exceeded(b.options.MaxCost); failure != nil {
		return failure.Summary
	}
	for _, result := range b.results {
		if result.Outcome == Failed && !b.options.KeepGoing {
			return result.ID + " did not land; --on-failure continue carries on past that"
		}
	}
	return ""
}

// nextReady returns the first task that waits for no other, or -1. With nothing running, waiting would be for ever.
func (b *batch) nextReady(started []bool, idle bool) int {
	for i, req := range b.requests {
		waits := slices.ContainsFunc(req.after, func(id string) bool {
			j := slices.IndexFunc(b.requests, func(other request) bool { return other.id == id })
			return j >= 0 && b.results[j].Outcome == ""
		})
		if !started[i] && !waits {
			return i
		}
	}
	if idle {
		return slices.Index(started, false)
	}
	return -1
}

func (b *batch) landed() func(string) bool {
	landed := map[string]bool{}
	for _, result := range b.results {
		landed[result.ID] = result.Outcome == Done
	}
	return func(id string) bool { return landed[id] }
}

func (r *Runner) runOne(ctx context.Context, req request, o Options, landed func(string) bool) Result {
	refused := func(err error) Result {
		switch {
		case ctx.Err() != nil:
			return Result{ID: req.id, Outcome: NotStarted, Reason: "interrupted"}
		case errors.Is(err, lock.ErrBusy) && o.IfBusy == BusySkip:
			return Result{ID: req.id, Outcome: WasBusy, Reason: err.Error()}
		}
		return Result{ID: req.id, Outcome: Failed, Reason: err.Error()}
	}
	asked, err := r.store.Summary(req.id)
	release, lockErr := r.lockTask(ctx, req.id, o)
	if lockErr != nil {
		return refused(lockErr)
	}
	defer release()
	// Whoever waited for a run of the same task wanted it done, not done twice.
	if now, nowErr := r.store.Summary(req.id); nowErr == nil && (err != nil || !asked.Status.Finished()) && now.Status.Finished() {
		o.Resume, o.ForceRestart = true, false
	}
	a, result, err := r.open(ctx, req, o, landed, true)
	if err != nil {
		return refused(err)
	}
	if a == nil {
		return result
	}
	return a.drive(ctx)
}
