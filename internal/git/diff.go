package git

import (
	"cmp"
	"strings"
)

// Delta is a path that differs between two trees. It is never a folder.
type Delta struct {
	Path     string
	Old, New Entry
}

// Status is the letter that git shows for the change.
func (d Delta) Status() string {
	switch {
	case d.Old.Mode == "":
		return "A"
	case d.New.Mode == "":
		return "D"
	case d.Old.Mode[:2] != d.New.Mode[:2]:
		return "T"
	}
	return "M"
}

func byPath(a, b Delta) int { return strings.Compare(a.Path, b.Path) }

// Paths lists the paths of deltas.
func Paths(deltas []Delta) []string {
	paths := make([]string, len(deltas))
	for i, d := range deltas {
		paths[i] = d.Path
	}
	return paths
}

// Diff lists what differs between two trees, without rename detection. It reads only the folders that differ.
func (r *Repo) Diff(from, to Tree) ([]Delta, error) { return r.diff(nil, "", from, to) }

// Changes is Diff for commits.
func (r *Repo) Changes(from, to Commit) ([]Delta, error) {
	if from == to {
		return nil, nil
	}
	a, err := r.TreeOf(from)
	if err != nil {
		return nil, err
	}
	b, err := r.TreeOf(to)
	if err != nil {
		return nil, err
	}
	return r.Diff(a, b)
}

func (r *Repo) diff(deltas []Delta, prefix string, from, to Tree) ([]Delta, error) {
	if from == to {
		return deltas, nil
	}
	before, beforeErr := r.List(from)
	after, err := r.List(to)
	for err = cmp.Or(beforeErr, err); err == nil && len(before)+len(after) > 0; {
		// A file and a folder of the same name have different places in the order, so they are never paired.
		var a, b item
		switch {
		case len(after) == 0 || len(before) > 0 && inGitsOrder(before[0], after[0]) < 0:
			a, before = before[0], before[1:]
		case len(before) == 0 || inGitsOrder(before[0], after[0]) > 0:
			b, after = after[0], after[1:]
		default:
			a, b, before, after = before[0], after[0], before[1:], after[1:]
		}
		if a == b {
			continue
		}
		if name := prefix + cmp.Or(a.name, b.name); a.mode == Folder || b.mode == Folder {
			deltas, err = r.diff(deltas, name+"/", a.entry().Tree(), b.entry().Tree())
		} else {
			deltas = append(deltas, Delta{name, a.entry(), b.entry()})
		}
	}
	return deltas, err
}
