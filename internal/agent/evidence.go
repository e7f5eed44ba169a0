package agent

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"dojo/internal/redact"
	"dojo/internal/task"
)

// The limits of what is kept from an agent's account, as in evidence.json.
const (
	maxMessage = 4000
	maxSummary = 1000
	maxCommand = 500
	maxEntries = 200
)

// The statuses of a validation, and of a target.
const (
	passed, failed, notRun       = "passed", "failed", "not_run"
	notApplicable, requiresHuman = "not_applicable", "requires_human"
	changed, unchanged           = "changed", "unchanged"
)

// evidence is the block that ends an executor's answer.
type evidence struct {
	Message     string            `json:"final_message"`
	Completion  string            `json:"completion_status"`
	Handoff     []string          `json:"handoff"`
	Validations []task.Validation `json:"validations"`
	Coverage    []task.Coverage   `json:"target_coverage"`
}

// splitEvidence returns the last block that holds a JSON object, and the text without it. The object is found by
// parsing, since its strings may well mention the tags.
func splitEvidence(text string) (block json.RawMessage, rest string) {
	const tag = "specdojo_executor_evidence>"
	opening := regexp.MustCompile("(?i)<"+tag+"\\s*(?:```(?:json)?\\s*)?\\{").FindAllStringIndex(text, -1)
	for _, at := range slices.Backward(opening[max(0, len(opening)-20):]) {
		decoder := json.NewDecoder(strings.NewReader(text[at[1]-1:]))
		if decoder.Decode(&block) == nil {
			after := text[at[1]-1+int(decoder.InputOffset()):]
			return block, text[:at[0]] + regexp.MustCompile("(?i)^[\\s`]*</"+tag).ReplaceAllString(after, "")
		}
	}
	return nil, text
}

// readEvidence replaces the agent's account in w by the one in its answer. Without a block the answer is the message.
func readEvidence(answer string, w *task.Work) {
	block, rest := splitEvidence(answer)
	var e evidence
	_ = json.Unmarshal(block, &e) // what has the wrong type stays empty, and is dropped below
	w.Message = prose(cmp.Or(e.Message, ending(redact.String(ending(rest, 4*maxMessage)), maxMessage)), maxMessage)
	w.Incomplete = keyword(e.Completion) == "incomplete"
	w.Handoff, w.Claims, w.Coverage = proseList(e.Handoff), nil, nil
	for _, v := range e.Validations {
		v.Status = keyword(v.Status)
		// However long the list is, a failure stays on it.
		room := len(w.Claims) < maxEntries || v.Status == failed && len(w.Claims) < 2*maxEntries
		if room && v.Command != "" && slices.Contains([]string{passed, failed, notRun, notApplicable, requiresHuman}, v.Status) {
			w.Claims = append(w.Claims, task.Validation{Command: prose(v.Command, maxCommand), Status: v.Status,
				Summary: prose(v.Summary, maxSummary), Reason: prose(v.Reason, maxSummary)})
		}
	}
	for _, c := range e.Coverage {
		if c.Status = keyword(c.Status); len(w.Coverage) < maxEntries && c.Target != "" && (c.Status == changed || c.Status == unchanged) {
			w.Coverage = append(w.Coverage, task.Coverage{Target: prose(c.Target, maxSummary), Status: c.Status,
				Path: prose(c.Path, maxSummary), Reason: prose(c.Reason, maxSummary)})
		}
	}
}

func keyword(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// prose makes an agent's text fit to be stored and shown.
func prose(text string, limit int) string {
	text = strings.ToValidUTF8(text[:min(len(text), 8*limit)], "")
	return redact.Cut(strings.TrimSpace(redact.String(text)), limit)
}

func proseList(texts []string) []string {
	var kept []string
	for _, text := range texts[:min(len(texts), maxEntries)] {
		if text = prose(text, maxMessage); text != "" {
			kept = append(kept, text)
		}
	}
	return kept
}
