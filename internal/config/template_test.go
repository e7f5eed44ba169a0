package config

import (
	"strings"
	"testing"

	"dojo/internal/git"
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

func FuzzBranchNamesAreGits(f *testing.F) {
	for _, seed := range []string{"exec/a-1", "道場", "a..b", "a/.b", "a.lock/b", "a.", "a b", "a@{b", "a//b", "/a", "a/", "a~", "a\x7f", "a@b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if strings.HasPrefix(name, "-") || name == "HEAD" || name == "@" {
			t.Skip("a valid ref, but not as a branch")
		}
		if want := git.In("").Do("check-ref-format", "refs/heads/"+name) == nil; git.Branch(name).Valid() != want {
			t.Errorf("%q: git says %v", name, want)
		}
	})
}
