package run

import (
	"cmp"
	"fmt"
	"strings"

	"dojo/internal/config"
	"dojo/internal/record"
	"dojo/internal/task"
)

func variables(t task.Task, settings config.Repo) config.Variables {
	kind := cmp.Or(t.CommitType, settings.CommitTypes[t.ItemType], "chore")
	if t.Origin != task.Register {
		kind = "feat"
	}
	return config.Variables{
		Project: t.Project, ID: t.ID, Topic: cmp.Or(t.Topic, strings.ToLower(t.ID)), Type: kind,
		Scope: record.Subject(t.CommitScope), Title: record.Subject(t.Title),
	}
}

// expand fills a message template in, with the title given.
func (a *attempt) expand(l *lane, template config.Template, title string) string {
	t := a.run.Task
	if template == "" || template == config.DefaultSubject {
		if template = config.DefaultSubject; t.Origin != task.Register {
			template = "exec({id}): {title}"
		}
	}
	v := variables(t, l.settings)
	v.Title, v.Branch, v.Target = record.Subject(title), string(cmp.Or(l.Extends, l.Branch)), string(l.Target)
	subject, body, _ := strings.Cut(template.Expand(v), "\n")
	return strings.TrimSpace(record.Subject(subject) + "\n" + body)
}

func (a *attempt) title() string {
	if a.undoing() {
		return "revert " + a.run.Task.Title
	}
	return a.run.Task.Title
}

func (a *attempt) workMessage(l *lane) string {
	return a.withTrailers(cmp.Or(a.run.Subject, a.expand(l, l.settings.Subject, a.title())))
}

func (a *attempt) mergeMessage(l *lane) string {
	if l.Name != config.ProjectRepo {
		return a.withTrailers(a.expand(l, l.settings.MergeMessage, a.title()))
	}
	var trailers []string
	if a.run.Task.Origin == task.Register && !a.undoing() {
		trailers = []string{
			"Transition: start → review",
			"Executor: " + cmp.Or(a.run.Work().Agent, a.run.Executor, "-"),
			"Reporter: " + cmp.Or(a.run.Reporter, "-"),
		}
	}
	return a.withTrailers(a.expand(l, l.settings.Subject, a.title()), trailers...)
}

// recordMessage is for a commit that holds only records.
func (a *attempt) recordMessage(what string) string {
	project := a.projectLane()
	if template := project.settings.Subject; template != "" && !strings.Contains(string(template), "{id}") {
		what += " " + a.run.Task.ID
	}
	return a.expand(project, project.settings.Subject, what)
}

// withTrailers ends a message with Refs, once.
func (a *attempt) withTrailers(message string, trailers ...string) string {
	refs := "Refs: " + a.run.Task.Ref()
	if strings.Contains(message+"\n", "\n"+refs+"\n") {
		return message
	}
	if a.undoing() {
		trailers = append(trailers, "Reverts-Run: "+a.run.Undoes)
	}
	return fmt.Sprintf("%s\n\n%s", message, strings.Join(append(trailers, refs), "\n"))
}
