package agent

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"dojo/internal/agent/provider"
	"dojo/internal/redact"
	"dojo/internal/task"
)

// The kinds of limit, as cooldown_seconds names them.
const (
	rateLimit    = "rate_limit"
	sessionLimit = "session_limit"
	quota        = "quota_exhausted"
	overloaded   = "overloaded"
	timedOut     = "timeout"
	outOfMemory  = "oom"
)

// outputKept bounds the output that goes with a failure.
const outputKept = 16 << 10

// trouble is a failed launch.
type trouble struct {
	*task.Failure
	// limit is the kind of limit, if it was one, and resetAt its end, if that is known.
	limit   string
	resetAt time.Time
}

// diagnose returns nil for a success. It reads the final error alone: the rest may be a file that the agent printed.
func (m *member) diagnose(o outcome) *trouble {
	listed := slices.Contains(m.limits.ExitCodes, o.exit.Code)
	if o.exit.OK() && o.Error+o.stalled == "" && !listed &&
		(m.limits.PatternsNeedFailure || !mentions(lastMessage(lines(o.stderr)), m.limits.Patterns)) {
		return m.cutShort(o)
	}
	message := o.stalled
	if !o.exit.TimedOut && o.stalled == "" {
		message = m.finalError(o)
	}
	if status, known := m.adapter.Statuses[o.exit.Code]; known {
		message = provider.WithStatus(message, status)
	}
	t := &trouble{Failure: &task.Failure{}}
	t.Cause, t.limit = m.classify(message, listed || o.stalled != "")
	if t.limit != "" {
		t.resetAt = cmp.Or(o.ResetAt, resetTime(message, time.Now()))
	}
	what := map[task.Cause]string{
		task.RateLimit: "rate limit reached", task.Quota: "quota exhausted", task.Login: "agent is not logged in",
		task.Network: "agent cannot reach its model",
	}[t.Cause]
	switch {
	case t.Cause == task.Login:
		t.Fix = cmp.Or(m.adapter.Login, "log the agent's program in")
	case what != "":
	case o.exit.TimedOut:
		t.Cause, what, t.Fix = task.AgentTimeout, fmt.Sprintf("agent timed out after %s", m.timeout), "raise agent_timeout in .specdojo/dojo.yaml if the task needs longer"
	case !givesUp(message) && (o.exit.Code == 126 || o.exit.Code == 127):
		t.Cause, what, t.Fix = task.AgentCrashed, "agent could not start", "install its program, or correct its command; `dojo doctor` checks both"
	case !givesUp(message) && o.Error == "" && (message == "" || o.exit.Code > 128 && o.exit.Code < 160):
		t.Cause, what = task.AgentCrashed, "agent crashed with "+o.exit.String()
	case o.exit.Code == 0:
		what = "agent ended with an error"
	default:
		what = "agent exited with non-zero code"
	}
	if message != "" {
		what += ": " + redact.Line(message, 300)
	}
	t.Summary, t.Output = what, excerpt(o.Text+"\n"+o.stderr+"\n"+o.Error)
	return t
}

// cutShort catches a program that exits with 0 in the middle of its work, as some do when a tool call is refused.
func (m *member) cutShort(o outcome) *trouble {
	if !o.Began || o.Ended || o.Text != "" {
		return nil
	}
	if len(o.Denials) > 0 {
		return &trouble{Failure: denied(o.Denials)}
	}
	return &trouble{Failure: task.Fail(task.AgentCrashed, "", "agent %s ended in the middle of its work", m.Nickname)}
}

func (m *member) classify(message string, listed bool) (task.Cause, string) {
	has := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(message) }
	// A number counts as a status unless it is part of a path, a position or a longer number.
	status := func(code string) bool { return has(`(^|[\s(\["=]|":)` + code + `($|[\s)\],;}"]|[.:](\s|$))`) }
	configured := listed || mentions(message, m.limits.Patterns)
	switch {
	case givesUp(message):
		return task.AgentFailed, ""
	case mentions(message, m.limits.ConnectionPatterns):
		return task.Network, ""
	case has(`hit your .{0,20}limit|(session|usage|weekly|daily|hour) limit`):
		return task.RateLimit, sessionLimit
	case has(`insufficient_quota|quota (exceeded|reached|exhausted)|(exceeded|exhausted) your .{0,20}quota|credit balance|premium requests?\b`):
		return task.Quota, quota
	case status("429") || has(`rate[ _-]?limit(s|ed|_error|_exceeded)?\b|too many requests|resource_exhausted`):
		return task.RateLimit, rateLimit
	case status("529") || has(`overloaded`):
		return task.RateLimit, overloaded
	case configured && has(`quota`):
		return task.Quota, quota
	case configured && has(`out of memory`):
		return task.RateLimit, outOfMemory
	case configured && has(`time(d )?out`):
		return task.RateLimit, timedOut
	case configured:
		return task.RateLimit, rateLimit
	case status("401") || has(`not logged in|/login|unauthori[sz]ed|authentication|auth method|AuthError|`+
		`(invalid|missing) (api key|environment variable)|api key (is missing|not valid)|token has expired`):
		return task.Login, ""
	case has(`ECONN(REFUSED|RESET)|ENOTFOUND|ETIMEDOUT|EAI_AGAIN|connection (refused|reset|error|failed)|(unable to|cannot|could not) (connect|resolve)|` +
		`fetch failed|network (error|is unreachable)|error sending request|stream disconnected`):
		return task.Network, ""
	}
	return task.AgentFailed, ""
}

// finalError is the error that the program ended with.
func (m *member) finalError(o outcome) string {
	stderr := lines(o.stderr)
	if m.adapter.Noise != "" {
		stderr = slices.DeleteFunc(stderr, regexp.MustCompile(m.adapter.Noise).MatchString)
	}
	for _, line := range slices.Backward(stderr) {
		if givesUp(line) {
			return line
		}
	}
	switch {
	case o.Error != "":
		return o.Error
	case m.builtIn() && !o.streamed() && o.stdout == "":
		// The program stopped before its conversation began, so all of this is its own words.
		return strings.Join(stderr, "\n")
	case o.streamed():
		return lastMessage(stderr)
	}
	_, stdout := splitEvidence(o.stdout)
	last := lastMessage(lines(stdout))
	// Claude Code prints its errors on standard output, and any command may wrap it.
	if regexp.MustCompile(`^(API Error|You.ve hit your|Not logged in|Invalid API key|Credit balance)`).MatchString(last) {
		return last
	}
	return cmp.Or(lastMessage(stderr), last)
}

// givesUp recognises the line with which an agent fails on purpose.
func givesUp(line string) bool {
	return strings.HasPrefix(strings.TrimPrefix(line, "review-"), "blocked:")
}

// lastMessage is the last line, with its beginning where it only continues a stack trace or an indented object.
func lastMessage(all []string) string {
	for i, line := range slices.Backward(all) {
		if !strings.ContainsAny(line[:1], " \t}]") || i == 0 {
			return strings.TrimSpace(strings.Join(all[i:], "\n"))
		}
	}
	return ""
}

// lines returns the end of the output as lines, without blank ones.
func lines(output string) []string {
	return slices.DeleteFunc(strings.Split(redact.Printable(ending(output, outputKept)), "\n"),
		func(line string) bool { return strings.TrimSpace(line) == "" })
}

func mentions(text string, patterns []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(patterns, func(p string) bool { return p != "" && strings.Contains(text, strings.ToLower(p)) })
}

// excerpt is the end of some output, fit to be stored. It is cut after redaction, so that no secret is cut in two.
func excerpt(output string) string {
	return strings.TrimSpace(ending(redact.String(ending(output, 2*outputKept)), outputKept))
}

// refusals returns the tool calls that were denied, from the events or else from the words of the output.
func (o outcome) refusals() []string {
	output := o.stderr
	if !o.streamed() {
		output += "\n" + o.stdout
	}
	found := slices.Concat(o.Denials, slices.DeleteFunc(lines(output), func(line string) bool {
		return len(o.Denials) > 0 || !provider.Refusal(line)
	}))
	return found[:min(len(found), 20)]
}

func denied(calls []string) *task.Failure {
	f := task.Fail(task.Permission, "", "agent was denied permission: %s", redact.Line(strings.Join(calls, "; "), 300))
	f.Fix = "allow these calls in the agent's own settings or its command_template; `dojo doctor` shows how it is confined"
	return f
}
