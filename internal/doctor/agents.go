package doctor

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"dojo/internal/agent"
	"dojo/internal/agent/provider"
	"dojo/internal/config"
	"dojo/internal/task"
)

func agents(ctx context.Context, p *config.Project) []Finding {
	var findings []Finding
	inspector := agent.Inspector{Project: p}
	for _, member := range p.Agents.Members {
		if !member.Agent || member.Disabled {
			continue
		}
		f := Finding{Area: Agent, Name: member.Nickname}
		if health, err := inspector.Inspect(ctx, member); err != nil {
			findings = append(findings, f.is(Fail, err.Error(), ""))
		} else {
			findings = append(findings, judge(f, member, health))
		}
	}
	if slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Fail }) {
		return findings // a choice would fail for the same reason
	}
	for _, difficulty := range append([]string{""}, slices.Sorted(maps.Keys(p.Agents.Routing))...) {
		if _, err := agent.Choose(p, task.Task{Mode: task.Edit, Needs: task.Needs{Difficulty: difficulty}}, agent.Choice{}); err != nil {
			findings = append(findings, Finding{Area: Agent, Name: "for " + cmp.Or(difficulty, "plain") + " items", Status: Fail, Detail: err.Error()})
		}
	}
	return findings
}

func judge(f Finding, member config.Member, h agent.Health) Finding {
	if h.Program != "" && h.Path == "" {
		return f.is(Fail, h.Program+" was not found", cmp.Or(h.Install, "install it, or correct the agent's command")+
			"; or set `disabled: true` on the agent")
	}
	f = f.is(OK, cmp.Or(h.Path, "a shell command"), "")
	switch {
	case h.LoggedIn == provider.No:
		f = f.is(Fail, f.Detail+", not logged in", h.Login)
	case h.LoggedIn == provider.Yes:
		f.Detail += ", logged in"
	case h.Known:
		f = f.is(Warn, f.Detail+", login unknown until its first run", "if it is not logged in, "+h.Login)
	}
	switch {
	case h.Confinement == provider.OwnSandbox:
		f.Detail += ", confined by its own sandbox"
	case h.Confinement == provider.Landlock:
		f.Detail += ", confined by Landlock"
	case h.BuiltIn:
		f.Detail += ", not confined, so it may run only the checks' commands"
	case member.Confine != nil && *member.Confine:
		f.Detail += ", left to its own sandbox or unconfined: Landlock cannot wrap it here"
	default:
		f.Detail += ", not confined by dojo (see `confine` in " + config.DojoFile + ")"
	}
	return f
}
