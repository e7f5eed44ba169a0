package schedule

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/lock"
	"dojo/internal/redact"
	"dojo/internal/task"
)

// Move is a change of a task's state that someone asks for by hand.
type Move struct {
	Action           Action
	Task, By, Reason string
	RunID            string
	Refs, Meta       map[string]string
	// Owner is the role that a claim is made in. If it is set, it must be the task's.
	Owner string
	// Force lets an actor move a task that another one has.
	Force, DryRun bool
}

// Moved is the result of a Move. File is empty after a dry run.
type Moved struct {
	ID   string `json:"id"`
	From State  `json:"from"`
	To   State  `json:"state"`
	File string `json:"file,omitempty"`
}

// Apply writes the move's event into the user's checkout, where it stays uncommitted.
func (m Move) Apply(ctx context.Context, p *config.Project) (Moved, error) {
	dir, err := git.CommonDir(p.Root)
	if err != nil {
		return Moved{}, err
	}
	// Of two claims at once, the second has to see the first.
	held, err := lock.Wait(ctx, nil, filepath.Join(dir, "dojo", "schedule.lock"))
	if err != nil {
		return Moved{}, err
	}
	defer held.Release()
	plan, err := Load(p)
	if err != nil {
		return Moved{}, err
	}
	n, err := plan.find(m.Task)
	if err == nil {
		err = m.allowed(plan, n)
	}
	if err != nil {
		return Moved{}, err
	}
	_, to, _ := m.Action.rule()
	moved := Moved{ID: n.ID, From: n.state(), To: to}
	if !m.DryRun {
		moved.File, err = n.history.append(p, p.Root, Event{
			At: time.Now(), Type: m.Action, Task: n.ID, By: m.By, Msg: cmp.Or(redact.String(m.Reason), string(m.Action)),
			RunID: m.RunID, Refs: texts(m.Refs), Meta: texts(m.Meta),
		})
	}
	return moved, err
}

func (m Move) allowed(plan *Plan, n *node) error {
	from, to, _ := m.Action.rule()
	state := n.state()
	switch {
	case strings.TrimSpace(m.By) == "":
		return task.BadInput("--by is empty; give your nickname")
	case n.history.incomplete:
		return &task.InputError{Err: n.unusable}
	case n.run != nil && !to.closed() && !state.closed():
		return task.BadInput("%s is %s in a run of dojo; finish it with `dojo exec resume --task %[1]s`, "+
			"or drop it with `dojo exec abandon --task %[1]s`", n.ID, state)
	case !slices.Contains(from, state) && !slices.Contains(from, n.history.state):
		return task.BadInput("cannot %s %s: it is %s%s", m.Action, n.ID, state, state.ways())
	case m.Action == Cancel, m.Action == Reopen:
		return nil
	case m.Action == Claim && m.Owner != "" && n.Owner != "" && m.Owner != n.Owner:
		return task.BadInput("%s belongs to the role %s, not %s; pass --allow-owner-mismatch to take it", n.ID, n.Owner, m.Owner)
	case m.Action == Claim:
		return plan.requireReady(n)
	case state == Doing && !m.Force && m.By != n.claimedBy() && m.By != n.history.last.By:
		return task.BadInput("%s is claimed by %s; pass --force to %s it all the same", n.ID, n.claimedBy(), m.Action)
	}
	return nil
}

// ways names the commands that apply in a state.
func (s State) ways() string {
	var ways []string
	for _, action := range []Action{Claim, Complete, Block, Unblock, Release, Reopen, Cancel} {
		if from, _, _ := action.rule(); slices.Contains(from, s) {
			ways = append(ways, fmt.Sprintf("`dojo exec %s`", action))
		}
	}
	if ways == nil {
		return ", which is final"
	}
	return "; use " + strings.Join(ways, " or ")
}
