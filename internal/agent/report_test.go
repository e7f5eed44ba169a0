package agent_test

import (
	"fmt"
	"testing"

	"dojo/internal/agent"
	"dojo/internal/task"
)

func withReporters(t *testing.T, scripts ...string) *site {
	t.Helper()
	s := newSite(t)
	s.add("bot", "true")
	for i, script := range scripts {
		s.add(fmt.Sprint("reporter", i+1), script).StageRole = "reporter"
	}
	s.request.Changes, s.request.Work.Message = changes("api:src/a.go", "docs/b.md"), "added a handler"
	s.request.Verdicts = []task.Verdict{{Check: task.Check{ID: "unit", Repo: "api", Argv: []string{"go", "test"}}, Passed: true, Ending: "exit 0"}}
	return s
}

const goodReport = `printf '%s\n' 'Here {it} is:' '{"changed_files":[{"path":"api:src/a.go","summary":"a } handler"},{"path":"made-up","summary":"x"}],
	"schema_version":1,"mode":"edit","summary":["Added login."],"handoff":[],"approach":"Test first."}' 'Anything else?'`

func TestTheReporterIsToldItsMistake(t *testing.T) {
	s := withReporters(t, keepPrompt+`if mkdir "$W/once"; then echo '{"schema_version":1,"mode":"edit","summary":[]}'; else `+goodReport+"; fi")
	report := s.team(agent.Choice{}).Report(t.Context(), s.request)
	has(t, s.read("prompt"), "<specdojo_plan>\n# Plan: add login", "added a handler", "api:src/a.go", "api:unit",
		`<specdojo_reporter_output_schema mode="edit">`, "summary needs at least one sentence")
	if got := fmt.Sprint(report.Agent, report.Attempts, report.Summary, report.Notes, report.Approach, report.Error); got != "reporter12 [Added login.] map[api:src/a.go:a } handler]Test first." {
		t.Errorf("report = %s", got)
	}
}

func TestAReporterThatFailsOnlySaysWhy(t *testing.T) {
	for script, want := range map[string]string{
		"cat":                  "3 reporter output invalid after 3 format attempts",
		"echo oops >&2; false": "1 agent exited with non-zero code: oops",
		// Its reset is not waited for.
		"echo rate limit, try again in 1h >&2; false": "1 rate limit reached",
	} {
		s := withReporters(t, script)
		report := s.team(agent.Choice{OnRateLimit: "wait"}).Report(t.Context(), s.request)
		has(t, fmt.Sprintf("%d %s", report.Attempts, report.Error), want)
	}
}

func TestALimitedReporterGivesWayToTheNext(t *testing.T) {
	s := withReporters(t, alwaysLimited, goodReport)
	if report := s.team(agent.Choice{}).Report(t.Context(), s.request); report.Agent != "reporter2" || report.Error != "" {
		t.Errorf("report = %+v", report)
	}
}

func TestAReviewNeedsAKnownVerdict(t *testing.T) {
	s := withReporters(t, keepPrompt+`verdict=complete; mkdir "$W/once" && verdict=fine
		echo '{"schema_version":1,"mode":"review","grade_check":"ok","rationale":["Clear."],"improvements":[],"verdict":"'$verdict'"}'`)
	s.request.Task.Mode = task.Review
	report := s.team(agent.Choice{}).Report(t.Context(), s.request)
	has(t, s.read("prompt"), `mode="review"`, "verdict must be one of")
	if report.Verdict != "complete" || report.Rationale[0] != "Clear." {
		t.Errorf("report = %+v", report)
	}
}
