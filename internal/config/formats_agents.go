package config

import "dojo/internal/config/shape"

// defaultsFormat is exec-defaults.yaml.
type defaultsFormat struct {
	shape.Watched
	limitsFormat
	Run struct {
		Execution  string `key:"register_execution" enum:"in-place worktree" doc:"in-place by default; a project with repos always uses worktrees."`
		PostReview bool   `key:"register_post_review" doc:"Not supported by dojo."`
		MaxRuns    int    `key:"max_concurrent_runs" min:"1" doc:"SpecDojo's limit on its own runs at once. dojo's is --parallel."`
	} `key:"run"`
	Pipeline struct {
		Validations      []assignmentFormat `key:"parent_validations" doc:"The checks of every project, as id or {id, repo}."`
		Concurrency      int                `key:"parent_validation_concurrency" min:"1" doc:"Used where dojo.yaml has no check_concurrency."`
		MechanicalResult bool               `key:"mechanical_result" doc:"Write the results of edit tasks without a reporter."`
		HookSkips        []shape.Ignored    `key:"commit_hook_skips" doc:"Not supported by dojo."`
	} `key:"pipeline"`
	Routing map[string]struct {
		Executor    string `key:"executor_by"`
		Reporter    string `key:"reporter_by"`
		OnRateLimit string `key:"on_rate_limit" enum:"stop wait fallback"`
		fallbackFormat
	} `key:"routing" keys:"hard medium easy" doc:"The agents for each difficulty."`
	Providers map[string]providerFormat `key:"providers"`
}

type providerFormat struct {
	limitsFormat
	CommandTemplate string `key:"command_template" doc:"A shell command with {placeholders}, which gets the prompt on standard input."`
	Params          struct {
		ByMode        map[string]map[string]shape.Text `key:"by_mode"`
		ByProficiency map[string]map[string]shape.Text `key:"by_proficiency"`
		ByNickname    map[string]map[string]shape.Text `key:"by_nickname"`
	} `key:"command_params" doc:"The values of the placeholders."`
	MaxConcurrency int     `key:"max_concurrency" min:"1" doc:"Agents of this provider at once."`
	Timeout        float64 `key:"agent_timeout_seconds" doc:"Replaces agent_timeout for this provider."`
}

type fallbackFormat struct {
	FallbackExecutor string `key:"fallback_executor_by"`
	FallbackReporter string `key:"fallback_reporter_by"`
}

// limitsFormat has the three sections that a provider may replace, each as a whole.
type limitsFormat struct {
	Detection *struct {
		ExitCodes    []int        `key:"exit_codes"`
		Patterns     []shape.Text `key:"stderr_patterns"`
		NeedsFailure *bool        `key:"stderr_requires_nonzero_exit"`
	} `key:"rate_limit_detection"`
	Connection *struct {
		Patterns []shape.Text `key:"stderr_patterns"`
	} `key:"connection_error_detection"`
	Policy *policyFormat `key:"rate_limit_policy"`
}

type policyFormat struct {
	Cooldown map[string]float64 `key:"cooldown_seconds" doc:"The wait by kind of limit, where the agent names no time."`
	Pinned   struct {
		Action  string  `key:"action" enum:"stop wait fallback"`
		MaxWait float64 `key:"max_wait_seconds"`
		fallbackFormat
	} `key:"pinned" doc:"For an agent that was asked for by name."`
	OnNonCritical shape.Ignored `key:"on_non_critical" doc:"Has no effect: on_critical applies to every task."`
	OnCritical    struct {
		Action string `key:"action" enum:"try_next block"`
		Retry  struct {
			MaxAttempts int     `key:"max_attempts"`
			InitialWait float64 `key:"initial_wait_seconds"`
			Multiplier  float64 `key:"backoff_multiplier"`
			MaxWait     float64 `key:"max_wait_seconds"`
		} `key:"retry"`
		OnExhausted shape.Ignored `key:"on_exhausted"`
	} `key:"on_critical"`
}

// membersFormat is agent-members.yaml and a project's pm-members.yaml.
type membersFormat struct {
	Members []memberFormat `key:"members"`
	Aliases []struct {
		Nickname shape.Text `key:"nickname,required"`
		AliasOf  shape.Text `key:"alias_of,required"`
	} `key:"aliases" doc:"Other names for members."`
}

type memberFormat struct {
	Nickname     shape.Text    `key:"nickname,required" pattern:"^[a-z0-9][a-z0-9_-]{0,62}$"`
	DisplayName  shape.Text    `key:"display_name"`
	Type         string        `key:"type,required" enum:"agent human"`
	Roles        []shape.Text  `key:"roles"`
	Provider     Provider      `key:"provider" doc:"claude, codex, opencode, gemini, copilot, antigravity or custom."`
	Capabilities []shape.Text  `key:"capabilities"`
	Proficiency  string        `key:"proficiency" enum:"low normal high expert"`
	Priority     int           `key:"priority" min:"1" doc:"The lowest is chosen first."`
	Model        shape.Text    `key:"model"`
	Mode         string        `key:"mode" enum:"edit review report"`
	StageRole    string        `key:"stage_role" enum:"executor reporter"`
	Command      shape.Text    `key:"command" doc:"A shell command, which gets the prompt on standard input."`
	Disabled     bool          `key:"disabled"`
	Note         shape.Ignored `key:"note"`
}
