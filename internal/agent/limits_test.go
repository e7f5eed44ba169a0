package agent_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"dojo/internal/agent"
	"dojo/internal/config"
	"dojo/internal/task"
)

func TestOnlyTheFinalErrorIsClassified(t *testing.T) {
	const file = `echo "retry.go: on HTTP 429, rate limit, resets 9:44am (UTC)"; echo "429 Too Many Requests" >&2; `
	s := newSite(t)
	s.project.Agents.Limits = config.Limits{Patterns: []string{"429", "Model Is Loading"}, ExitCodes: []int{75},
		ConnectionPatterns: []string{"no route"}, PatternsNeedFailure: true}
	bot := s.add("bot", "")
	for script, want := range map[string]task.Cause{
		file + "echo done":                                                 "",
		file + "echo the build broke >&2; exit 1":                          task.AgentFailed,
		file + "echo 'blocked: no rate limit key; need=a key' >&2; exit 1": task.AgentFailed,
		"echo 429 rate limit; echo I give up; exit 1":                      task.AgentFailed,
		"echo 'panic at auth.go:401:7' >&2; exit 2":                        task.AgentFailed,
		"echo 'Error: Too Many Requests' >&2; exit 1":                      task.RateLimit,
		`printf 'Error: overloaded\n    at f (x.js)\n' >&2; exit 1`:        task.RateLimit,
		`printf '\033[31mmodel is loading\033[0m\n' >&2; exit 1`:           task.RateLimit,
		`echo notice >&2; echo "You've hit your 5-hour limit"; exit 1`:     task.RateLimit,
		`echo "ERROR: You’ve hit your usage limit." >&2; exit 1`:           task.RateLimit,
		"exit 75": task.RateLimit,
		"echo 'Quota exceeded. Check your plan. (429)' >&2; exit 1":       task.Quota,
		"echo 'Not logged in · Please run /login'; exit 1":                task.Login,
		"echo 'unexpected status 401 Unauthorized' >&2; exit 1":           task.Login,
		"echo 'connect ECONNREFUSED' >&2; exit 1":                         task.Network,
		"echo 'No route to host' >&2; exit 1":                             task.Network,
		"echo 'working on the rate limit for 429 answers'; kill -KILL $$": task.AgentCrashed,
		"exit 3":        task.AgentCrashed,
		"no-such-agent": task.AgentCrashed,
	} {
		bot.Command = script
		var got task.Cause
		if _, failure := s.execute(agent.Choice{}); failure != nil {
			got = failure.Cause
		}
		if got != want {
			t.Errorf("%s\n\tgot %q, want %q", script, got, want)
		}
	}
}

func TestAPatternMayCountDespiteSuccess(t *testing.T) {
	s := newSite(t)
	s.project.Agents.Limits = config.Limits{Patterns: []string{"slow down"}}
	s.add("bot", "echo Slow down >&2")
	if _, failure := s.execute(agent.Choice{}); failure == nil || failure.Cause != task.RateLimit {
		t.Errorf("failure = %+v", failure)
	}
}

func TestAFailureShowsNoSecret(t *testing.T) {
	s := newSite(t)
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	s.add("bot", "echo "+secret+"; echo bad token "+secret+" >&2; exit 1")
	work, failure := s.execute(agent.Choice{})
	lacks(t, fmt.Sprintf("%+v %+v", work, *failure), secret)
	has(t, failure.Summary, "agent exited with non-zero code: bad token")
}

// limitedOnce is a script that does half of the work and meets a limit, and succeeds from then on.
func limitedOnce(message string) string {
	return keepPrompt + `echo "$DOJO_AGENT" >> "$W/calls"; if mkdir "$W/once" 2>/dev/null; then echo "` + message + `" >&2; exit 1; fi`
}

const alwaysLimited = `echo "$DOJO_AGENT" >> "$W/calls"; echo rate limit >&2; exit 1`

func (s *site) calls() string { return strings.Join(strings.Fields(s.read("calls")), " ") }

func TestAfterTheResetTheAgentGetsTheTaskItsDiffAndTheReason(t *testing.T) {
	s := newSite(t)
	s.add("bot", limitedOnce("429: try again in 20ms"))
	s.write("scratch/diff", "+half done")
	s.request.Diff = func() (string, error) { return s.path("scratch/diff"), nil }
	work := s.succeed(agent.Choice{By: "bot", OnRateLimit: "wait"})
	has(t, s.read("prompt"), "add login", "+half done", "rate limit reached: 429")
	has(t, strings.Join(s.notices, "\n"), "waiting until")
	if len(work.Limits) != 1 || work.Launches != 2 {
		t.Fatalf("work = %+v", work)
	}
	if e := work.Limits[0]; e.Action != "wait" || e.Trigger != "rate_limit" || e.ResumeAt.IsZero() || e.ResumedAt.Before(e.ResumeAt) {
		t.Errorf("event = %+v", e)
	}
}

func TestAResumedAgentIsToldWhyItStoppedAndWhatToAccountFor(t *testing.T) {
	s := newSite(t)
	s.add("bot", keepPrompt)
	s.request.Feedback, s.request.Expected = task.Fail(task.RateLimit, "", "rate limit reached"), []string{"api:src/login.go"}
	s.succeed(agent.Choice{})
	has(t, s.read("prompt"), "add login", "stopped early (rate-limit): rate limit reached", "exactly once:\n  - api:src/login.go")
}

func TestLimitPolicies(t *testing.T) {
	brief := map[string]time.Duration{"rate_limit": time.Millisecond}
	retry := config.Retry{MaxAttempts: 3, InitialWait: time.Millisecond, Multiplier: 2}
	for name, c := range map[string]struct {
		first, second string
		limits        config.Limits
		choice        agent.Choice
		calls         string
		cause         task.Cause
	}{
		"a named agent stops":      {choice: agent.Choice{By: "a"}, limits: config.Limits{Retry: retry}, calls: "a", cause: task.RateLimit},
		"it waits once":            {choice: agent.Choice{By: "a", OnRateLimit: "wait"}, limits: config.Limits{Cooldown: brief}, calls: "a a", cause: task.RateLimit},
		"but not for no set time":  {choice: agent.Choice{By: "a", OnRateLimit: "wait"}, calls: "a", cause: task.RateLimit},
		"nor past the cap":         {first: limitedOnce("Quota reached. Resets in 47h5m13s."), choice: agent.Choice{OnRateLimit: "wait", By: "a"}, calls: "a", cause: task.Quota},
		"it falls back":            {choice: agent.Choice{By: "a", OnRateLimit: "fallback", FallbackExecutor: "b"}, calls: "a b"},
		"as the settings say":      {choice: agent.Choice{By: "a"}, limits: config.Limits{Pinned: config.PinnedPolicy{Action: "fallback", FallbackExecutor: "b"}}, calls: "a b"},
		"unless a flag says stop":  {choice: agent.Choice{By: "a", OnRateLimit: "stop"}, limits: config.Limits{Pinned: config.PinnedPolicy{Action: "fallback", FallbackExecutor: "b"}}, calls: "a", cause: task.RateLimit},
		"an outage falls back":     {first: limitedOnce("connection refused"), choice: agent.Choice{By: "a", FallbackExecutor: "b"}, calls: "a b"},
		"a plain failure does not": {first: limitedOnce("cannot do it"), choice: agent.Choice{OnRateLimit: "fallback", FallbackExecutor: "b"}, calls: "a", cause: task.AgentFailed},
		"the roster's next":        {calls: "a b"},
		"unless it blocks":         {limits: config.Limits{OnCritical: "block"}, calls: "a", cause: task.RateLimit},
		"passes":                   {second: alwaysLimited, limits: config.Limits{Retry: retry}, calls: "a b a b a b", cause: task.RateLimit},
		"none for a session limit": {first: limitedOnce("session limit"), second: alwaysLimited, limits: config.Limits{Retry: retry}, calls: "a b b b", cause: task.RateLimit},
		"the earliest reset": {first: limitedOnce("session limit; resets in 10ms"), second: alwaysLimited, calls: "a b a",
			limits: config.Limits{Pinned: config.PinnedPolicy{Action: "wait"}, Cooldown: map[string]time.Duration{"rate_limit": time.Hour}}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.project.Agents.Limits = c.limits
			s.add("a", cmp.Or(c.first, alwaysLimited))
			s.add("b", cmp.Or(c.second, `echo b >> "$W/calls"`))
			work, failure := s.execute(c.choice)
			if cause := cmp.Or(failure, &task.Failure{}).Cause; s.calls() != c.calls || cause != c.cause || !strings.HasSuffix(c.calls, work.Agent) {
				t.Errorf("calls %q, cause %q, agent %s; want %q, %q", s.calls(), cause, work.Agent, c.calls, c.cause)
			}
		})
	}
}

func TestAWaitCanBeInterrupted(t *testing.T) {
	s := newSite(t)
	s.add("bot", limitedOnce("rate limit; try again in 2 hours"))
	ctx, cancel := context.WithCancel(t.Context())
	s.request.Notice = func(string) { cancel() }
	if _, err := s.team(agent.Choice{OnRateLimit: "wait"}).Execute(ctx, s.request); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
	cancel()
}

func TestMaxConcurrencyHoldsAcrossTeams(t *testing.T) {
	s := newSite(t)
	s.add("bot", `mkdir "$W/busy" && sleep 0.03 && rmdir "$W/busy"`)
	s.project.Agents.Providers = map[config.Provider]config.ProviderSettings{config.Custom: {MaxConcurrency: 1}}
	s.request.Notice = nil
	var runs sync.WaitGroup
	for range 4 {
		team := s.team(agent.Choice{})
		runs.Go(func() {
			if _, err := team.Execute(t.Context(), s.request); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
}
