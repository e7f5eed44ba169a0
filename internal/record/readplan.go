package record

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"dojo/internal/config"
	"dojo/internal/docindex"
	"dojo/internal/frontmatter"
	"dojo/internal/task"
	"dojo/internal/textfile"
)

// ReadPlan makes a task of a plan file: one that dojo or SpecDojo wrote, or any Markdown.
func ReadPlan(p *config.Project, path string) (task.Task, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return task.Task{}, task.BadInput("read the plan: %w", err)
	}
	var head namespace
	if yaml, body, found := frontmatter.Split(data); found {
		// The newline stands for the opening fence, so that a message gives the file's own line.
		node, err := textfile.YAML(path, append([]byte("\n"), yaml...))
		if err != nil {
			return task.Task{}, task.BadInput("%w", err)
		}
		if err := node.Decode(&head); err != nil {
			return task.Task{}, task.BadInput("%s: %w", path, err)
		}
		data = body
	}
	t, err := planTask(p, head.Front, path, strings.TrimSpace(strings.ReplaceAll(string(data), "\r\n", "\n")))
	if err != nil {
		return task.Task{}, task.BadInput("%s: %w", path, err)
	}
	return t, nil
}

func planTask(p *config.Project, f front, path, body string) (t task.Task, err error) {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	t = task.Task{
		Origin: task.Plan, Project: p.ID, ID: cmp.Or(f.TaskID, planID(name)), Mode: cmp.Or(f.Mode, task.Edit),
		Title: cmp.Or(string(f.Name), firstHeading(body), name), Owner: f.Owner, Approach: f.Approach,
	}
	t.Topic = strings.ToLower(t.ID)
	switch {
	case body == "":
		return t, fmt.Errorf("the plan is empty; write in it what the agent is to do")
	case f.Type != "" && f.Type != "exec-plan":
		return t, fmt.Errorf("its type is %s, not exec-plan; pass a plan, or run an item with --register", f.Type)
	case f.ProjectID != "" && f.ProjectID != p.ID:
		return t, fmt.Errorf("the plan is for another project; add --project %s", f.ProjectID)
	case t.Mode != task.Edit && t.Mode != task.Review:
		return t, fmt.Errorf("mode is %q; use edit or review", t.Mode)
	case strings.Join(asciiWords(t.ID), "-") != strings.NewReplacer("_", "-", ".", "-").Replace(t.ID):
		return t, fmt.Errorf("task_id %q cannot name a folder and a branch; use letters, digits and single hyphens", t.ID)
	}
	if t.Targets, t.Paths, err = placesOf(p, f); err != nil {
		return t, err
	}
	t.Brief, err = withConventions(p, body)
	return t, err
}

func placesOf(p *config.Project, f front) (targets, paths []task.Target, err error) {
	resolver := docindex.New(p)
	for _, ref := range f.Targets {
		target, err := resolver.Target(ref)
		if err != nil {
			return nil, nil, err
		}
		targets = append(targets, target)
	}
	for _, ref := range f.Paths {
		place, err := docindex.Location(p, ref)
		if err != nil {
			return nil, nil, err
		}
		paths = append(paths, place)
	}
	return targets, paths, nil
}

func asciiWords(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r > 'z' || !inWord(r) })
}

// planID names the task of a plan that names none. Where that loses part of the file's name, a digest keeps it apart.
func planID(name string) string {
	slug := strings.Join(asciiWords(name), "-")
	if slug = slug[:min(len(slug), 60)]; slug != name {
		slug = strings.TrimPrefix(strings.TrimSuffix(slug, "-")+"-"+digest([]byte(name))[:8], "-")
	}
	return "PLAN-" + slug
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func firstHeading(body string) string {
	line, _, _ := strings.Cut(body, "\n")
	if title := strings.TrimLeft(line, "#"); title != line {
		return strings.TrimSpace(title)
	}
	return ""
}

// conventionsMarker ends a plan whose common rules SpecDojo stored apart, as two code spans or as a link.
var conventionsMarker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?m)^[`\\[]共通規約 sha256:([0-9a-f]{64})[`\\]].*$")
})

func withConventions(p *config.Project, body string) (string, error) {
	marker := conventionsMarker().FindStringSubmatch(body)
	if marker == nil {
		return body, nil
	}
	path := filepath.Join(p.Root, filepath.FromSlash(p.Paths.Execution), "conventions", marker[1]+".txt")
	data, err := textfile.Read(path)
	if err != nil {
		return "", fmt.Errorf("read the plan's conventions: %w; restore that file from git", err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	if digest(data) != marker[1] && digest([]byte(text)) != marker[1] {
		return "", fmt.Errorf("%s has changed since the plan was written; restore it from git", path)
	}
	return strings.Replace(body, marker[0], strings.TrimSpace(text), 1), nil
}
