package register

import (
	"sync"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/task"
)

// Live is an item as it stands at this moment. A run writes to the item's file only when it ends, so until then the
// status comes from the run's state.
type Live struct {
	*Item
	Run *LatestRun `json:"run,omitempty"`
}

// LatestRun is how an item's latest run stands.
type LatestRun struct {
	Status journal.Status `json:"status"`
	Stage  task.Stage     `json:"stage"`
	Cause  task.Cause     `json:"cause,omitempty"`
}

// WithRun joins an item with its latest run, which is the zero Summary if it has had none.
func WithRun(it *Item, run journal.Summary) Live {
	if run.Item == "" {
		return Live{Item: it}
	}
	live := Live{it, &LatestRun{run.Status, run.Stage, run.Cause}}
	now := *it
	switch {
	case it.Status.Terminal():
		return live
	case run.Status == journal.Running, run.Status == journal.Interrupted:
		now.Status, now.BlockReason = InProgress, ""
	case !run.Unrecorded:
		return live
	case run.Status == journal.Waiting:
		now.Status, now.BlockReason = Waiting, run.Reason
	case run.Status == journal.Landed:
		now.Status, now.BlockReason = InReview, ""
	default:
		now.Status, now.BlockReason = Open, ""
	}
	live.Item = &now
	return live
}

// runs returns the project's run state. Outside a repository there is none.
func runs(p *config.Project) (journal.Store, bool) {
	common, err := git.CommonDir(p.Root)
	return journal.Open(common, p.ID), err == nil
}

// FindLive is Find with the item's latest run.
func FindLive(p *config.Project, id string) (Live, error) {
	it, err := Find(p, id)
	if err != nil {
		return Live{}, err
	}
	var run journal.Summary
	if store, ok := runs(p); ok {
		// A run state that cannot be read must not hide the item; `exec status` reports it.
		run, _ = store.Summary(it.ID)
	}
	return WithRun(it, run), nil
}

// ListLive is List with each item's latest run.
func ListLive(p *config.Project) ([]Live, []error) {
	latest := map[string]journal.Summary{}
	var unreadable error
	var group sync.WaitGroup
	group.Go(func() {
		if store, ok := runs(p); ok {
			var all []journal.Summary
			all, unreadable = store.List()
			for _, run := range all {
				latest[run.Item] = run
			}
		}
	})
	items, errs := List(p)
	group.Wait()
	if unreadable != nil {
		errs = append(errs, unreadable)
	}
	live := make([]Live, len(items))
	for i := range items {
		live[i] = WithRun(&items[i], latest[items[i].ID])
	}
	return live, errs
}
