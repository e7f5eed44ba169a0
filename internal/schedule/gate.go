package schedule

import "slices"

// gate is a milestone that a strategy puts after some phase sets.
type gate struct {
	ID    string   `yaml:"id"`
	After []string `yaml:"after_phase_sets"`
	Scope struct {
		Catalogs []string `yaml:"catalogs"`
		LocalIDs []string `yaml:"local_ids"`
		Groups   []struct {
			Catalog string `yaml:"catalog_id"`
			Name    string `yaml:"name"`
		} `yaml:"groups"`
	} `yaml:"scope"`
}

// addGate works a gate's tasks out, unless SpecDojo has already written it to the milestones file.
func (p *Plan) addGate(g gate, tasks []*node, file string) {
	if p.nodes[g.ID] != nil {
		return
	}
	milestone := &node{entry: entry{ID: g.ID}, file: file, milestone: true}
	for _, n := range tasks {
		if slices.Contains(g.After, n.PhaseSet) && p.covers(g, n.LocalID) {
			milestone.DependsOn = append(milestone.DependsOn, n.ID)
		}
	}
	p.nodes[g.ID] = milestone
}

// covers errs on the side of waiting: a deliverable that no catalog lists is in every catalog's scope.
func (p *Plan) covers(g gate, localID string) bool {
	if slices.Contains(g.Scope.LocalIDs, localID) {
		return true
	}
	if len(g.Scope.Catalogs)+len(g.Scope.Groups) == 0 {
		return len(g.Scope.LocalIDs) == 0
	}
	d, _ := p.docs.Deliverable(localID)
	for _, group := range g.Scope.Groups {
		if group.Catalog == d.Catalog && group.Name == d.Group {
			return true
		}
	}
	return d.LocalID == "" || slices.Contains(g.Scope.Catalogs, d.Catalog)
}
