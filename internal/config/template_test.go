package config

import (
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	const subject Template = "{type}({scope}): {title}"
	if got := subject.Expand(Variables{Type: "fix", Title: "Keep {id} ({scope})", ID: "PJR-0001"}); got != "fix: Keep {id} ({scope})" {
		t.Errorf("without a scope: %q", got)
	}
	if got := subject.Expand(Variables{Type: "fix", Scope: "ui", Title: "x"}); got != "fix(ui): x" {
		t.Errorf("with a scope: %q", got)
	}
}

func FuzzAcceptedTemplatesExpandFully(f *testing.F) {
	for _, seed := range []string{"{type}({scope}): {title}", "{{id}}", "}{", "{i({scope})d}", "{id}{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if Template(text).checkMessage() == nil && strings.ContainsAny(Template(text).Expand(Variables{}), "{}") {
			t.Errorf("%q was accepted, and leaves a brace", text)
		}
	})
}
