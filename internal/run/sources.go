package run

import (
	"context"
	"errors"
	"slices"
	"strings"

	"dojo/internal/job"
	"dojo/internal/journal"
	"dojo/internal/record"
	"dojo/internal/register"
	"dojo/internal/schedule"
	"dojo/internal/task"
)

// Items runs register items. The error is for a batch that did not start at all.
func (r *Runner) Items(ctx context.Context, typed []string, o Options) ([]Result, error) {
	var ids []string
	for _, text := range typed {
		id, err := register.ParseID(text)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	if err := errors.Join(o.Agents.Covers(ids), r.settleUnless(ctx, o.DryRun)); err != nil {
		return nil, err
	}
	requests := make([]request, len(ids))
	for i, id := range ids {
		requests[i] = r.itemRequest(id, o)
		if len(ids) == 1 {
			continue
		}
		if item, err := register.Find(r.project, id); err == nil {
			for _, dependency := range item.DependsOn {
				requests[i].after = append(requests[i].after, strings.ToUpper(strings.TrimPrefix(dependency, r.project.ID+":")))
			}
		}
	}
	return r.runAll(ctx, requests, o)
}

func (r *Runner) settleUnless(ctx context.Context, dryRun bool) error {
	if dryRun {
		return nil
	}
	return r.settle(ctx)
}

func (r *Runner) itemRequest(id string, o Options) request {
	return request{id: id, load: func(landed func(string) bool) (task.Task, string, error) {
		item, err := register.Find(r.project, id)
		if err != nil {
			return task.Task{}, "", err
		}
		last, lastErr := r.store.Summary(id)
		started := lastErr == nil && !last.Status.Finished()
		if o.Resume && !started && len(o.Notes) == 0 && !o.FromExecutor && (item.Status == register.InReview || item.Status == register.Done) {
			return task.Task{}, "it has already landed", nil
		}
		t, err := item.Task(r.project)
		if err != nil || started {
			return t, "", err
		}
		unmet, err := register.Unmet(r.project, item, landed)
		if len(unmet) > 0 {
			return t, "it depends on " + strings.Join(unmet, ", ") + ", which must be done first", err
		}
		return t, "", err
	}}
}

// Job runs a job, unless its key has already succeeded. Asking again for one that failed resumes it.
func (r *Runner) Job(ctx context.Context, request job.Request, o Options) ([]Result, error) {
	if err := r.settleUnless(ctx, o.DryRun); err != nil {
		return nil, err
	}
	request.DryRun, request.Resume = o.DryRun, o.Resume
	t, skip, err := job.Task(ctx, r.project, request)
	if err != nil {
		return nil, err
	}
	if last, err := r.store.Summary(t.ID); skip != "" && (err != nil || last.Stage == task.Done) {
		return []Result{{ID: t.ID, Outcome: Skipped, Reason: skip}}, nil
	}
	o.Resume, o.patience = !o.ForceRestart, t.Job.LockWait
	return r.runAll(ctx, given(t), o)
}

// Plan runs a plan file.
func (r *Runner) Plan(ctx context.Context, path string, o Options) ([]Result, error) {
	t, err := record.ReadPlan(r.project, path)
	if err = errors.Join(err, r.settleUnless(ctx, o.DryRun)); err != nil {
		return nil, err
	}
	return r.runAll(ctx, given(t), o)
}

func given(t task.Task) []request {
	return []request{{id: t.ID, load: func(func(string) bool) (task.Task, string, error) { return t, "", nil }}}
}

// Tasks runs tasks by id: schedule tasks, and with Resume any task that has a run.
func (r *Runner) Tasks(ctx context.Context, ids []string, o Options) ([]Result, error) {
	if err := r.settleUnless(ctx, o.DryRun); err != nil {
		return nil, err
	}
	requests := make([]request, len(ids))
	for i, id := range ids {
		requests[i] = r.taskRequest(id, o)
	}
	return r.runAll(ctx, requests, o)
}

func (r *Runner) taskRequest(typed string, o Options) request {
	id := TaskID(r.store, typed)
	if isItem(id) {
		return r.itemRequest(id, o)
	}
	if run, err := r.Latest(id); err == nil && run.Task.Origin != task.Schedule {
		return given(run.Task)[0]
	}
	load := func(func(string) bool) (task.Task, string, error) {
		plan, err := schedule.Load(r.project)
		if err != nil {
			return task.Task{}, "", err
		}
		t, err := plan.Task(id)
		return t, "", err
	}
	if t, _, err := load(nil); err == nil {
		id = t.ID
	}
	return request{id: id, load: load}
}

// Auto says which ready schedule tasks to take.
type Auto struct {
	Strategy, Track string
	// Rounds is how often to look for ready tasks. Zero means until there are none.
	Rounds int
}

// Ready runs the schedule tasks that are ready, Parallel of them in each round.
func (r *Runner) Ready(ctx context.Context, auto Auto, o Options) ([]Result, error) {
	if err := r.settleUnless(ctx, o.DryRun); err != nil {
		return nil, err
	}
	var all []Result
	for round := 1; ctx.Err() == nil; round++ {
		plan, err := schedule.Load(r.project)
		if err != nil {
			return all, err
		}
		ids, err := plan.Ready(auto.Strategy, auto.Track)
		ids = slices.DeleteFunc(ids, func(id string) bool { return slices.ContainsFunc(all, func(done Result) bool { return done.ID == id }) })
		if err != nil || len(ids) == 0 {
			return all, err
		}
		results, err := r.Tasks(ctx, ids[:min(len(ids), max(o.Parallel, 1))], o)
		if err != nil {
			return all, err
		}
		all = append(all, results...)
		halted := slices.ContainsFunc(results, func(result Result) bool {
			return result.Outcome == NotStarted || result.Outcome == Failed && !o.KeepGoing
		})
		if round == auto.Rounds || o.DryRun || halted {
			break
		}
	}
	return all, nil
}

// PlanText returns the plan that a run of the task would commit.
func (r *Runner) PlanText(typed string, o Options) ([]byte, error) {
	t, _, err := r.taskRequest(typed, Options{}).load(func(string) bool { return true })
	if err == nil {
		t, err = r.resolveTargets(t)
	}
	if err != nil {
		return nil, err
	}
	run, err := r.newRun(t, nil, o)
	if err != nil {
		return nil, err
	}
	checks, err := r.checks()
	return record.PlanFile(r.project, run, checks), err
}

// Draft adds an item and runs it. Nothing is added unless the run can start; added is told once it has been.
func (r *Runner) Draft(ctx context.Context, draft register.Draft, o Options, added func(*register.Item)) ([]Result, error) {
	draft.DryRun = true
	preview, err := register.Create(ctx, r.project, draft)
	if err != nil {
		return nil, err
	}
	t, err := preview.Item.Task(r.project)
	if err != nil {
		return nil, err
	}
	dry := o
	dry.DryRun = true
	if results, err := r.runAll(ctx, given(t), dry); err != nil || o.DryRun {
		return results, err
	}
	draft.DryRun, draft.ID = false, preview.Item.ID
	created, err := register.Create(ctx, r.project, draft)
	if err != nil {
		return nil, err
	}
	added(created.Item)
	return r.Items(ctx, []string{created.Item.ID}, o)
}

// UnfinishedTasks lists the schedule tasks that have a run to resume; with limited, only those that a limit stopped.
func (r *Runner) UnfinishedTasks(limited bool) ([]string, error) {
	runs, err := r.store.List()
	var ids []string
	for _, run := range runs {
		stopped := run.Status == journal.Waiting || run.Status == journal.Interrupted
		if run.Origin == task.Schedule && stopped && (!limited || run.Cause == task.RateLimit || run.Cause == task.Quota) {
			ids = append(ids, run.Item)
		}
	}
	return ids, err
}
