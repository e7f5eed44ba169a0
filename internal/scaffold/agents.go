package scaffold

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/proc"
)

// builtIn lists the agents that dojo can start without a command, best proposal first. A nickname is the program's name.
func builtIn() []config.Member {
	return []config.Member{
		{Nickname: "claude", DisplayName: "Claude Code", Provider: config.Claude},
		{Nickname: "codex", DisplayName: "Codex", Provider: config.Codex},
		{Nickname: "opencode", DisplayName: "opencode", Provider: config.Opencode},
		{Nickname: "gemini", DisplayName: "Gemini CLI", Provider: config.Gemini},
		{Nickname: "copilot", DisplayName: "GitHub Copilot", Provider: config.Copilot},
		{Nickname: "agy", DisplayName: "Antigravity", Provider: config.Antigravity},
	}
}

// enlist settles which agents join the roster. One that has agents gains only those that were asked for.
func (p *plan) enlist(roster []config.Member) error {
	wanted, err := p.named()
	if err != nil {
		return err
	}
	roster = slices.Clone(roster)
	if wanted == nil && !slices.ContainsFunc(roster, func(m config.Member) bool { return m.Agent }) {
		if wanted, err = p.installed(); err != nil {
			return err
		}
	}
	// Newcomers queue behind the agents that the project has, so that its runs keep theirs.
	last := 0
	for _, member := range roster {
		if member.Agent {
			last = max(last, member.Priority)
		}
	}
	for _, member := range wanted {
		if slices.ContainsFunc(roster, func(m config.Member) bool { return m.Provider == member.Provider && m.Command == member.Command }) {
			continue
		}
		for stem, n := member.Nickname, 2; slices.ContainsFunc(roster, func(m config.Member) bool { return m.Nickname == member.Nickname }); n++ {
			member.Nickname = fmt.Sprintf("%s-%d", stem, n)
		}
		if last > 0 {
			p.note("The project's other agents still come first; pass `--by %s` to use the new one.", member.Nickname)
		}
		member.Priority = last + len(p.Members) + 1
		p.Members, p.Agents = append(p.Members, member), append(p.Agents, member.Nickname)
	}
	return nil
}

func (p *plan) named() ([]config.Member, error) {
	var members []config.Member
	if command := p.options.AgentCommand; command != "" {
		if strings.TrimSpace(command) == "" {
			return nil, errors.New("--agent-command is blank; give a shell command that reads the task on standard input")
		}
		members = append(members, config.Member{Nickname: "custom", DisplayName: "Custom agent", Provider: config.Custom, Command: command})
	}
	name := strings.ToLower(p.options.Agent)
	if name == "" {
		return members, nil
	}
	for _, member := range builtIn() {
		if name == member.Nickname || name == string(member.Provider) {
			if _, ok := proc.Locate(member.Nickname); !ok {
				p.note("%s is not on PATH; install it and log in before the first run.", member.Nickname)
			}
			return append(members, member), nil
		}
	}
	return nil, fmt.Errorf("unknown agent %q; use one of %s, or --agent-command", p.options.Agent, strings.Join(nicknames(builtIn()), ", "))
}

// installed looks the programs up on PATH, and never runs them.
func (p *plan) installed() ([]config.Member, error) {
	members := slices.DeleteFunc(builtIn(), func(m config.Member) bool {
		_, found := proc.Locate(m.Nickname)
		return !found
	})
	if len(members) == 0 {
		p.note("No coding agent is on PATH (%s). Install one and run `dojo init` again, or give your own with --agent-command.",
			strings.Join(nicknames(builtIn()), ", "))
		return nil, nil
	}
	first, err := p.choose("Which agent should do the work? The others take over when it meets a usage limit.", nicknames(members)...)
	at := max(0, slices.Index(nicknames(members), first))
	return slices.Concat(members[at:at+1], members[:at], members[at+1:]), err
}

func nicknames(members []config.Member) []string {
	var names []string
	for _, member := range members {
		names = append(names, member.Nickname)
	}
	return names
}
