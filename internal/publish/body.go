package publish

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/redact"
)

// dojo's part of a pull request's body lies between these lines. The first names the checked commit last pushed.
const (
	blockStart = "<!-- dojo: begin "
	blockEnd   = "<!-- dojo: end -->"
	orderLine  = "This change spans several repositories. Merge in this order:"
	closes     = "Closes "
)

var (
	startLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^` + blockStart + `(\w*) -->\r?$`) })
	ownLine   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^(" + regexp.QuoteMeta(orderLine) + `|\d+\. \*\*[^*]+\*\*: (\S+( \(merged\)| \(closed\))?|this pull request|branch \S+))$`)
	})
	// plainWord matches what GitHub shows as it is: no markup, mention, reference, link or emoji code.
	plainWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[^#@<>*_\[\]\\~|&$:]*$`) })
)

func publishedCommit(body string) git.Commit {
	if found := startLine().FindStringSubmatch(body); found != nil {
		return git.Commit(found[1])
	}
	return ""
}

// newBody is written once; after that all but dojo's block is the team's. It ends with the trailer, so that a squash
// commit made from the description can be traced.
func (pub *publication) newBody(p *part) string {
	var bullets, passed []string
	for _, landed := range pub.history {
		if slices.ContainsFunc(landed.Repos, func(r journal.Repo) bool {
			return r.Name == p.Repo && r.Status == journal.Kept && slices.ContainsFunc(p.kept.Moves, func(m journal.Move) bool { return m.New == r.LastMove().New })
		}) {
			bullets, passed = append(bullets, summary(landed)...), passedChecks(landed)
		}
	}
	checks := "Checks passed: " + strings.Join(passed, ", ")
	if len(passed) == 0 {
		checks = "No checks were run."
	}
	t := pub.run.Task
	paragraphs := []string{inert(t.ID + ": " + t.Title), strings.Join(bullets, "\n"), checks, pub.block(p, p.checked()), "Refs: " + t.Ref()}
	return strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n")
}

// summary is the start of the reporter's, or else of the executor's last message, as bullets.
func summary(run *journal.Run) (bullets []string) {
	const limit = 4000
	text := run.Work().Message
	if report := run.Report; report != nil && report.Error == "" && len(report.Summary) > 0 {
		text = strings.Join(report.Summary, "\n")
	}
	for line := range strings.Lines(redact.Start(strings.ReplaceAll(text, run.Folder+"/", ""), limit)) {
		if line = inert(strings.TrimLeft(line, "-* \t")); line != "" {
			bullets = append(bullets, "- "+line)
		}
	}
	return bullets
}

func passedChecks(run *journal.Run) (labels []string) {
	for _, verdict := range run.Verdicts {
		if verdict.Passed {
			labels = append(labels, "`"+verdict.Check.Label()+"`")
		}
	}
	return labels
}

// inert makes one line of foreign text mean nothing to GitHub, by putting each word that could into a code span.
func inert(text string) string {
	words := strings.Fields(strings.ReplaceAll(redact.Line(text, 1000), "`", ""))
	for i, word := range words {
		bare := strings.TrimRight(word, ".,:;")
		if !plainWord().MatchString(bare) || strings.Contains(strings.ToLower(bare), "gh-") || strings.Contains(strings.ToLower(bare), "www.") {
			words[i] = "`" + bare + "`" + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}

// updatedBody replaces dojo's block. Lines that a person wrote inside it are moved below it.
func (pub *publication) updatedBody(p *part, body string) string {
	commit := p.checked()
	if p.Push == NotPushed {
		commit = publishedCommit(body)
	}
	block := pub.block(p, commit)
	at := startLine().FindStringIndex(body)
	if at == nil {
		return strings.TrimLeft(body+"\n\n"+block, "\n")
	}
	inside, after, _ := strings.Cut(body[at[1]:], blockEnd)
	foreign := strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(inside)), func(line string) bool {
		line = strings.TrimSpace(line)
		return ownLine().MatchString(line) || pub.isIssueLine(line)
	}), "")
	if strings.TrimSpace(foreign) != "" {
		block += "\n\n" + strings.Trim(foreign, "\r\n")
	}
	// GitHub's editor saves CRLF, which is no reason to edit again.
	if strings.ReplaceAll(body[at[0]:len(body)-len(after)], "\r", "") == block {
		return body
	}
	return body[:at[0]] + block + after
}

func (pub *publication) block(p *part, commit git.Commit) string {
	paragraphs := []string{blockStart + string(commit) + " -->"}
	if len(pub.parts) > 1 {
		var list []string
		for i, other := range pub.parts {
			where := cmp.Or(other.PullRequest, "branch "+inert(string(other.Name)))
			if other == p {
				where = "this pull request"
			} else if other.request != nil && (other.State == Merged || other.State == Closed) {
				where += " (" + string(other.State) + ")"
			}
			list = append(list, fmt.Sprintf("%d. **%s**: %s", i+1, other.Repo, where))
		}
		paragraphs = append(paragraphs, orderLine, strings.Join(list, "\n"))
	}
	if issue, ok := parseIssue(pub.run.Task.Issue); ok && p == pub.closer(issue) {
		paragraphs = append(paragraphs, closes+issue.reference())
	} else if ok {
		paragraphs = append(paragraphs, "Part of "+issue.String())
	}
	return strings.Join(append(paragraphs, blockEnd), "\n\n")
}

func (pub *publication) isIssueLine(line string) bool {
	issue, ok := parseIssue(pub.run.Task.Issue)
	return ok && (line == closes+issue.reference() || line == "Part of "+issue.String())
}

// closer is the one pull request that closes the issue: the last in landing order, so that the issue stays open until
// the whole change is in. One that was merged as the closer stays it.
func (pub *publication) closer(issue issueAddress) *part {
	for _, p := range pub.parts {
		if p.State == Merged && p.request != nil && strings.Contains(p.request.Body, closes+issue.reference()) {
			return p
		}
	}
	for _, p := range slices.Backward(pub.parts) {
		if p.host == issue.host {
			return p
		}
	}
	return nil
}
