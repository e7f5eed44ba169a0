// Package register reads and edits a project's work items and their histories, turns an item into a task, and
// records how its run ended. Every file that it writes stays valid for SpecDojo.
package register

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"dojo/internal/frontmatter"
)

// Item is one entry of the register. Its JSON is what `register list --json` prints.
type Item struct {
	ID           string `json:"id"`
	Title        string `json:"title"`
	Type         Type   `json:"type"`
	Status       Status `json:"status"`
	Priority     string `json:"priority,omitempty"`
	Difficulty   string `json:"difficulty,omitempty"`
	Owner        string `json:"owner,omitempty"`
	RegisteredAt string `json:"registered_at,omitempty"`
	// Due is a date, or "-" where the item says that it has no deadline.
	Due         string   `json:"due_on,omitempty"`
	CompletedAt string   `json:"completed_at,omitempty"`
	BlockReason string   `json:"block_reason,omitempty"`
	Conclusion  string   `json:"conclusion,omitempty"`
	DerivedFrom []string `json:"derived_from,omitempty"`
	DependsOn   []string `json:"depends_on,omitempty"`
	CommitType  string   `json:"commit_type,omitempty"`
	CommitScope string   `json:"commit_scope,omitempty"`
	Autopilot   string   `json:"autopilot,omitempty"`
	Approach    string   `json:"approach,omitempty"`
	Targets     []string `json:"targets,omitempty"`
	// Issue is the address of the forge's issue that the item was made from.
	Issue string `json:"issue,omitempty"`
	// Path is a slash path relative to the project's root.
	Path string `json:"path"`
	// Body is the Markdown after the frontmatter, with LF line ends, and Description the first paragraph of its first
	// section, on one line. List leaves both empty.
	Description string `json:"description,omitempty"`
	Body        string `json:"body,omitempty"`
}

// issueKey is a top-level key, since SpecDojo allows no foreign ones under its own.
const issueKey = "source_issue"

// topic is the part of the file's name after the id, made fit for a branch's name if it is not.
func (it *Item) topic() string {
	topic := stem(it.Path)[len(it.ID+"-"):]
	if validTopic(topic) {
		return topic
	}
	return cmp.Or(topicOf(topic), "item")
}

// EventsPath is where the item's history is, as a slash path relative to the project's root.
func (it *Item) EventsPath() string { return eventsPath(path.Dir(it.Path), it.ID) }

// Files returns the item's path and its history's.
func (it *Item) Files() []string { return []string{it.Path, it.EventsPath()} }

// parse reads an item's file, and returns its body apart.
func parse(file string, data []byte) (*Item, []byte, error) {
	doc, err := frontmatter.Parse(file, data)
	if err != nil {
		return nil, nil, err
	}
	r := fieldReader{file: file, fields: doc.Meta}
	it := &Item{
		ID: idOfFile(path.Base(file)), Path: file, Issue: doc.Top.Get(issueKey).Text,
		// Types are not checked, since SpecDojo keeps adding them; one that is unknown does not run.
		Type:     Type(oneLine(word(r.required("item_type")))),
		Status:   Status(r.oneOf("item_status", r.required("item_status"), statuses)),
		Priority: r.oneOf("priority", r.text("priority"), priorities), Difficulty: r.oneOf("difficulty", r.text("difficulty"), difficulties),
		Owner: r.text("owner"), RegisteredAt: r.text("registered_at"), Due: r.text("due_on"), CompletedAt: r.text("completed_at"),
		BlockReason: r.text("block_reason"), Conclusion: r.text("conclusion"),
		DerivedFrom: r.references("derived_from"), DependsOn: r.references("depends_on"),
		CommitType: r.oneOf("commit_type", r.text("commit_type"), commitTypes), CommitScope: r.text("commit_scope"),
		Autopilot: word(r.text("autopilot")), Approach: word(r.text("approach")), Targets: r.list("targets"),
	}
	if doc.Meta.Get("due_on").Kind == frontmatter.Null {
		it.Due = none
	}
	if id, own := r.text("id"), ":"+stem(file); id != "" && !strings.HasSuffix(id, own) && !strings.HasSuffix(word(id), word(own)) {
		r.fail("id", "%q does not match the file's name; make it end in %q", id, own)
	}
	if it.Title = titleOf(doc.Body, it.ID); it.Title == "" {
		it.Title = it.topic()
	}
	return it, doc.Body, r.err
}

// fieldReader gives typed values, and keeps the first thing that was wrong with one.
type fieldReader struct {
	file   string
	fields frontmatter.Fields
	err    error
}

func (r *fieldReader) fail(key, format string, args ...any) {
	if r.err == nil {
		line := r.fields.Get(key).Line
		if line == 0 && len(r.fields) > 0 {
			line = r.fields[0].Line
		}
		r.err = fmt.Errorf("%s:%d: %s: %s", r.file, line, key, fmt.Sprintf(format, args...))
	}
}

func (r *fieldReader) text(key string) string {
	field := r.fields.Get(key)
	if field.Kind == frontmatter.List || field.Kind == frontmatter.Nested {
		r.fail(key, "expected one value; put it in quotes if it is text")
	}
	return strings.TrimSpace(field.Text)
}

func (r *fieldReader) required(key string) string {
	text := r.text(key)
	if text == "" {
		r.fail(key, "missing; add it beside the keys here")
	}
	return text
}

func (r *fieldReader) oneOf(key, text, choices string) string {
	chosen, err := choose(text, choices)
	if err != nil {
		r.fail(key, "%v", err)
	}
	return chosen
}

// list takes a single value for a list of one.
func (r *fieldReader) list(key string) []string {
	field := r.fields.Get(key)
	if field.Kind == frontmatter.Nested {
		r.fail(key, "expected a list of plain values; look for an empty entry, or a space after a colon")
	}
	if field.Text != "" {
		return []string{field.Text}
	}
	return field.List
}

func (r *fieldReader) references(key string) []string {
	list := slices.Clone(r.list(key))
	for i, text := range list {
		ref, err := parseReference(text)
		if err != nil {
			r.fail(key, "%v", err)
		}
		list[i] = ref.String()
	}
	return list
}
