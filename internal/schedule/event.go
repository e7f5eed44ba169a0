package schedule

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"dojo/internal/config"
	"dojo/internal/textfile"
)

// State is where a task stands.
type State string

// The states of a task. Ready is the part of Todo whose dependencies are met; only listings use it.
const (
	Todo      State = "todo"
	Doing     State = "doing"
	Blocked   State = "blocked"
	Done      State = "done"
	Cancelled State = "cancelled"
	Ready     State = "ready"
)

func (s State) closed() bool { return s == Done || s == Cancelled }

// Action is the type of an event.
type Action string

// The actions that change a task's state.
const (
	Claim    Action = "claim"
	Complete Action = "complete"
	Block    Action = "block"
	Unblock  Action = "unblock"
	Release  Action = "release"
	Reopen   Action = "reopen"
	Cancel   Action = "cancel"
)

// rule says from which states an action may be taken and where it leads. The rank orders the events of one second
// as SpecDojo does. Other types of event, such as notes, have no rule and change nothing.
func (a Action) rule() (from []State, to State, rank int) {
	switch a {
	case Claim:
		return []State{Todo}, Doing, 1
	case Complete:
		return []State{Doing}, Done, 2
	case Block:
		return []State{Doing}, Blocked, 2
	case Unblock:
		return []State{Blocked}, Doing, 3
	case Reopen:
		return []State{Done}, Todo, 3
	case Release:
		return []State{Doing, Blocked}, Todo, 4
	case Cancel:
		return []State{Todo}, Cancelled, 4
	}
	return nil, "", 0
}

func (a Action) rank() int {
	_, _, rank := a.rule()
	return rank
}

// Event is one file in exec/events.
type Event struct {
	V     int                        `json:"v"`
	At    time.Time                  `json:"ts"`
	Type  Action                     `json:"type"`
	Task  string                     `json:"task_id"`
	By    string                     `json:"by"`
	Msg   string                     `json:"msg"`
	RunID string                     `json:"run_id,omitempty"`
	Refs  map[string]json.RawMessage `json:"refs,omitempty"`
	Meta  map[string]json.RawMessage `json:"meta,omitempty"`

	// file is a slash path relative to the project's root.
	file string
}

// history is what a task's events add up to.
type history struct {
	state   State
	claimer string
	// last is the latest event that was not a mere note.
	last  Event
	files []string
	// incomplete is set if one of the task's event files could not be read.
	incomplete bool
}

func (h *history) apply(e Event) {
	h.files = append(h.files, e.file)
	from, to, _ := e.Type.rule()
	switch {
	case to == "", to == Todo && !slices.Contains(from, h.state):
		return
	case e.Type == Cancel && (h.state == Doing || h.state == Blocked):
		to = Todo // before `release` existed, this was how a claim was given back
	case e.Type == Claim:
		h.claimer = e.By
	}
	h.state, h.last = to, e
}

// append writes the task's next event under root. Events sort by second and rank, so one that would sort before
// the last is dated a second after it.
func (h *history) append(p *config.Project, root string, e Event) (string, error) {
	e.V, e.At = 1, e.At.UTC().Truncate(time.Second)
	if last := h.last.At.UTC(); !e.At.After(last) {
		if e.At = last.Truncate(time.Second); e.At.Before(last) || e.Type.rank() <= h.last.Type.rank() {
			e.At = e.At.Add(time.Second)
		}
	}
	text, err := textfile.IndentedJSON(e)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(text)
	e.file = path.Join(eventsFolder(p),
		fmt.Sprintf("%s_%.40s_%s_%s_%x.json", e.At.Format("20060102T150405Z"), slug(e.By), e.Task, e.Type, sum[:4]))
	folder := filepath.Join(root, eventsFolder(p))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	h.apply(e)
	return e.file, renameio.WriteFile(filepath.Join(root, e.file), text, 0o666, renameio.WithTempDir(folder))
}

func eventsFolder(p *config.Project) string { return path.Join(p.Paths.Execution, "exec/events") }

// slug makes text fit for a file's name.
func slug(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '-'
	}, text)
}

// eventFiles lists the event files under root, as slash paths relative to it.
func eventFiles(p *config.Project, root string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(root), eventsFolder(p), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && path.Ext(file) == ".json" && entry.Name()[0] != '.' {
			files = append(files, file)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return files, err
}

func readEvent(root, file string) (Event, error) {
	e := Event{file: file}
	data, err := textfile.Read(filepath.Join(root, file))
	if err != nil {
		return e, err
	}
	if err = json.Unmarshal(data, &e); err == nil && (e.Task == "" || e.Type == "" || e.At.IsZero()) {
		err = errors.New("ts, type and task_id are required")
	}
	if err != nil {
		return e, fmt.Errorf("%s: not a valid event: %w; mend or remove the file", file, err)
	}
	return e, nil
}

func inOrder(events []Event) []Event {
	slices.SortFunc(events, func(a, b Event) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Type.rank(), b.Type.rank()), cmp.Compare(a.file, b.file))
	})
	return events
}

// names reports whether an event file's name says that it is about the task.
func names(file, id string) bool { return strings.Contains(path.Base(file), "_"+id+"_") }

func (p *Plan) readEvents() error {
	files, err := eventFiles(p.project, p.project.Root)
	var events []Event
	for _, file := range files {
		e, err := readEvent(p.project.Root, file)
		if err == nil {
			events = append(events, e)
			continue
		}
		p.Warnings = append(p.Warnings, err)
		// It may be the event that finished the task.
		for _, n := range p.order {
			if names(file, n.ID) {
				n.history.incomplete, n.unusable = true, err
			}
		}
	}
	for _, e := range inOrder(events) {
		if n := p.nodes[e.Task]; n != nil && !n.milestone {
			n.history.apply(e)
		}
	}
	return err
}

// texts makes an event's refs or meta of the pairs that have a value.
func texts(pairs map[string]string) map[string]json.RawMessage {
	fields := map[string]json.RawMessage{}
	for key, value := range pairs {
		if text, err := json.Marshal(value); err == nil && value != "" {
			fields[key] = text
		}
	}
	return fields
}
