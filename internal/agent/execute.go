package agent

import (
	"context"
	"time"

	"dojo/internal/task"
)

// Execute runs one turn of the executor, waiting and falling back as the policy says. The error is a *task.Failure
// or ctx's, and the Work is filled in either way.
func (t *Team) Execute(ctx context.Context, r Request) (task.Work, error) {
	if len(t.executors.members) == 0 {
		return RunSteps(ctx, r)
	}
	turn := &turn{Request: r, work: task.Work{Agent: t.Executor(), StartedAt: time.Now(), Session: r.Session, Log: r.LogName}}
	s := shift{
		crew: t.executors.ready(ctx, r.Session.Agent), notice: r.Notice,
		try: func(m *member) (*trouble, error) { return turn.try(ctx, m) },
	}
	failure, err := s.run(ctx)
	turn.work.EndedAt, turn.work.Limits = time.Now(), s.events
	switch {
	case err != nil && ctx.Err() != nil:
		return turn.work, ctx.Err()
	case err != nil:
		return turn.work, task.Fail(task.AgentCrashed, "", "agent %s could not start: %v", turn.work.Agent, err)
	case failure != nil:
		return turn.work, failure
	}
	return turn.work, nil
}

// turn gathers the launches of one Execute.
type turn struct {
	Request
	work task.Work
	// stopped is why this turn's previous launch ended early.
	stopped *task.Failure
}

func (t *turn) try(ctx context.Context, m *member) (*trouble, error) {
	session := t.work.Session
	if session.Agent != m.Nickname || !m.builtIn() {
		session = task.Session{Agent: m.Nickname}
	}
	o, err := t.launch(ctx, m, session)
	if err == nil && session.ID != "" && o.lostSession() {
		tell(t.Notice, m.Nickname+" could not continue its conversation; starting a new one")
		o, err = t.launch(ctx, m, task.Session{Agent: m.Nickname})
	}
	if o.trouble != nil {
		t.stopped = o.trouble.Failure
	}
	return o.trouble, err
}

// lostSession says whether a launch failed, for no known reason, before the model was heard from. That is how each
// program reacts to a conversation that it no longer has.
func (o outcome) lostSession() bool {
	return o.trouble != nil && !o.Began && (o.trouble.Cause == task.AgentFailed || o.trouble.Cause == task.AgentCrashed)
}

func (t *turn) launch(ctx context.Context, m *member, session task.Session) (outcome, error) {
	w := &t.work
	w.Agent, w.ExitCode = m.Nickname, nil
	prompt, err := t.prompt(session.ID != "")
	if err != nil {
		return outcome{}, err
	}
	o, err := m.run(ctx, t.Request, launch{prompt: prompt, session: session})
	w.Launches++
	if err == nil && !o.exit.TimedOut {
		w.ExitCode = &o.exit.Code
	}
	used := m.spent(o.Usage, session.Total)
	w.Usage = w.Usage.Plus(used)
	if m.builtIn() && o.Session != "" {
		session.ID = o.Session
	}
	session.Total = session.Total.Plus(used)
	w.Session, w.Denials = session, nil
	for _, call := range o.refusals() {
		w.Denials = append(w.Denials, t.describe(call))
	}
	readEvidence(o.Text, w)
	return o, err
}

// spent is one launch's usage. A counter that covers the conversation but is below its earlier total has restarted.
func (m *member) spent(reported, earlier task.Usage) task.Usage {
	if m.adapter.TotalTokens && reported.OutputTokens >= earlier.OutputTokens {
		reported.InputTokens = max(0, reported.InputTokens-earlier.InputTokens)
		reported.CachedTokens = max(0, reported.CachedTokens-earlier.CachedTokens)
		reported.OutputTokens -= earlier.OutputTokens
	}
	if m.adapter.TotalCost && reported.CostUSD >= earlier.CostUSD {
		reported.CostUSD -= earlier.CostUSD
	}
	return reported
}
