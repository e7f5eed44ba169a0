package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"dojo/internal/task"
)

// defaultMaxWait caps the wait for a reset where max_wait_seconds does not.
const defaultMaxWait = 8 * time.Hour

// shift is one crew's try at a stage, through whatever limits and outages it meets.
type shift struct {
	crew
	// try launches the member. The trouble is nil after a success.
	try    func(*member) (*trouble, error)
	notice func(string)
	events []task.LimitEvent

	// last is the member that ran last, and trouble how that ended.
	last    *member
	trouble *trouble
	// resets has the end of each member's limit, where it is known.
	resets map[*member]time.Time
}

// run tries the members, then waits for a reset or falls back, once each. The error is try's or ctx's.
func (s *shift) run(ctx context.Context) (*task.Failure, error) {
	s.resets = map[*member]time.Time{}
	err := s.passes(ctx)
	if err == nil && s.limited() && s.onLimit == wait {
		err = s.waitForReset(ctx)
	}
	if err == nil && s.fallback != nil && s.fallback.Nickname != s.last.Nickname &&
		(s.limited() && s.onLimit == fallback || s.unreachable()) {
		err = s.turnTo(s.fallback)
	}
	if err != nil || s.trouble == nil {
		return nil, err
	}
	if at, known := s.resets[s.last]; known && s.limited() {
		s.trouble.Fix = "wait until " + clock(at)
	}
	return s.trouble.Failure, nil
}

func (s *shift) limited() bool { return s.trouble != nil && s.trouble.limit != "" }

func (s *shift) unreachable() bool { return s.trouble != nil && s.trouble.Cause == task.Network }

// passes goes through the members. Those that the roster picked get further passes, with a growing pause between,
// for as long as one has a limit that passes by itself.
func (s *shift) passes(ctx context.Context) error {
	limits := s.members[0].limits
	members, retry := s.members, limits.Retry
	if s.pinned || limits.OnCritical == "block" {
		return s.turnTo(members[0])
	}
	for pass, pause := 1, retry.InitialWait; ; pass++ {
		var again []*member
		for _, m := range members {
			if err := s.turnTo(m); err != nil || !s.limited() && !s.unreachable() {
				return err
			}
			if s.limited() && s.trouble.limit != sessionLimit && s.trouble.limit != quota {
				again = append(again, m)
			}
		}
		if members = again; len(members) == 0 || pass >= retry.MaxAttempts {
			return nil
		}
		pause = min(pause, cmp.Or(retry.MaxWait, defaultMaxWait))
		if err := s.sleep(ctx, members[0], time.Now().Add(pause)); err != nil {
			return err
		}
		pause = time.Duration(float64(pause) * max(retry.Multiplier, 1))
	}
}

func (s *shift) waitForReset(ctx context.Context) error {
	known := slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return s.resets[m].IsZero() })
	if len(known) == 0 {
		tell(s.notice, fmt.Sprintf("not waiting: %s gave no reset time, and rate_limit_policy.cooldown_seconds has no %s",
			s.last.Nickname, s.trouble.limit))
		return nil
	}
	next := slices.MinFunc(known, func(a, b *member) int { return s.resets[a].Compare(s.resets[b]) })
	if longest := cmp.Or(next.limits.Pinned.MaxWait, defaultMaxWait); time.Until(s.resets[next]) > longest {
		tell(s.notice, fmt.Sprintf("not waiting: %s is more than %s away (rate_limit_policy.pinned.max_wait_seconds)",
			clock(s.resets[next]), longest))
		return nil
	}
	if err := s.sleep(ctx, next, s.resets[next]); err != nil {
		return err
	}
	return s.turnTo(next)
}

// sleep goes by the wall clock, in short steps, since a timer stands still while a laptop is suspended.
func (s *shift) sleep(ctx context.Context, next *member, until time.Time) error {
	tell(s.notice, fmt.Sprintf("%s: %s; waiting until %s", s.last.Nickname, s.trouble.Summary, clock(until)))
	s.record(wait, next).ResumeAt = until
	for until = until.Round(0); time.Now().Before(until); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(time.Until(until), time.Minute)):
		}
	}
	s.events[len(s.events)-1].ResumedAt, s.last = time.Now(), next
	return nil
}

func (s *shift) turnTo(m *member) (err error) {
	if s.last != nil && s.last != m {
		tell(s.notice, fmt.Sprintf("%s: %s; falling back to %s", s.last.Nickname, s.trouble.Summary, m.Nickname))
		s.record(fallback, m)
	}
	s.last = m
	delete(s.resets, m)
	if s.trouble, err = s.try(m); err != nil || !s.limited() {
		return err
	}
	if at := s.trouble.resetAt; !at.IsZero() {
		s.resets[m] = at
	} else if cooldown, set := m.limits.Cooldown[s.trouble.limit]; set {
		s.resets[m] = time.Now().Add(cooldown)
	}
	return nil
}

func (s *shift) record(action string, to *member) *task.LimitEvent {
	trigger := rateLimit
	if s.unreachable() {
		trigger = "connection_error"
	}
	s.events = append(s.events, task.LimitEvent{Action: action, Trigger: trigger, From: s.last.Nickname, To: to.Nickname})
	return &s.events[len(s.events)-1]
}

func clock(at time.Time) string { return at.Local().Format("Jan 2 15:04:05 MST") }

// ready puts first the member whose conversation goes on, or else the best one that need not queue.
func (c crew) ready(ctx context.Context, continuing string) crew {
	if len(c.members) < 2 {
		return c
	}
	i := slices.IndexFunc(c.members, func(m *member) bool { return m.Nickname == continuing })
	if i < 0 {
		i = max(0, slices.IndexFunc(c.members, func(m *member) bool { return m.idle(ctx) }))
	}
	c.members = slices.Concat(c.members[i:i+1], c.members[:i], c.members[i+1:])
	return c
}
