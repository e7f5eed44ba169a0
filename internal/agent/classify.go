package agent

import (
	"regexp"
	"slices"
	"strings"

	"dojo/internal/config"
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

// classify returns the cause of an error and, for a limit, its kind. Listed says that it is known to be a limit.
func classify(message string, limits config.Limits, listed bool) (task.Cause, string) {
	has := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(message) }
	// A number counts as a status unless it is part of a path, a position or a longer number.
	status := func(code string) bool { return has(`(^|[\s(\["=]|":)` + code + `($|[\s)\],;}"]|[.:](\s|$))`) }
	configured := listed || mentions(message, limits.Patterns)
	switch {
	case givesUp(message):
		return task.AgentFailed, ""
	case mentions(message, limits.ConnectionPatterns):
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

// givesUp recognises the line with which an agent fails on purpose.
func givesUp(line string) bool {
	return strings.HasPrefix(strings.TrimPrefix(line, "review-"), "blocked:")
}

func mentions(text string, patterns []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(patterns, func(p string) bool { return p != "" && strings.Contains(text, strings.ToLower(p)) })
}
