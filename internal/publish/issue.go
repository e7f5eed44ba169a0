package publish

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"dojo/internal/config"
	"dojo/internal/redact"
	"dojo/internal/register"
	"dojo/internal/task"
)

type issueAddress struct {
	address
	number string
}

// issueURL allows what a browser's address bar may add, such as the anchor of a comment.
var issueURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:https?://)?(\w[\w.-]*)/([\w.-]+)/([\w.-]+)/issues/([1-9]\d*)/?(?:[?#].*)?$`)
})

func parseIssue(url string) (issueAddress, bool) {
	found := issueURL().FindStringSubmatch(strings.TrimSpace(url))
	if found == nil {
		return issueAddress{}, false
	}
	return issueAddress{address{canonicalHost(found[1]), found[2], found[3]}, found[4]}, true
}

func (i issueAddress) String() string { return "https://" + i.address.String() + "/issues/" + i.number }

// reference is the form that GitHub documents for closing an issue from any repository of the same host.
func (i issueAddress) reference() string { return i.slug() + "#" + i.number }

// FromIssue fills a new item in from a GitHub issue. A title that the draft has already is kept.
func FromIssue(ctx context.Context, p *config.Project, url string, draft *register.Draft) error {
	where, ok := parseIssue(url)
	switch {
	case !ok:
		return task.BadInput("--issue takes an issue's address, such as https://github.com/acme/api/issues/12, not %q", url)
	case !hasGH():
		return task.BadInput("--issue needs gh, the GitHub CLI; install it, or pass the issue's title and --body-file")
	case !isGitHub(ctx, where.host):
		return task.BadInput("gh is not logged in to %s; run `gh auth login --hostname %[1]s` if it is GitHub Enterprise, or pass the issue's title and --body-file", where.host)
	}
	issue, err := ghJSON[struct{ Title, Body, URL string }](ctx, "issue", "view", where.String(), "--json", "title,body,url")
	if err != nil {
		return fmt.Errorf("read %s: %w", where, err)
	}
	// The forge's own address has the right case, and follows an issue that was moved.
	if where, ok = parseIssue(cmp.Or(issue.URL, url)); !ok {
		return task.BadInput("%s is a pull request, not an issue", url)
	}
	items, _ := register.List(p) // an item that cannot be read is no duplicate that anyone could run
	for _, item := range items {
		if item.Issue == where.String() && !item.Status.Terminal() {
			return task.BadInput("%s was already made from this issue; run it with `dojo exec run --register %[1]s --resume`", item.ID)
		}
	}
	draft.Issue, draft.Title = where.String(), cmp.Or(draft.Title, redact.Line(issue.Title, 500))
	draft.Body = "From <" + draft.Issue + ">.\n\n" + fenced(issue.Body)
	return nil
}

// fenced keeps a stranger's Markdown from adding sections to the item, and shows the comments that it would hide.
func fenced(text string) string {
	if text = strings.Trim(redact.Printable(strings.ReplaceAll(text, "\r\n", "\n")), "\n"); strings.TrimSpace(text) == "" {
		return ""
	}
	fence := redact.Fence(text, "```")
	return fence + "text\n" + text + "\n" + fence
}
