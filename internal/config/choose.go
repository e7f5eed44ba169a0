package config

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
	_ "time/tzdata" // containers often have no time zone database

	"dojo/internal/config/shape"
)

// The variables that select a project.
const (
	projectVariable   = "SPECDOJO_PROJECT"
	scheduleVariable  = "SPECDOJO_SCHEDULE_PATH"
	executionVariable = "SPECDOJO_EXECUTION_PATH"
)

func projectKey(id string) string { return "projects." + id }

// choose sets the project's id and paths, and reports whether there is a project to go on with.
func (l *loader) choose(p *Project, flag string) bool {
	ids := l.config.Keys("projects")
	if len(ids) == 0 {
		if !l.config.broken {
			l.config.Problem("projects", "no project is declared; `dojo init` adds one")
		}
		return false
	}
	p.Siblings = map[string]Paths{}
	for _, id := range ids {
		l.config.Check(projectKey(id), CheckProjectID(id))
		p.Siblings[id] = l.paths(id)
	}
	var named Paths
	variables := l.selectors()
	if flag == "" {
		named = l.environmentPaths(variables[scheduleVariable], variables[executionVariable])
	}
	owner := ""
	for _, id := range ids {
		if owner == "" && named.Execution != "" && p.Siblings[id].Execution == named.Execution {
			owner = id
		}
	}
	for _, choice := range []struct{ id, by string }{
		{flag, "--project"}, {owner, executionVariable}, {variables[projectVariable], projectVariable},
		{l.project, "this repository"}, {l.config.value.Current, "current_project"}, {ids[0], ""},
	} {
		if choice.id == "" {
			continue
		}
		paths, ok := p.Siblings[choice.id]
		if !ok {
			key := "projects"
			if choice.by == "current_project" {
				key = choice.by
			}
			l.config.Problem(key, "%s names the unknown project %q; %s", choice.by, choice.id, shape.Suggest(choice.id, ids))
			return false
		}
		paths.Schedule, paths.Execution = cmp.Or(named.Schedule, paths.Schedule), cmp.Or(named.Execution, paths.Execution)
		p.ID, p.Paths = choice.id, paths
		break
	}
	delete(p.Siblings, p.ID)
	return true
}

// selectors returns the variables that select a project. SpecDojo also takes them from .env, so both tools must, or
// they would work on different projects. Nothing else in that file is used.
func (l *loader) selectors() map[string]string {
	var dotenv []byte
	// Secret managers make .env a pipe, which would block.
	if info, err := os.Stat(filepath.Join(l.root, ".env")); err == nil && info.Mode().IsRegular() {
		dotenv, _ = l.text(".env")
	}
	values := map[string]string{}
	for _, name := range []string{projectVariable, scheduleVariable, executionVariable} {
		for line := range strings.Lines(string(dotenv)) {
			if key, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "="); strings.TrimSpace(key) == name {
				value, _, _ = strings.Cut(value, " #")
				values[name] = strings.Trim(strings.TrimSpace(value), `"'`)
			}
		}
		values[name] = cmp.Or(os.Getenv(name), values[name])
	}
	return values
}

// environmentPaths returns the schedule and execution folders that the environment names in this project.
func (l *loader) environmentPaths(schedule, execution string) Paths {
	if schedule == "" && execution == "" {
		return Paths{}
	}
	environment := shape.NewFile("environment")
	l.files = append(l.files, environment)
	if schedule == "" || execution == "" {
		environment.Problem("", "set both %s and %s, or neither", scheduleVariable, executionVariable)
		return Paths{}
	}
	schedule, inside := below(l.root, Resolve(from(l.root, schedule)))
	execution, alsoInside := below(l.root, Resolve(from(l.root, execution)))
	if !inside || !alsoInside || execution == "." {
		environment.Notice("", "%s and %s have no effect, because they are not folders below %s",
			scheduleVariable, executionVariable, l.root)
		return Paths{}
	}
	return Paths{Schedule: filepath.ToSlash(schedule), Execution: filepath.ToSlash(execution)}
}

func (l *loader) paths(id string) Paths {
	own := l.config.value.Projects[id]
	base := l.inside(projectKey(id)+".base_path", "", own.Base)
	under := func(key, value string) string { return l.inside(projectKey(id)+"."+key, base, value) }
	paths := Paths{
		Base:      base,
		Register:  under("project_register_path", own.Register),
		Execution: under("execution_path", cmp.Or(own.Execution, "execution")),
		Schedule:  under("schedule_path", cmp.Or(own.Schedule, "schedule")),
		Catalog:   under("catalog_path", own.Catalog),
		Jobs:      under("jobs_path", own.Jobs),
	}
	if paths.Base == "." {
		paths.Base = ""
	}
	if paths.Execution == "." {
		// Everything in the execution folder counts as records, which skip checks and hooks.
		l.config.Problem(projectKey(id)+".execution_path", "the records need a folder of their own, such as execution")
	}
	return paths
}

// inside joins a configured path to its base, and refuses one that leaves the project.
func (l *loader) inside(key, base, value string) string {
	if value == "" {
		return ""
	}
	if !strings.HasPrefix(value, "/") {
		value = path.Join(base, value)
	}
	if value == "." {
		return value
	}
	clean, err := CleanPath(value)
	l.config.Check(key, err)
	return clean
}

// outside makes a configured path absolute, for a folder that is not part of the project.
func (l *loader) outside(file *shape.File, key, base, value string) string {
	if strings.HasPrefix(value, "~") {
		file.Problem(key, "%q starts with ~, which only a shell expands; write the path out", value)
	}
	file.Check(key, checkSpelling(value))
	return Resolve(from(base, value))
}
