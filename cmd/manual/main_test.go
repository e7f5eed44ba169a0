package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

func TestWritesPagesAndCompletions(t *testing.T) {
	share := t.TempDir()
	if err := write(share); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		"man/man1/dojo.1":                     "dojo demo",
		"bash-completion/completions/dojo":    "__start_dojo",
		"zsh/vendor-completions/_dojo":        "#compdef dojo",
		"fish/vendor_completions.d/dojo.fish": "complete -c dojo",
	} {
		if text, err := os.ReadFile(filepath.Join(share, file)); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q (%v)", file, want, err)
		}
	}
}

func TestHelpTextSurvivesMarkdown(t *testing.T) {
	cmd := &cobra.Command{Use: "show <id>", Long: "Opens <repo>:src/** for `exec run`."}
	cmd.Flags().String("target", "", "a `path` as <repo>:<path>")
	asMarkdown(cmd)
	var page strings.Builder
	if err := doc.GenMan(cmd, nil, &page); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"show <id>", "Opens <repo>:src/** for `exec run`", "a path as <repo>:<path>"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the page lacks %q:\n%s", want, &page)
		}
	}
}
