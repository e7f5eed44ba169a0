package agent

import (
	"cmp"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/task"
)

// vacancy is one stage that needs an agent.
type vacancy struct {
	project    *config.Project
	role, mode string
	needs      task.Needs
	// name is empty where the roster decides.
	name                              string
	onLimit, fallback, routedFallback string
}

func (v vacancy) fill() (crew, error) {
	members, err := v.candidates()
	if err != nil || len(members) == 0 {
		return crew{}, err
	}
	policy := members[0].limits.Pinned
	c := crew{members: members, pinned: v.name != "", onLimit: cmp.Or(v.onLimit, policy.Action, stop)}
	standby := policy.FallbackExecutor
	if v.role == reporterRole {
		standby = policy.FallbackReporter
	}
	// The settings may go on naming a member that was disabled or removed; a flag may not.
	if c.fallback, err = v.named(cmp.Or(v.fallback, v.routedFallback, standby)); v.fallback == "" {
		err = nil
	}
	return c, err
}

// candidates leaves out members whose program is not on this machine, since a roster is shared by a team.
func (v vacancy) candidates() ([]*member, error) {
	var all []*member
	entries := v.suited()
	if v.name != "" {
		m, err := v.named(v.name)
		if err != nil {
			return nil, err
		}
		all, entries = []*member{m}, nil
	}
	var problem error
	for _, entry := range entries {
		m, err := enlist(v.project, entry, v.mode)
		if err == nil {
			all = append(all, m)
		} else if launchable(v.project, entry) {
			return nil, err
		}
	}
	all = slices.DeleteFunc(all, func(m *member) bool {
		missing := m.installed()
		problem = cmp.Or(problem, missing)
		return missing != nil
	})
	if len(all) > 0 || (v.role == reporterRole && v.name == "") {
		return all, nil
	}
	return nil, cmp.Or(problem, v.nobody())
}

// suited lists the roster's members that fit, best first. One without a stage role is an executor of last resort.
func (v vacancy) suited() []config.Member {
	entries := slices.DeleteFunc(slices.Clone(v.project.Agents.Members), func(m config.Member) bool {
		lacks := func(capability string) bool { return !slices.Contains(m.Capabilities, capability) }
		return !m.Agent || m.Disabled || cmp.Or(m.StageRole, executorRole) != v.role ||
			(v.role == executorRole && cmp.Or(m.Mode, v.mode) != v.mode) ||
			cmp.Or(v.needs.Proficiency, m.Proficiency) != m.Proficiency || slices.ContainsFunc(v.needs.Capabilities, lacks)
	})
	slices.SortStableFunc(entries, func(a, b config.Member) int {
		return cmp.Or(cmp.Compare(b.StageRole, a.StageRole), cmp.Compare(a.Priority, b.Priority),
			cmp.Compare(len(a.Capabilities), len(b.Capabilities)))
	})
	return entries
}

func (v vacancy) find(name string) (config.Member, bool) {
	name = cmp.Or(v.project.Agents.Aliases[name], name)
	for _, entry := range v.project.Agents.Members {
		if entry.Nickname == name {
			return entry, true
		}
	}
	return config.Member{}, false
}

func (v vacancy) named(name string) (*member, error) {
	entry, found := v.find(name)
	switch {
	case !found:
		return nil, task.BadInput("no agent is named %q; %s", name, v.alternatives())
	case !entry.Agent:
		return nil, task.BadInput("%s is a person, not an agent; %s", name, v.alternatives())
	case entry.Disabled:
		return nil, task.BadInput("agent %s is disabled; remove `disabled` from its entry, or %s", name, v.alternatives())
	}
	return enlist(v.project, entry, v.mode)
}

func (v vacancy) nobody() error {
	wanted := "mode " + v.mode
	if v.needs.Proficiency != "" {
		wanted += ", proficiency " + v.needs.Proficiency
	}
	if len(v.needs.Capabilities) > 0 {
		wanted += ", capabilities " + strings.Join(v.needs.Capabilities, " and ")
	}
	return task.BadInput("no agent fits this task (%s), and --by names none; %s", wanted, v.alternatives())
}

func (v vacancy) alternatives() string {
	const add = "add one with `dojo config scaffold --provider <name>`"
	var names []string
	for _, entry := range v.project.Agents.Members {
		if entry.Agent && !entry.Disabled {
			names = append(names, entry.Nickname)
		}
	}
	if len(names) == 0 {
		return add
	}
	return "use one of " + strings.Join(names, ", ") + ", or " + add
}
