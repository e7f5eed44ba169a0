// Command manual writes dojo's man pages and shell completions into a folder laid out like /usr/share.
// It is a program of its own so that the Markdown renderer stays out of dojo.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"dojo/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./cmd/manual <folder>")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(share string) error {
	root := cli.Root()
	root.DisableAutoGenTag = true
	root.InitDefaultCompletionCmd()
	asMarkdown(root)
	header := &doc.GenManHeader{Source: "dojo", Manual: "dojo manual"}
	var errs []error
	for dir, generate := range map[string]func(dir string) error{
		"man/man1":                    func(dir string) error { return doc.GenManTree(root, header, dir) },
		"bash-completion/completions": func(dir string) error { return root.GenBashCompletionFileV2(dir+"/dojo", true) },
		"zsh/vendor-completions":      func(dir string) error { return root.GenZshCompletionFile(dir + "/_dojo") },
		"fish/vendor_completions.d":   func(dir string) error { return root.GenFishCompletionFile(dir+"/dojo.fish", true) },
	} {
		dir = filepath.Join(share, dir)
		errs = append(errs, os.MkdirAll(dir, 0o755), generate(dir))
	}
	return errors.Join(errs...)
}

// asMarkdown escapes the help texts, which cobra renders as Markdown: <repo> would vanish as a tag.
func asMarkdown(cmd *cobra.Command) {
	escape := strings.NewReplacer("<", `\<`, ">", `\>`, "*", `\*`, "_", `\_`, "`", "\\`").Replace
	cmd.Use, cmd.Short, cmd.Long = escape(cmd.Use), escape(cmd.Short), escape(cmd.Long)
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		flag.Usage = escape(usage)
	})
	for _, child := range cmd.Commands() {
		asMarkdown(child)
	}
}
