// Package publish is dojo's only way out to a forge. It pushes the branches that a run kept, opens and updates their
// pull requests through gh, and reads an issue that is to become an item.
//
// The remote and the forge are asked afresh each time, so publishing can be repeated after a stop at any point.
package publish

import (
	"cmp"
	"context"
	"slices"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/run"
)

// Push is what became of a branch on its remote.
type Push string

// The outcomes of a push. In a dry run they are what would happen.
const (
	Pushed    Push = "pushed"
	UpToDate  Push = "up-to-date"
	NotPushed Push = "not-pushed"
)

// State is where a branch's pull request stands. It is empty while there is none.
type State string

// The states. Opened is for the publication that made the pull request, or in a dry run would make it.
const (
	Opened State = "opened"
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// Branch is one kept branch, and what publishing made of it.
type Branch struct {
	Repo   config.RepoName `json:"name"`
	Name   git.Branch      `json:"branch"`
	Commit git.Commit      `json:"commit"`
	Remote string          `json:"remote,omitempty"`
	// Base is the branch that the pull request is for, as the forge names it.
	Base        git.Branch `json:"base"`
	Push        Push       `json:"push"`
	PullRequest string     `json:"pull_request,omitempty"`
	State       State      `json:"state,omitempty"`
	// Notes say what else the branch carries, and what is left for a person to do.
	Notes []string `json:"notes,omitempty"`
	// Error says why the branch is not published, and Fix is a shell command that clears the way.
	Error string `json:"error,omitempty"`
	Fix   string `json:"fix,omitempty"`
}

// Report is the outcome for one task. Its branches are in landing order.
type Report struct {
	Item     string   `json:"item"`
	DryRun   bool     `json:"dry_run,omitempty"`
	Branches []Branch `json:"repos"`
}

// Failed reports whether any branch is not as far as dojo could have taken it.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Branches, func(b Branch) bool { return b.Error != "" })
}

// Options are the flags of `exec publish`.
type Options struct {
	DryRun bool
	// Draft opens new pull requests as drafts.
	Draft bool
}

// Task publishes the kept branches of a task. One that fails does not hold up the others; the Report says which.
func Task(ctx context.Context, runner *run.Runner, id string, o Options) (Report, error) {
	report := Report{Item: id, DryRun: o.DryRun}
	err := runner.Publishing(ctx, id, func(finished *journal.Run) (run.PullRequests, error) {
		earlier, err := runner.Store().Earlier(id)
		if err != nil {
			return nil, err
		}
		earlier = slices.DeleteFunc(earlier, func(r *journal.Run) bool { return r.ID == finished.ID })
		p := &publication{Options: o, run: finished, history: append(earlier, finished)}
		for _, kept := range run.KeptRepos(finished) {
			p.parts = append(p.parts, newPart(runner.Repo(kept.Name), kept))
		}
		err = p.publish(ctx)
		requests := run.PullRequests{}
		for _, part := range p.parts {
			if report.Branches = append(report.Branches, part.Branch); part.PullRequest != "" && !o.DryRun {
				requests[part.Repo] = part.PullRequest
			}
		}
		return requests, err
	})
	return report, err
}

// publication is one go at publishing a run.
type publication struct {
	Options
	run *journal.Run
	// history has all of the task's runs, oldest first. Several may have added to a branch.
	history []*journal.Run
	parts   []*part
}

func (p *publication) publish(ctx context.Context) error {
	// Every pull request has to exist before any can link to the others.
	for _, step := range []func(context.Context, *part) error{p.look, p.push, p.open, p.link} {
		for _, part := range p.parts {
			if err := step(ctx, part); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				part.Error = cmp.Or(part.Error, err.Error())
			}
		}
	}
	return nil
}
