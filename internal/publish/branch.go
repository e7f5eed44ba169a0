package publish

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/proc"
	"dojo/internal/redact"
)

// part is one repository's share of a publication.
type part struct {
	Branch
	git  *git.Repo
	kept journal.Repo
	// baseRemote has the target. It differs from Remote where the user pushes to a fork.
	baseRemote string
	// ready is set once the branch is known to exist, and to have somewhere to go.
	ready bool
	// host is the GitHub that the repository is on, if any. It is known even when that does not answer.
	host string
	// hub is nil where gh cannot be used, and request while there is no pull request.
	hub     *hub
	request *pullRequest
}

func newPart(repo *git.Repo, kept journal.Repo) *part {
	move, setting := kept.LastMove(), repo.Config.Get
	p := &part{git: repo, kept: kept, baseRemote: defaultRemote(repo.Config), Branch: Branch{
		Repo: kept.Name, Name: move.Branch, Commit: move.New, Base: kept.Target, Push: NotPushed, PullRequest: kept.PullRequest,
	}}
	target := "branch." + string(kept.Target)
	if remote := setting(target + ".remote"); remote != "" && remote != "." {
		p.baseRemote = remote
		p.Base = cmp.Or(git.Branch(strings.TrimPrefix(setting(target+".merge"), "refs/heads/")), p.Base)
	}
	p.Remote = cmp.Or(setting("branch."+string(p.Name)+".pushremote"), setting("remote.pushdefault"), setting(target+".pushremote"), p.baseRemote)
	p.baseRemote = cmp.Or(p.baseRemote, p.Remote)
	return p
}

// defaultRemote is origin, or else the only remote.
func defaultRemote(settings git.Config) string {
	var names []string
	for _, setting := range settings {
		rest, ofRemote := strings.CutPrefix(setting.Key, "remote.")
		if name, isURL := strings.CutSuffix(rest, ".url"); ofRemote && isURL && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) == 1 {
		return names[0]
	}
	if slices.Contains(names, "origin") {
		return "origin"
	}
	return ""
}

// look finds out where the branch and its pull request stand.
func (*publication) look(ctx context.Context, p *part) error {
	if p.Remote == "" {
		return fmt.Errorf("%s has no remote to push to; add one with `git remote add origin <url>`, or choose among several with remote.pushDefault", p.git.Root)
	}
	if p.Name == p.Base {
		return fmt.Errorf("%s is the integration branch on %s, which dojo never pushes to; change branch_template", p.Name, p.baseRemote)
	}
	tip, err := p.git.Resolve(p.Name.Ref())
	if err != nil && !errors.Is(err, git.ErrMissing) {
		return err
	}
	p.Commit = cmp.Or(tip, p.Commit)
	// The branch is worth pushing even if the forge does not answer.
	forgeErr := p.findRequest(ctx)
	switch {
	case p.request == nil && p.reachedBase():
		p.State = Merged
		return nil
	case p.State == Merged:
		return nil
	case p.State == Closed:
		p.Fix = proc.Shell("gh", "pr", "reopen", p.PullRequest)
		return errors.New("its pull request was closed without merging, so nothing was pushed")
	case tip == "":
		p.Fix = proc.Shell("git", "-C", p.git.Root, "branch", string(p.Name), string(p.Commit))
		return fmt.Errorf("the branch %s no longer exists", p.Name)
	}
	p.ready = true
	p.noteExtras()
	return forgeErr
}

func (p *part) checked() git.Commit { return p.kept.LastMove().New }

// baseTip is the remote's target as it was last fetched, or "".
func (p *part) baseTip() git.Commit {
	tip, _ := p.git.Resolve(git.Ref("refs/remotes/" + p.baseRemote + "/" + string(p.Base))) // it may never have been fetched
	return tip
}

// reachedBase keeps a branch that was merged and deleted, on a forge that dojo cannot ask, from being pushed again.
func (p *part) reachedBase() bool {
	base := p.baseTip()
	if base == "" {
		return false
	}
	merged, err := p.git.HasContentOf(base, p.Commit)
	return err == nil && merged
}

// noteExtras says what the branch carries besides the run's own commits.
func (p *part) noteExtras() {
	if p.Commit != p.checked() {
		p.note("the branch has moved since dojo checked it at %s", p.checked().Short())
	}
	if base := p.baseTip(); base != "" {
		if count, err := p.git.Git().Run("rev-list", "--count", string(base+".."+p.kept.Moves[0].Old)); err == nil && count != "0" {
			p.note("the branch starts from a local %s that is ahead of %s/%s by %s, and carries those commits too", p.kept.Target, p.baseRemote, p.Base, count)
		}
	}
}

func (p *part) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// push sends the one branch, and never forces. Settings that would send more are overridden.
func (pub *publication) push(_ context.Context, p *part) error {
	if !p.ready {
		return nil
	}
	refspec := string(p.Name.Ref() + ":" + p.Name.Ref())
	args := []string{"push", "--porcelain", "--no-follow-tags", "--recurse-submodules=check"}
	if pub.DryRun {
		args = append(args, "--dry-run", "--no-verify")
	}
	var out bytes.Buffer
	err := git.In(p.git.Root).With("remote."+p.Remote+".mirror=false").Attended().Stream(&out, append(args, "--", p.Remote, refspec)...)
	// The pre-push hook shares this stream with git.
	var flag, summary, hookOutput string
	for line := range strings.Lines(out.String()) {
		if before, after, ours := strings.Cut(line, "\t"+refspec+"\t"); ours {
			flag, summary = before, strings.TrimSpace(after)
		} else if line != "Done\n" && !strings.HasPrefix(line, "To ") {
			hookOutput += line
		}
	}
	switch {
	case err == nil && flag == "=":
		p.Push = UpToDate
	case err == nil:
		p.Push = Pushed
	case summary == "[rejected] (fetch first)" || summary == "[rejected] (non-fast-forward)":
		p.Error, p.Fix = fmt.Sprintf("%s/%s has commits that your branch lacks, and dojo never overwrites them", p.Remote, p.Name), p.pullCommand()
	default:
		// What stopped the push matters more than what the forge said before it.
		p.Error = redact.End(strings.TrimSpace(err.Error()+"\n"+hookOutput), maxOutput)
	}
	if p.Push == NotPushed && p.request != nil && !p.owns(*p.request) {
		// The name is taken by someone else's branch, and so is its pull request.
		p.request, p.State, p.PullRequest = nil, "", p.kept.PullRequest
	}
	return nil
}

// maxOutput bounds what is shown of a failing program's output.
const maxOutput = 4000

// pullCommand merges the remote's commits into the branch, and leaves the user's checkout on the branch that it is on.
func (p *part) pullCommand() string {
	in := func(dir string, args ...string) string {
		return proc.Shell(append([]string{"git", "-C", dir}, args...)...)
	}
	pull := []string{"pull", "--no-rebase", "--ff", "--no-edit", p.Remote, string(p.Name)}
	if holders, _ := p.git.Holders(p.Name); len(holders) > 0 {
		return in(holders[0].Root, pull...)
	}
	root := p.git.Root
	back := []string{"switch", "-"}
	if current, _ := p.git.CurrentBranch(p.git.Own()); current == "" {
		back = []string{"switch", "--detach", "-"}
	}
	return in(root, "switch", string(p.Name)) + " && " + in(root, pull...) + " && " + in(root, back...)
}
