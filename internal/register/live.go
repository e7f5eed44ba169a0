package register

import (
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
	var status Status
	var reason string
	switch {
	case it.Status.Terminal():
		return live
	case run.Status == journal.Running, run.Status == journal.Interrupted:
		status = InProgress
	case !run.Unrecorded:
		return live
	case run.Status == journal.Waiting:
		status, reason = Waiting, run.Reason
	case run.Status == journal.Landed:
		status = InReview
	default:
		status = Open
	}
	now := *it
	now.Status, now.BlockReason, live.Item = status, reason, &now
	return live
}

// joiner returns a function that joins an item with its latest run. A closed item is past caring about runs, and a
// run state that cannot be read must not hide its item; `exec status` reports that.
func joiner(p *config.Project) func(*Item) Live {
	common, outside := git.CommonDir(p.Root)
	store := journal.Open(common, p.ID)
	return func(it *Item) Live {
		if outside != nil || it.Status.Terminal() {
			return Live{Item: it}
		}
		run, _ := store.Summary(it.ID)
		return WithRun(it, run)
	}
}

// FindLive is Find with the item's latest run.
func FindLive(p *config.Project, id string) (Live, error) {
	it, err := Find(p, id)
	if err != nil {
		return Live{}, err
	}
	return joiner(p)(it), nil
}

// ListLive is List with each item's latest run.
func ListLive(p *config.Project) ([]Live, []error) { return collect(p, joiner(p)) }
