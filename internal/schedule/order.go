package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"dojo/internal/task"
)

// The orders in which ready tasks are taken.
const (
	CriticalFirst = "critical-first"
	FIFO          = "fifo"
)

// sort puts every node after its dependencies, and refuses a circle of them.
func (p *Plan) sort() error {
	placed := make(map[string]bool, len(p.nodes)) // false while a node's dependencies are being placed
	var place func(id string, trail []string) error
	place = func(id string, trail []string) error {
		done, seen := placed[id]
		if done || p.nodes[id] == nil {
			return nil
		}
		if seen {
			return fmt.Errorf("%s: the dependencies form a circle: %s -> %s; remove one of them",
				p.nodes[id].file, strings.Join(trail[slices.Index(trail, id):], " -> "), id)
		}
		placed[id], trail = false, append(trail, id)
		for _, dependency := range p.nodes[id].DependsOn {
			if err := place(dependency, trail); err != nil {
				return err
			}
		}
		placed[id], p.order = true, append(p.order, p.nodes[id])
		return nil
	}
	for _, id := range slices.Sorted(maps.Keys(p.nodes)) {
		if err := place(id, nil); err != nil {
			return err
		}
	}
	return nil
}

// met says which tasks are done and which milestones are reached.
func (p *Plan) met() map[string]bool {
	met := make(map[string]bool, len(p.order))
	for _, n := range p.order {
		met[n.ID] = n.state() == Done || n.milestone && len(n.unmet(met)) == 0
	}
	return met
}

func (n *node) unmet(met map[string]bool) []string {
	return slices.DeleteFunc(slices.Clone(n.DependsOn), func(id string) bool { return met[id] })
}

func (n *node) ready(met map[string]bool) bool {
	return !n.milestone && n.state() == Todo && !n.history.incomplete && len(n.unmet(met)) == 0
}

// requireReady explains what a task that has not started still waits for.
func (p *Plan) requireReady(n *node) error {
	unmet := n.unmet(p.met())
	if len(unmet) == 0 {
		return nil
	}
	for _, id := range unmet {
		if p.nodes[id] == nil {
			return task.BadInput("%s: %s depends on %s, which is not in the schedule; correct depends_on", n.file, n.ID, id)
		}
	}
	return task.BadInput("%s is not ready: it waits for %s; see `dojo exec status --state ready`", n.ID, strings.Join(unmet, ", "))
}

// Ready lists the tasks that an agent can start now, in the order to take them. An empty strategy is
// critical-first, and an empty track is every track.
func (p *Plan) Ready(strategy, track string) ([]string, error) {
	if track != "" && !slices.ContainsFunc(p.order, func(n *node) bool { return n.track == track }) {
		return nil, task.BadInput("no track %q in %s; give the name in sch-track-<name>.yaml", track, p.project.Paths.Schedule)
	}
	ids := slices.DeleteFunc(p.InState(Ready), func(id string) bool {
		return p.nodes[id].forPerson() || track != "" && p.nodes[id].track != track
	})
	switch strategy {
	case FIFO:
	case CriticalFirst, "":
		earliest, slack := p.criticalPath()
		slices.SortStableFunc(ids, func(a, b string) int {
			return cmp.Or(cmp.Compare(slack[a], slack[b]), cmp.Compare(earliest[a], earliest[b]))
		})
	default:
		return nil, task.BadInput("unknown strategy %q; use %s or %s", strategy, CriticalFirst, FIFO)
	}
	return ids, nil
}

// criticalPath returns each node's earliest start, and how long it can slip without delaying the end. It counts in
// millionths of a day, so that sums of fractions tie exactly.
func (p *Plan) criticalPath() (earliest, slack map[string]int64) {
	length := func(n *node) int64 { return int64(math.Round(n.Days * 1e6)) }
	earliest, slack = map[string]int64{}, map[string]int64{}
	finish, end := map[string]int64{}, int64(0)
	for _, n := range p.order {
		for _, id := range n.DependsOn {
			earliest[n.ID] = max(earliest[n.ID], finish[id])
		}
		finish[n.ID] = earliest[n.ID] + length(n)
		end = max(end, finish[n.ID])
	}
	after := map[string]int64{} // the longest chain of work that waits for a node
	for _, n := range slices.Backward(p.order) {
		slack[n.ID] = end - after[n.ID] - finish[n.ID]
		for _, id := range n.DependsOn {
			after[id] = max(after[id], after[n.ID]+length(n))
		}
	}
	return earliest, slack
}
