package register

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"dojo/internal/config"
	"dojo/internal/frontmatter"
	"dojo/internal/redact"
	"dojo/internal/task"
	"dojo/internal/textfile"
)

const modeline = "# yaml-language-server: $schema=../../../../../../specdojo/schemas/v1/register-events.schema.yaml\n"

// Action is what an event did to an item.
type Action string

// The actions that move an item, each named for its command.
const (
	Start  Action = "start"
	Wait   Action = "wait"
	Review Action = "review"
	Close  Action = "close"
	Reject Action = "reject"
	Defer  Action = "defer"
	Reopen Action = "reopen"
)

const (
	added   Action = "add"
	updated Action = "update"
)

// Event is one entry of an item's history.
type Event struct {
	ID     string    `json:"id"`
	At     time.Time `json:"ts"`
	Action Action    `json:"action"`
	Actor  string    `json:"actor"`
	// From is empty in the first event.
	From   Status `json:"from_status,omitempty"`
	To     Status `json:"to_status"`
	Reason string `json:"reason"`
}

// Change is one field's change, with the values as SpecDojo displays them.
type Change struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// History returns an item's events, oldest first. An item that was written by hand has none yet.
func History(p *config.Project, it *Item) ([]Event, error) {
	h, err := (&folder{root: p.Root}).history(it.EventsPath())
	return h.events, err
}

// history is an event file: what it holds, and the text of the events that are to be added.
type history struct {
	file    string
	data    []byte
	events  []Event
	pending string
}

func (f *folder) history(file string) (history, error) {
	h := history{file: file}
	var err error
	if h.data, err = f.read(file, new(bytes.Buffer)); errors.Is(err, fs.ErrNotExist) {
		return history{file: file, data: []byte(modeline)}, nil
	}
	if err == nil {
		h.events, err = parseEvents(file, h.data)
	}
	if err != nil {
		return history{}, &task.InputError{Err: err}
	}
	return h, nil
}

func parseEvents(file string, data []byte) ([]Event, error) {
	entries, err := frontmatter.Entries(file, data)
	events := make([]Event, len(entries))
	for i, fields := range entries {
		if len(fields) == 0 {
			return nil, fmt.Errorf("%s: entry %d is not an event; remove it, or restore the file from git", file, i+1)
		}
		r := fieldReader{file: file, fields: fields}
		events[i] = Event{
			ID: r.required("id"), Action: Action(r.text("action")), Actor: r.text("actor"), Reason: r.text("reason"),
			From: Status(word(r.text("from_status"))), To: Status(r.oneOf("to_status", r.required("to_status"), statuses)),
		}
		if events[i].At, err = time.Parse(time.RFC3339, r.required("ts")); err != nil {
			r.fail("ts", "expected a time such as \"2026-10-01T09:00:00Z\"")
		}
		if r.err != nil {
			return nil, r.err
		}
	}
	return events, err
}

// add links an event to the last one. It is dated no earlier than that, whatever the clocks say.
func (h *history) add(e Event, changes []Change) {
	id := make([]byte, 16)
	_, _ = rand.Read(id) // it never fails
	e.ID = fmt.Sprintf("reg_%x", id)
	from, link := "null", ""
	if len(h.events) > 0 {
		last := h.events[len(h.events)-1]
		if e.At.Before(last.At) {
			e.At = last.At
		}
		e.From, from, link = last.To, string(last.To), "  previous_event_id: "+frontmatter.Quote(last.ID)+"\n"
	}
	h.events = append(h.events, e)

	quote := frontmatter.Quote
	h.pending += fmt.Sprintf("- v: 1\n  id: %s\n  ts: %q\n  action: %s\n  actor: %s\n  from_status: %s\n  to_status: %s\n  reason: %s\n  changes:\n",
		e.ID, timestamp(e.At), e.Action, quote(e.Actor), from, e.To, quote(e.Reason))
	for _, c := range changes {
		// A pasted log may be one paragraph, and the history would hold it twice for every change.
		const longest = 4000
		c.From, c.To = redact.Cut(c.From, longest), redact.Cut(c.To, longest)
		h.pending += fmt.Sprintf("    - field: %s\n      from: %s\n      to: %s\n", c.Field, quote(c.From), quote(c.To))
	}
	h.pending += link
}

// catchUp makes the history end at the item's status, where a person wrote the item or changed its status by hand.
func (h *history) catchUp(it *Item, e Event, zone *time.Location) {
	e.To = it.Status
	if len(h.events) == 0 {
		if at, err := time.Parse(time.RFC3339, it.RegisteredAt); err == nil && at.Before(e.At) {
			e.At = at
		}
		e.Action, e.Reason = added, "item added by hand"
		h.add(e, changes(nil, it, zone))
	} else if last := h.events[len(h.events)-1].To; last != it.Status {
		e.Action, e.Reason = updated, "status changed by hand"
		h.add(e, []Change{{"status", string(last), string(it.Status)}})
	}
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// changes lists the fields that differ. For a new item, before is nil.
func changes(before, after *Item, zone *time.Location) []Change {
	var list, old []Change
	if before != nil {
		old = displayed(before, zone)
	}
	for i, change := range displayed(after, zone) {
		if old != nil {
			change.From = old[i].To
		}
		if cmp.Or(change.From, none) != change.To {
			list = append(list, change)
		}
	}
	return list
}

// displayed returns an item's fields in the order of an event's changes, with their values in To.
func displayed(it *Item, zone *time.Location) []Change {
	day := func(instant string) string {
		if at, err := time.Parse(time.RFC3339, instant); err == nil {
			return at.In(cmp.Or(zone, time.UTC)).Format(time.DateOnly)
		}
		return instant
	}
	list := func(values []string) string {
		if len(values) == 0 {
			return ""
		}
		return string(textfile.CompactJSON(values))
	}
	field := func(name, value string) Change { return Change{Field: name, To: cmp.Or(value, none)} }
	return []Change{
		field("status", string(it.Status)), field("title", it.Title),
		field("description", cmp.Or(strings.ReplaceAll(it.Description, "|", `\|`), undecided)),
		field("type", string(it.Type)), field("priority", it.Priority), field("difficulty", it.Difficulty),
		field("owner", cmp.Or(it.Owner, undecided)), field("registered", cmp.Or(day(it.RegisteredAt), undecided)),
		field("due", cmp.Or(it.Due, undecided)), field("completed", day(it.CompletedAt)),
		field("conclusion", it.Conclusion), field("block_reason", it.BlockReason), field("approach", it.Approach),
		field("targets", list(it.Targets)), field("derived_from", list(it.DerivedFrom)), field("autopilot", it.Autopilot),
		field("depends_on", list(it.DependsOn)), field("commit_type", it.CommitType), field("commit_scope", it.CommitScope),
	}
}
