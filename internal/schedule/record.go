package schedule

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"dojo/internal/config"
	"dojo/internal/task"
)

const (
	// runner is the actor of events that no member is named for.
	runner = "dojo"
	// autoComplete is the message of a run's own `complete`.
	autoComplete = "auto-complete"
)

// Inputs lists the files that Record reads. The last part of a path may be a pattern.
func Inputs(p *config.Project, t task.Task) []string {
	oddlyNamed := slices.DeleteFunc(slices.Clone(t.Checkpoint), func(file string) bool { return names(file, t.ID) })
	return append(oddlyNamed, path.Join(eventsFolder(p), "*_"+t.ID+"_*.json"))
}

// Record writes the events of one attempt under root, its start and its end together, and returns their paths.
func Record(p *config.Project, t task.Task, root string, o task.Outcome) (written []string, err error) {
	h, err := readHistory(p, t, root, o.RunID)
	if err != nil {
		return nil, err
	}
	events, err := eventsFor(h, o)
	if err != nil {
		return nil, fmt.Errorf("%s %w", t.ID, err)
	}
	for _, e := range events {
		e.Task, e.By, e.RunID = t.ID, cmp.Or(o.Actor, runner), o.RunID
		file, err := h.append(p, root, e)
		if err != nil {
			return written, err
		}
		written = append(written, file)
	}
	return written, nil
}

// readHistory also reads the user's checkout, since the commands that people use leave their events uncommitted.
// The run's own events count only under root: in the checkout they may be from a landing that was cut short.
func readHistory(p *config.Project, t task.Task, root, runID string) (*history, error) {
	events := map[string]Event{}
	for _, dir := range slices.Compact([]string{p.Root, root}) {
		files, err := eventFiles(p, dir)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if !names(file, t.ID) && !slices.Contains(t.Checkpoint, file) {
				continue
			}
			e, err := readEvent(dir, file)
			if err != nil {
				return nil, err
			}
			if dir == root || e.RunID == "" || e.RunID != runID {
				events[file] = e
			}
		}
	}
	h := &history{state: Todo}
	for _, e := range inOrder(slices.Collect(maps.Values(events))) {
		if e.Task == t.ID {
			h.apply(e)
		}
	}
	return h, nil
}

func eventsFor(h *history, o task.Outcome) ([]Event, error) {
	if o.Ending == task.Undone || o.Ending == task.Abandoned {
		back := Event{Type: Release, At: o.EndedAt, Msg: cmp.Or(o.Reason, string(o.Ending))}
		switch {
		case h.state == Done && o.Ending == task.Undone:
			back.Type = Reopen
		case h.state != Doing && h.state != Blocked:
			return nil, nil
		}
		return []Event{back}, nil
	}

	end := Event{Type: Complete, At: o.EndedAt, Msg: autoComplete}
	if o.Ending == task.Waiting {
		end.Type, end.Msg = Block, o.Reason
		end.Meta = texts(map[string]string{
			"evidence_ref": o.EvidencePath, "pipeline_state_ref": o.StatePath, "pipeline_run_id": o.RunID,
		})
	}
	switch h.state {
	case Todo:
		return []Event{{Type: Claim, At: o.StartedAt, Msg: "auto-run"}, end}, nil
	case Blocked:
		return []Event{{Type: Unblock, At: o.StartedAt, Msg: "auto-resume"}, end}, nil
	case Doing:
		return []Event{end}, nil
	}
	if h.last.Type == end.Type && h.last.RunID == o.RunID && o.RunID != "" {
		return nil, nil // this run's own record, from before a crash
	}
	return nil, fmt.Errorf("was %w: %s marked it %s", task.ErrClosed, h.last.By, h.state)
}
