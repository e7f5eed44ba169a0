package register

import (
	"cmp"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/task"
)

// Unmet returns the item's dependencies that are neither done nor decided. One in this project for which landed, which
// may be nil, says yes counts as met. A dependency that cannot be read is an error, and so is a cycle.
func Unmet(p *config.Project, it *Item, landed func(id string) bool) ([]string, error) {
	g := newGraph(p)
	if err := g.acyclic(it); err != nil {
		return nil, err
	}
	var unmet []string
	for _, ref := range dependencies(p.ID, it) {
		if ref.project == p.ID && landed != nil && landed(ref.id) {
			continue
		}
		other, err := g.item(ref)
		if err != nil {
			return nil, task.BadInput("%s depends on %s: %w", it.ID, g.name(ref), err)
		}
		if !other.Status.met() {
			unmet = append(unmet, g.name(ref))
		}
	}
	return unmet, nil
}

// graph follows references between items, across projects. It reads only the items that it reaches.
type graph struct {
	p       *config.Project
	folders map[string]*folder
}

func newGraph(p *config.Project) graph { return graph{p, map[string]*folder{}} }

// dependencies returns what an item of a project depends on, each with its project.
func dependencies(project string, it *Item) []reference {
	refs := make([]reference, len(it.DependsOn))
	for i, text := range it.DependsOn {
		refs[i], _ = parseReference(text) // the item's parser has checked it
		refs[i].project = cmp.Or(refs[i].project, project)
	}
	return refs
}

func (g graph) name(ref reference) string { return strings.TrimPrefix(ref.String(), g.p.ID+":") }

func (g graph) item(ref reference) (*Item, error) {
	f := g.folders[ref.project]
	if f == nil {
		var err error
		if f, err = g.open(ref.project); err != nil {
			return nil, err
		}
		g.folders[ref.project] = f
	}
	it, _, err := f.load(ref.id)
	return it, err
}

func (g graph) open(project string) (*folder, error) {
	if project == g.p.ID {
		return openFolder(g.p.Root, g.p.Paths)
	}
	if paths, ok := g.p.Siblings[project]; ok {
		return openFolder(g.p.Root, paths)
	}
	root, ok := g.p.External[project]
	if !ok {
		return nil, task.BadInput("there is no project %q; declare it under projects or external_projects in .specdojo/specdojo.config.json", project)
	}
	other, err := config.Load(config.Options{Dir: root, Project: project})
	if err != nil {
		return nil, task.BadInput("the external project %s at %s: %w", project, root, err)
	}
	return openFolder(other.Root, other.Paths)
}

// existing returns a reference as it is stored, if there is such an item.
func (g graph) existing(text string) (string, error) {
	ref, err := parseReference(text)
	if err != nil {
		return "", err
	}
	ref.project = cmp.Or(ref.project, g.p.ID)
	_, err = g.item(ref)
	return g.name(ref), err
}

// acyclic fails if following the item's dependencies leads round in a circle. An item that cannot be read ends a path.
func (g graph) acyclic(start *Item) error {
	var trail []string
	// An item is on the trail while its entry is false.
	finished := map[reference]bool{}
	var visit func(reference, *Item) error
	visit = func(at reference, it *Item) error {
		trail, finished[at] = append(trail, g.name(at)), false
		for _, next := range dependencies(at.project, it) {
			if done, seen := finished[next]; done {
				continue
			} else if seen {
				cycle := slices.Concat(trail[slices.Index(trail, g.name(next)):], []string{g.name(next)})
				return task.BadInput("depends_on has a cycle: %s; remove a link with `dojo register update --depends-on`", strings.Join(cycle, " → "))
			}
			if other, err := g.item(next); err == nil {
				if err := visit(next, other); err != nil {
					return err
				}
			}
		}
		trail, finished[at] = trail[:len(trail)-1], true
		return nil
	}
	return visit(reference{g.p.ID, start.ID}, start)
}
