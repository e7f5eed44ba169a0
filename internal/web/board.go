package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"dojo/internal/config"
	"dojo/internal/journal"
	"dojo/internal/register"
	"dojo/internal/task"
)

type board struct {
	Project string            `json:"project"`
	Repos   []config.RepoName `json:"repos"`
	// InPlace says that runs happen in the user's checkout.
	InPlace bool   `json:"in_place"`
	Cards   []card `json:"cards"`
	// Problems has what could not be read, and the settings that have no effect.
	Problems []string `json:"problems"`
}

// card is an item, or the latest run of a job or a schedule task.
type card struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	// Kind is an item's type, or else the task's origin.
	Kind     string          `json:"kind"`
	Status   register.Status `json:"status"`
	Priority string          `json:"priority,omitempty"`
	Owner    string          `json:"owner,omitempty"`
	Run      *cardRun        `json:"run,omitempty"`

	registered string
}

type cardRun struct {
	Status    journal.Status `json:"status"`
	Stage     task.Stage     `json:"stage"`
	Cause     task.Cause     `json:"cause,omitempty"`
	StartedAt time.Time      `json:"started_at"`
	Cost      float64        `json:"cost,omitempty"`
}

func (s *Server) board(*http.Request) (board, error) {
	p, store, err := s.load()
	if err != nil {
		return board{}, err
	}
	var items []register.Item
	var problems []error
	if register.Configured(p.Paths) == nil {
		items, problems = register.List(p)
	}
	summaries, err := store.List()
	if err != nil {
		problems = append(problems, err)
	}

	b := board{Project: p.ID, InPlace: !p.Worktree, Cards: make([]card, 0, len(items)), Problems: append([]string{}, p.Unsupported...)}
	for _, repo := range p.Repos {
		b.Repos = append(b.Repos, repo.Name)
	}
	for _, problem := range problems {
		b.Problems = append(b.Problems, problem.Error())
	}
	latest := make(map[string]journal.Summary, len(summaries))
	for _, summary := range summaries {
		latest[summary.Item] = summary
	}
	for i := range items {
		b.Cards = append(b.Cards, itemCard(&items[i], latest[items[i].ID]))
		delete(latest, items[i].ID)
	}
	for _, summary := range latest {
		// The unfinished run of an item whose file is gone still needs a person.
		if summary.Origin != task.Register || !summary.Status.Finished() {
			b.Cards = append(b.Cards, runCard(summary))
		}
	}
	slices.SortFunc(b.Cards, func(x, y card) int {
		return cmp.Or(y.started().Compare(x.started()), cmp.Compare(y.registered, x.registered), cmp.Compare(x.ID, y.ID))
	})
	return b, nil
}

func (c card) started() time.Time {
	if c.Run == nil {
		return time.Time{}
	}
	return c.Run.StartedAt
}

func itemCard(item *register.Item, latest journal.Summary) card {
	return card{
		ID: item.ID, Title: item.Title, Kind: string(item.Type), Status: register.WithRun(item, latest).Status,
		Priority: item.Priority, Owner: item.Owner, Run: briefly(latest), registered: item.RegisteredAt,
	}
}

// runCard places a task that is no item by its run alone.
func runCard(latest journal.Summary) card {
	status := register.Done
	switch latest.Status {
	case journal.Running, journal.Interrupted:
		status = register.InProgress
	case journal.Waiting:
		status = register.Waiting
	}
	return card{ID: latest.Item, Title: latest.Title, Kind: string(latest.Origin), Status: status, Run: briefly(latest)}
}

func briefly(latest journal.Summary) *cardRun {
	if latest.Item == "" {
		return nil
	}
	return &cardRun{latest.Status, latest.Stage, latest.Cause, latest.StartedAt, latest.Usage.CostUSD}
}
