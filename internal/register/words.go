package register

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"dojo/internal/redact"
)

// Status is where an item stands.
type Status string

// The statuses of an item. The last four are terminal.
const (
	Open       Status = "open"
	InProgress Status = "in-progress"
	Waiting    Status = "waiting"
	InReview   Status = "review"
	Done       Status = "done"
	Decided    Status = "decided"
	Rejected   Status = "rejected"
	Deferred   Status = "deferred"
)

// Terminal reports whether the item has to be reopened before anything else can happen to it.
func (s Status) Terminal() bool { return s.completed() || s == Deferred }

func (s Status) completed() bool { return s.met() || s == Rejected }

// met reports whether items that depend on one with this status may run.
func (s Status) met() bool { return s == Done || s == Decided }

// Type is the kind of an item.
type Type string

// The types that have rules of their own.
const (
	Todo          Type = "todo"
	Issue         Type = "issue"
	ChangeRequest Type = "change-request"
	Question      Type = "question"
	Risk          Type = "risk"
	Decision      Type = "decision"
	Note          Type = "note"
	Epic          Type = "epic"
	Handoff       Type = "handoff"
)

// Executable reports whether an agent can be given an item of this type.
func (t Type) Executable() bool { return among(string(t), executableTypes) }

// The values that fields may take, as they are shown in messages.
const (
	activeStatuses  = "open, in-progress, waiting, review"
	statuses        = activeStatuses + ", done, decided, rejected, deferred"
	executableTypes = "todo, issue, change-request, question, risk"
	types           = executableTypes + ", decision, note, epic, handoff"
	priorities      = "high, medium, low"
	difficulties    = "hard, medium, easy"
	commitTypes     = "feat, fix, docs, refactor, test, chore, perf, build, ci, style, revert"
	approaches      = "draft, fully-guided, condense, recipe-guided, freeform, bootstrap, retrofit, finalize, " +
		"bootstrap-finalize, cross-deliverable-dedup, catalog-planning, strategy-planning, " +
		"rulebook-authoring, recipe-authoring, sample-authoring, template-authoring, " +
		"rulebook-maintenance, recipe-maintenance, sample-maintenance, template-maintenance"
)

// SpecDojo's two ways to show that a field has no value: there is none, and it is not decided yet.
const (
	none      = "-"
	undecided = "_TODO_"
)

func among(text, choices string) bool {
	for choice := range strings.SplitSeq(choices, ", ") {
		if choice == text {
			return true
		}
	}
	return false
}

// choose returns the choice that text spells. Empty text stays empty.
func choose(text, choices string) (string, error) {
	if text == "" || among(text, choices) {
		return text, nil
	}
	if chosen := word(text); chosen == "" || among(chosen, choices) {
		return chosen, nil
	}
	return "", fmt.Errorf("%q is not one of %s", text, choices)
}

// word brings a keyword or an id to its plain spelling, from any case and from the full-width letters and the dashes
// that a Japanese keyboard gives.
func word(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '‐' && strings.ContainsRune("‐–—−ー", r) {
			return '-'
		}
		return r
	}, strings.ToLower(strings.TrimSpace(norm.NFKC.String(text))))
}

// oneLine folds a person's text for a field. Unlike foreign text it is neither redacted nor cut.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(redact.Printable(text), func(r rune) bool {
		return r == ' ' || r == '\t' || r == '\n'
	}), " ")
}
