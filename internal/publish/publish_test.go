package publish

import (
	"strings"
	"testing"

	"dojo/internal/journal"
)

func TestRemotesInEverySpelling(t *testing.T) {
	for remote, want := range map[string]string{
		"https://github.com/acme/api.git":             "github.com/acme/api",
		"https://user:secret@GitHub.com/acme/api/":    "github.com/acme/api",
		"git@github.com:acme/api.git":                 "github.com/acme/api",
		"git@github.com:/acme/api":                    "github.com/acme/api",
		"ssh://git@ssh.github.com:443/acme/api.js":    "github.com/acme/api.js",
		"work:acme/api":                               "work/acme/api",
		"https://gitlab.example.com/group/sub/api":    "",
		"ssh://-oProxyCommand=anything/acme/api":      "",
		"../acme/api.git":                             "",
		"/srv/a:b/api.git":                            "",
		"file:///acme/api.git":                        "",
		"https://git.example.com/scm/acme/api.git?x=": "",
	} {
		got := ""
		if a, _, ok := parseRemote(remote); ok {
			got = a.String()
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", remote, got, want)
		}
	}
}

func TestForeignTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"Plain words, as they are.":                   "Plain words, as they are.",
		"Fixes #1, GH-2 and acme/api#3.":              "Fixes `#1`, `GH-2` and `acme/api#3`.",
		"closes https://github.com/acme/api/issues/4": "closes `https://github.com/acme/api/issues/4`",
		"`@a` ``` ![x](y) \x1b[31m<!--":               "`@a` `![x](y)` `<!--`",
	} {
		if got := inert(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestUpdatingABodyKeepsTheRestAndSettles(t *testing.T) {
	kept := journal.Repo{Moves: []journal.Move{{New: "abc"}}}
	api := &part{kept: kept, host: github, Branch: Branch{Repo: "api", Push: Pushed}}
	web := &part{kept: kept, host: github, Branch: Branch{Repo: "web", Name: "fix/sign_out"}}
	pub := &publication{run: &journal.Run{}, parts: []*part{api, web}}
	pub.run.Task.Issue = "https://github.com/acme/api/issues/7"
	block := pub.block(api, "old")
	for name, body := range map[string]string{
		"no block":         "Mine.",
		"around":           "Mine.\n\n" + block + "\nMore.",
		"inside":           strings.Replace(block, orderLine, "Mine.\n"+orderLine, 1),
		"end deleted":      strings.TrimSuffix(block, blockEnd) + "Mine.",
		"saved as CRLF":    strings.ReplaceAll(block+"\nMine.", "\n", "\r\n"),
		"quoted elsewhere": "> " + blockStart + "x --> Mine.\n" + block,
	} {
		got := pub.updatedBody(api, body)
		if strings.Count(got, "Mine.") != 1 || strings.Count(got, "**web**") != 1 || publishedCommit(got) != "abc" {
			t.Errorf("%s: got\n%s", name, got)
		}
		if again := pub.updatedBody(api, got); again != got {
			t.Errorf("%s: a second update gave\n%s", name, again)
		}
	}
}
