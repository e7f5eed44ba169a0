package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"dojo/internal/git"
	"dojo/internal/journal"
)

// hub is where a branch's pull request lives: base gets it, and head has the branch.
type hub struct{ base, head address }

// pullRequest is what `gh pr list` says of one.
type pullRequest struct {
	URL   string     `json:"url"`
	State string     `json:"state"`
	Body  string     `json:"body"`
	Head  git.Commit `json:"headRefOid"`
	Owner struct {
		Login string `json:"login"`
	} `json:"headRepositoryOwner"`
	FromFork bool `json:"isCrossRepository"`
}

func (r *pullRequest) state() State { return State(strings.ToLower(r.State)) }

// holds reports whether the pull request has had the commit. The body still tells after a reviewer's push or rebase.
func (r *pullRequest) holds(commit git.Commit) bool {
	return r.Head == commit || publishedCommit(r.Body) == commit
}

// findHub leaves hub nil, with a note, where the pull request is for a person to open.
func (p *part) findHub(ctx context.Context) {
	left := fmt.Sprintf("open a pull request from %s into %s yourself", p.Name, p.Base)
	if !hasGH() {
		p.note("gh is not installed: %s, or install gh and publish again", left)
		return
	}
	base, known := p.locate(ctx, p.baseRemote, false)
	switch {
	case known:
		p.host, p.hub = base.host, &hub{base, base}
		if head, known := p.locate(ctx, p.Remote, true); known && head.host == base.host {
			p.hub.head = head
		}
	case base.host == "":
		p.note("%s is not on GitHub: %s", p.baseRemote, left)
	default:
		p.note("gh is not logged in to %s: %s; if it is GitHub Enterprise, run `gh auth login --hostname %[1]s` and publish again", base.host, left)
	}
}

// locate finds a remote on GitHub. Its URL counts as git rewrites it, which expands a shorthand, and as it is
// written, since the rewrite may lead to a mirror.
func (p *part) locate(ctx context.Context, remote string, pushing bool) (found address, known bool) {
	args, written := []string{"remote", "get-url"}, p.git.Config.Get("remote."+remote+".url")
	if pushing {
		args, written = append(args, "--push"), cmp.Or(p.git.Config.Get("remote."+remote+".pushurl"), written)
	}
	rewritten, _ := p.git.Git().Run(append(args, "--", remote)...) // it fails where the remote is itself a URL
	for _, url := range slices.Compact([]string{cmp.Or(rewritten, remote), written}) {
		a, overSSH, ok := parseRemote(url)
		if !ok {
			continue
		}
		if isGitHub(ctx, a.host) {
			return a, true
		}
		if overSSH {
			if a.host = realHost(ctx, a.host); isGitHub(ctx, a.host) {
				return a, true
			}
		}
		found = cmp.Or(found, a)
	}
	return found, false
}

// findRequest looks for the branch's pull request. One that is no longer open counts only if it was for this work,
// since a branch's name can be used again.
func (p *part) findRequest(ctx context.Context) error {
	if p.findHub(ctx); p.hub == nil {
		return nil
	}
	requests, err := p.list(ctx)
	if err != nil {
		p.hub = nil
		return err
	}
	for _, counts := range []func(pullRequest) bool{
		func(r pullRequest) bool { return r.state() == Open },
		func(r pullRequest) bool { return r.state() == Merged && (r.holds(p.checked()) || r.holds(p.Commit)) },
		func(r pullRequest) bool { return r.state() == Closed && p.owns(r) },
	} {
		if i := slices.IndexFunc(requests, counts); i >= 0 {
			p.request, p.PullRequest, p.State = &requests[i], requests[i].URL, requests[i].state()
			return nil
		}
	}
	if i := slices.IndexFunc(requests, p.owns); i >= 0 {
		p.note("%s was merged before the newest commit, which needs a pull request of its own", requests[i].URL)
	}
	return nil
}

func (p *part) owns(r pullRequest) bool {
	return r.URL == p.kept.PullRequest || slices.ContainsFunc(p.kept.Moves, func(m journal.Move) bool { return r.holds(m.New) })
}

// list returns the pull requests from the branch, newest first. Strangers' forks may have branches of the same name.
func (p *part) list(ctx context.Context) ([]pullRequest, error) {
	requests, err := ghJSON[[]pullRequest](ctx, "pr", "list", "--repo", p.hub.base.String(), "--head", string(p.Name),
		"--state", "all", "--limit", "100", "--json", "url,state,body,headRefOid,headRepositoryOwner,isCrossRepository")
	return slices.DeleteFunc(requests, func(r pullRequest) bool {
		if p.hub.fromFork() {
			return !strings.EqualFold(r.Owner.Login, p.hub.head.owner)
		}
		return r.FromFork
	}), err
}

func (h *hub) fromFork() bool { return !strings.EqualFold(h.head.owner, h.base.owner) }

// open makes the pull request of a pushed branch that has none.
func (pub *publication) open(ctx context.Context, p *part) error {
	if p.hub == nil || p.request != nil || p.Push == NotPushed {
		return nil
	}
	if pub.DryRun {
		p.State, p.PullRequest = Opened, ""
		return nil
	}
	title, err := p.title()
	if err != nil {
		return err
	}
	head := string(p.Name)
	if p.hub.fromFork() {
		head = p.hub.head.owner + ":" + head
	}
	args := []string{"pr", "create", "--repo", p.hub.base.String(), "--head", head, "--base", string(p.Base), "--title=" + title, "--body-file", "-"}
	if pub.Draft {
		args = append(args, "--draft")
	}
	body := pub.newBody(p)
	out, err := gh(ctx, body, args...)
	if err != nil {
		return err
	}
	words := strings.Fields(out)
	if len(words) == 0 {
		return fmt.Errorf("gh did not print the address of the pull request; look for it on %s", p.hub.base)
	}
	p.State, p.PullRequest = Opened, words[len(words)-1]
	p.request = &pullRequest{URL: p.PullRequest, Body: body}
	return nil
}

// title is the subject of the branch's first commit, so it follows the team's template and message hooks.
func (p *part) title() (string, error) {
	return p.git.Git().Run("rev-list", "--max-count=1", "--no-commit-header", "--format=%s", string(p.kept.Moves[0].New), "--")
}

// link brings dojo's part of an open pull request's body up to date.
func (pub *publication) link(ctx context.Context, p *part) error {
	current := func(r *pullRequest) bool { return pub.updatedBody(p, r.Body) == r.Body }
	if pub.DryRun || p.State != Open && p.State != Opened || current(p.request) {
		return nil
	}
	// A person may have edited it while the pushes and their hooks ran.
	requests, err := p.list(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(requests, func(r pullRequest) bool { return r.URL == p.PullRequest }); i >= 0 {
		p.request = &requests[i]
	}
	change, err := json.Marshal(map[string]string{"body": pub.updatedBody(p, p.request.Body)})
	if err != nil {
		return err
	}
	// `gh pr edit` also reads reviewers and projects, which fails with the narrow tokens of CI.
	endpoint := "repos/" + p.hub.base.slug() + "/pulls/" + path.Base(p.PullRequest)
	_, err = gh(ctx, string(change), "api", "--hostname", p.hub.base.host, "--method", "PATCH", endpoint, "--input", "-")
	return err
}
