package agent_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"dojo/internal/agent"
	"dojo/internal/config"
	"dojo/internal/task"
)

// roster has what a real project has: aliases, models, routing, and a template with parameters.
func roster(t *testing.T) *site {
	t.Helper()
	s := newSite(t)
	member := func(nickname, role, mode, proficiency string, priority int, capabilities ...string) config.Member {
		return config.Member{Nickname: nickname, Agent: true, Provider: config.Custom, StageRole: role, Mode: mode,
			Proficiency: proficiency, Priority: priority, Capabilities: capabilities}
	}
	a := &s.project.Agents
	a.Members = []config.Member{
		{Nickname: "pat"},
		member("veteran", "", "", "normal", 1),
		member("searcher", "executor", "edit", "normal", 2, "web_search"),
		member("quick", "executor", "edit", "normal", 2),
		member("deep", "executor", "edit", "expert", 5),
		member("critic", "executor", "review", "normal", 1),
		member("scribe", "reporter", "report", "normal", 2),
		member("clerk", "reporter", "report", "low", 1),
		member("resting", "executor", "edit", "normal", 1),
		{Nickname: "elsewhere", Agent: true, Provider: config.Codex, StageRole: "executor", Priority: 1},
	}
	a.Members[4].Model, a.Members[8].Disabled = "large-2", true
	a.Aliases = map[string]string{"old-name": "deep"}
	a.Routing = map[string]config.Route{"hard": {Executor: "old-name", Reporter: "scribe", FallbackExecutor: "resting"}}
	a.Providers = map[config.Provider]config.ProviderSettings{config.Custom: {
		CommandTemplate: `echo {nickname} {mode} {role} {model} {effort} > "${W}/ran"`,
		ByMode: map[string]map[string]string{
			"edit": {"role": "writer", "effort": "none", "model": "small"}, "review": {"role": "reader", "effort": "none", "model": "small"},
			"report": {"role": "teller", "effort": "none", "model": "tiny"},
		},
		ByProficiency: map[string]map[string]string{"expert": {"effort": "high", "role": "expert"}},
		ByNickname:    map[string]map[string]string{"deep": {"role": "thinker", "model": "ignored"}},
	}}
	return s
}

func TestWhoIsChosen(t *testing.T) {
	s := roster(t)
	hard := task.Task{ID: "PJR-AAAA", Needs: task.Needs{Difficulty: "hard"}}
	for name, c := range map[string]struct {
		task   task.Task
		choice agent.Choice
		want   string
	}{
		"priority, then fewer capabilities": {want: "quick clerk"},
		"a capability":                      {task: task.Task{Needs: task.Needs{Capabilities: []string{"web_search"}}}, want: "searcher clerk"},
		"a proficiency":                     {task: task.Task{Needs: task.Needs{Proficiency: "expert"}}, want: "deep clerk"},
		"a review":                          {task: task.Task{Mode: task.Review}, want: "critic clerk"},
		"by mode":                           {task.Task{Mode: task.Review}, agent.Choice{EditBy: "quick", ReviewBy: "veteran"}, "veteran clerk"},
		"routing, through an alias":         {task: hard, want: "deep scribe"},
		"--by works alone":                  {hard, agent.Choice{By: "quick"}, "quick "},
		"a flag beats routing":              {hard, agent.Choice{Executor: "quick"}, "quick scribe"},
		"a flag for each item":              {hard, agent.Choice{Executor: "PJR-BBBB=quick, pjr-aaaa=searcher", Reporter: "clerk"}, "searcher clerk"},
		"a job's own executor":              {task: task.Task{Needs: task.Needs{Executor: "deep"}}, want: "deep "},
		"a command job's analysis":          {task: task.Task{Mode: task.Command, Needs: task.Needs{Reporter: "scribe"}}, want: "dojo scribe"},
	} {
		team, err := agent.Choose(s.project, c.task, c.choice)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := team.Executor() + " " + team.Reporter(); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
	s.project.Agents.MechanicalResult = true
	if team := s.team(agent.Choice{}); team.Reporter() != "" || team.Report(t.Context(), s.request) != nil {
		t.Error("a mechanical result has a reporter")
	}
}

func TestABadChoiceNamesItsFix(t *testing.T) {
	s := roster(t)
	refused := func(needs task.Needs, c agent.Choice, fix string) {
		t.Helper()
		_, err := agent.Choose(s.project, task.Task{ID: "PJR-AAAA", Needs: needs}, c)
		if _, ok := errors.AsType[*task.InputError](err); !ok || !strings.Contains(err.Error(), fix) {
			t.Errorf("%+v: got %v, want bad input that says %q", c, err, fix)
		}
	}
	for choice, fix := range map[agent.Choice]string{
		{By: "nobody"}:                         "use one of veteran, searcher",
		{By: "pat"}:                            "is a person",
		{By: "resting"}:                        "remove `disabled`",
		{By: "elsewhere"}:                      "npm install -g @openai/codex",
		{Reporter: "nobody"}:                   "no agent is named",
		{Executor: "PJR-BBBB=quick"}:           "add PJR-AAAA=<nickname>",
		{OnRateLimit: "retry"}:                 "stop, wait or fallback",
		{By: "quick", OnRateLimit: "fallback"}: "--fallback-executor-by",
		{FallbackExecutor: "resting"}:          "is disabled",
	} {
		refused(task.Needs{}, choice, fix)
	}
	refused(task.Needs{Capabilities: []string{"vision"}}, agent.Choice{}, "capabilities vision")
	for template, fix := range map[string]string{"agent {depth}": "no value for {depth}", `agent "open`: "not a shell command", "": "nothing to run"} {
		s.project.Agents.Providers[config.Custom] = config.ProviderSettings{CommandTemplate: template}
		refused(task.Needs{}, agent.Choice{By: "quick"}, fix)
	}
	each := agent.Choice{Executor: "A=quick,B=deep"}
	if each.Covers([]string{"A", "B"}) != nil || each.Covers([]string{"A"}) == nil || each.Covers([]string{"A", "C"}) == nil {
		t.Error("a list must name exactly the selected items")
	}
}

func TestTemplateParametersRiseInPrecedence(t *testing.T) {
	s := roster(t)
	for by, want := range map[string]string{
		"quick": "quick edit writer small none", "veteran": "veteran edit writer small none",
		"critic": "critic review reader small none", "old-name": "deep edit thinker large-2 high",
	} {
		s.succeed(agent.Choice{By: by})
		if got := s.read("ran"); got != want+"\n" {
			t.Errorf("%s ran with %q, want %q", by, got, want)
		}
	}
}

const listArguments = `for word; do printf '<%s>' "$word"; done > "$W/args"; printf %s "$OPENCODE_CONFIG_CONTENT" > "$W/env"`

func (s *site) template(provider config.Provider, template string) {
	s.add("bot", "").Provider = provider
	s.project.Agents.Providers = map[config.Provider]config.ProviderSettings{provider: {CommandTemplate: template, Limits: s.project.Agents.Limits}}
}

func TestATemplateGetsItsProvidersGrants(t *testing.T) {
	const dirs = "<--add-dir><@api><--add-dir><@web><--add-dir><@scratch>"
	for _, c := range []struct {
		provider       config.Provider
		template, want string
	}{
		{config.Codex, "codex exec\n", "<exec>" + dirs},
		{config.Codex, "codex exec {extra_dirs} -", "<exec>" + dirs + "<->"},
		{config.Codex, "cd . && codex exec 2>&1 | tee /dev/null # why", "<exec>" + dirs},
		{config.Copilot, `wrapper -p "$(echo a)"`, "<-p><a>" + dirs},
		{config.Antigravity, `agy --add-dir "$(pwd)"`, "<--add-dir><@project>" + dirs},
		{config.Gemini, "wrapper", strings.ReplaceAll(dirs, "add-dir", "include-directories")},
		{config.Claude, "wrapper -p", "<-p>" + dirs + "<--allowedTools><Edit(/@api/**)><--allowedTools><Edit(/@web/**)><--allowedTools><Edit(/@scratch/**)>"},
		{config.Opencode, "wrapper run", "<run>"},
		{config.Custom, "wrapper", ""},
		{config.Custom, "wrapper {extra_dirs}", dirs},
	} {
		t.Run(c.template, func(t *testing.T) {
			s := newSite(t)
			for _, program := range []string{"codex", "agy", "wrapper"} {
				s.write("bin/"+program, "#!/bin/sh\n"+listArguments)
			}
			s.template(c.provider, c.template)
			s.succeed(agent.Choice{})
			if got := strings.ReplaceAll(s.read("args"), s.root+"/", "@"); got != c.want {
				t.Errorf("got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestOpencodeGetsItsGrantsInOrderAndKeepsTheUsers(t *testing.T) {
	s := newSite(t)
	t.Setenv("OPENCODE_CONFIG_CONTENT", `{"agent":{"mine":{"model":"m"}},"permission":{"bash":{"z":"deny","a":"allow"}}}`)
	s.write("bin/opencode", "#!/bin/sh\n"+listArguments)
	s.template(config.Opencode, "opencode run --agent 'mine'")
	s.succeed(agent.Choice{})
	has(t, s.read("env"), `"mine":{"model":"m","permission":{"external_directory":{"*":"deny",`+fmt.Sprintf("%q", s.path("api/*"))+`:"allow"`,
		`"edit":{"../api/*":"allow"`, `{"z":"deny","a":"allow"}`)
}

func TestAMembersCommandRunsAsWritten(t *testing.T) {
	s := newSite(t)
	s.write("bin/claude", "#!/bin/sh\n"+listArguments)
	s.add("bot", "claude -p {model}").Provider = config.Claude
	s.succeed(agent.Choice{})
	if got := s.read("args"); got != "<-p><{model}>" {
		t.Errorf("arguments: %s", got)
	}
}

func TestAPromptTooLongForAnArgumentGoesInAFile(t *testing.T) {
	s := newSite(t)
	s.write("bin/copilot", "#!/bin/sh\n"+listArguments)
	s.template(config.Copilot, `copilot -p "$(cat)"`)
	s.request.Plan = "'; echo > pwned; ' $(echo > pwned)"
	s.succeed(agent.Choice{})
	has(t, s.read("args"), s.request.Plan)
	s.request.Plan = strings.Repeat("長い計画。", 20_000)
	s.succeed(agent.Choice{})
	has(t, s.read("args"), s.path("scratch/prompt.md"))
	if !strings.Contains(s.read("scratch/prompt.md"), s.request.Plan) || s.read("project/pwned") != "" {
		t.Error("the plan did not stay text")
	}
}
