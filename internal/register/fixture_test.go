package register

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/task"
)

const (
	first      = "PJR-00A1"
	firstFile  = "docs/items/pjr-00a1-wish-list.md"
	firstTrail = "docs/items/events/pjr-00a1.yaml"
)

const cleanItem = `---
specdojo:
  id: shop:pjr-00a1-wish-list
  status: draft
  item_type: todo
  item_status: open
  priority: high # asked for twice
  registered_at: "2026-03-02T20:00:00Z"
  colour: green
  targets:
    - api:src/wish.go
layout: page
---

# PJR-00A1 Keep a wish list

## 1. Summary

Shoppers save things
for later.

A second paragraph.

## 2. Result

-
`

const cleanTrail = `# kept
- v: 1
  id: reg_0123456789abcdef0123456789abcdef
  ts: "2026-03-02T20:00:00Z"
  action: add
  actor: SpecDojo
  from_status: null
  to_status: open
  reason: item added
  changes: [{field: status, from: "", to: open}]
`

// shop is a project in a repository of its own, with the item first.
type shop struct {
	*config.Project
	t testing.TB
}

func newShop(t testing.TB) shop {
	s := shop{t: t, Project: &config.Project{
		ID: "shop", Root: t.TempDir(), Paths: config.Paths{Register: "docs/items", Execution: "docs/runs"},
		Language: config.English, Timezone: time.FixedZone("JST", 9*60*60),
		Repos:    []config.Repo{{Name: "api"}, {Name: config.ProjectRepo}},
		Siblings: map[string]config.Paths{"depot": {Register: "depot/items"}},
	}}
	s.must(git.In(s.Root).Do("init", "-q"))
	s.write(firstFile, cleanItem)
	s.write(firstTrail, cleanTrail)
	return s
}

func (s shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s shop) write(file, text string) {
	s.t.Helper()
	file = filepath.Join(s.Root, file)
	s.must(os.MkdirAll(filepath.Dir(file), 0o777))
	s.must(os.WriteFile(file, []byte(text), 0o666))
}

func (s shop) read(file string) string {
	s.t.Helper()
	data, err := os.ReadFile(filepath.Join(s.Root, file))
	s.must(err)
	return string(data)
}

// rewrite edits the item first by hand; the pairs are old and new text.
func (s shop) rewrite(pairs ...string) {
	s.write(firstFile, strings.NewReplacer(pairs...).Replace(s.read(firstFile)))
}

func (s shop) find(id string) *Item {
	s.t.Helper()
	it, err := Find(s.Project, id)
	s.must(err)
	return it
}

func (s shop) add(d Draft) *Item {
	s.t.Helper()
	it, err := Add(s.Project, d)
	s.must(err)
	return it
}

func (s shop) move(id string, t Transition) {
	s.t.Helper()
	_, err := Move(s.t.Context(), s.Project, id, t)
	s.must(err)
}

func (s shop) update(d Draft) *Result {
	s.t.Helper()
	result, err := Update(s.t.Context(), s.Project, first, d)
	s.must(err)
	return result
}

func (s shop) wantRefusal(err error, cause string) {
	s.t.Helper()
	if _, ok := errors.AsType[*task.InputError](err); !ok || !strings.Contains(err.Error(), cause) {
		s.t.Errorf("got %v, want bad input with %q", err, cause)
	}
}

// actions checks an item's history by SpecDojo's rules, without this package's reader, and returns its actions.
func (s shop) actions(id string) string {
	s.t.Helper()
	it := s.find(id)
	var events []struct {
		V                             int
		ID, TS, Action, Actor, Reason string
		From                          string `yaml:"from_status"`
		To                            string `yaml:"to_status"`
		Previous                      string `yaml:"previous_event_id"`
		Changes                       []Change
	}
	text := s.read(it.EventsPath())
	s.must(yaml.Unmarshal([]byte(text), &events))
	shape := regexp.MustCompile(`^reg_[0-9a-f]{32} \d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$`)
	var actions []string
	var lastID, lastTS, status string
	for _, e := range events {
		linked := e.Previous == lastID && e.ID != lastID && e.TS >= lastTS && e.From == status
		whole := e.V == 1 && shape.MatchString(e.ID+" "+e.TS) && e.Actor != "" && strings.TrimSpace(e.Reason) != "" && len(e.Changes) > 0
		if !linked || !whole || (e.From != e.To) != slices.Contains(e.Changes, Change{"status", e.From, e.To}) {
			s.t.Fatalf("event %s breaks the chain:\n%s", e.ID, text)
		}
		lastID, lastTS, status, actions = e.ID, e.TS, e.To, append(actions, e.Action)
	}
	if status != string(it.Status) {
		s.t.Fatalf("the history ends at %s, and the item is %s", status, it.Status)
	}
	return strings.Join(actions, " ")
}

func want[T comparable](t testing.TB, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("got  %#v\nwant %#v", got, wanted)
	}
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}
