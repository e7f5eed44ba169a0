package testbed

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Run is an entry of `exec status --json`.
type Run struct {
	Item, Status, Stage, Cause, Reason string
	Repos                              []struct{ Name, Status, Commit string }
}

// Status returns the item's latest run as dojo reports it.
func (b *Bed) Status(item string) Run {
	b.T.Helper()
	var status struct{ Runs []Run }
	b.JSON(&status, "exec", "status")
	at := slices.IndexFunc(status.Runs, func(run Run) bool { return run.Item == item })
	if at < 0 {
		b.T.Fatalf("exec status has no run of %s: %+v", item, status.Runs)
	}
	return status.Runs[at]
}

// Show returns a file as it is committed on main, without the last line end.
func (b *Bed) Show(repo, path string) string {
	b.T.Helper()
	return b.Git(repo, "cat-file", "blob", "main:"+path)
}

// Files lists what is committed on main.
func (b *Bed) Files(repo string) []string {
	b.T.Helper()
	return strings.FieldsFunc(b.Git(repo, "ls-tree", "-rz", "--name-only", "main"), func(r rune) bool { return r == 0 })
}

// Record returns the newest committed record whose name has the suffix, such as "result.md" or "evidence.json".
func (b *Bed) Record(suffix string) string {
	b.T.Helper()
	for _, file := range slices.Backward(b.Files("project")) {
		if strings.HasPrefix(file, Execution) && strings.HasSuffix(file, suffix) {
			return b.Show("project", file)
		}
	}
	b.T.Fatalf("no committed record ends in %s", suffix)
	return ""
}

// ItemField returns a frontmatter value of an item as it is committed on main, such as item_status or block_reason.
func (b *Bed) ItemField(item, key string) string {
	b.T.Helper()
	var front struct{ Specdojo map[string]yaml.Node }
	// The frontmatter is the file's first YAML document, and the only one that Unmarshal reads.
	b.must(yaml.Unmarshal([]byte(b.Show("project", Register+"/"+Item{ID: item}.Stem()+".md")), &front))
	return front.Specdojo[key].Value
}

// Landings returns the commits on main's first-parent line that landed the item, newest first.
func (b *Bed) Landings(repo, item string) []string {
	b.T.Helper()
	args := []string{"rev-list", "--first-parent", "--grep=^Refs: " + ProjectID + ":" + item + "$", "main"}
	if repo == "project" {
		args = append(args, "--merges") // a commit that records a failure is not a merge
	}
	return strings.Fields(b.Git(repo, args...))
}

// Landed returns each repository once for every landing of the item in it, in landing order.
func (b *Bed) Landed(item string) []string {
	b.T.Helper()
	var repos []string
	for _, repo := range b.Repos {
		for range b.Landings(repo, item) {
			repos = append(repos, repo)
		}
	}
	return repos
}

// AgentCalls counts the launches of the agent. The prompt of the first is in the file prompt-1, and so on.
func (b *Bed) AgentCalls() int {
	calls := 0
	for b.Exists(fmt.Sprint("prompt-", calls+1)) {
		calls++
	}
	return calls
}

// Locks lists git's lock files in all repositories.
func (b *Bed) Locks() []string {
	b.T.Helper()
	var locks []string
	for _, repo := range b.Repos {
		own := b.Path(repo + "/.git/dojo")
		b.must(filepath.WalkDir(filepath.Dir(own), func(path string, _ fs.DirEntry, _ error) error {
			if path == own {
				return fs.SkipDir
			}
			if strings.HasSuffix(path, ".lock") {
				locks = append(locks, path)
			}
			return nil
		}))
	}
	return locks
}

// WantLanded fails unless the item landed once in each of the repositories, all by default, and nowhere else, is in
// review, and left no folder, exec branch or lock.
func (b *Bed) WantLanded(item string, repos ...string) {
	b.T.Helper()
	if len(repos) == 0 {
		repos = b.Repos
	}
	b.want(item, "review", repos)
	if b.Exists(TaskDir(item)) {
		b.T.Fatalf("%s is still there", TaskDir(item))
	}
	for _, repo := range repos {
		if left := b.Git(repo, "branch", "--list", "exec/*"+item); left != "" {
			b.T.Fatalf("%s still has the branch %s", repo, left)
		}
	}
}

// WantWaiting fails unless the item waits with a reason, has landed only in the repositories named, and left no lock.
func (b *Bed) WantWaiting(item string, landedIn ...string) {
	b.T.Helper()
	b.want(item, "waiting", landedIn)
	if b.ItemField(item, "block_reason") == "" {
		b.T.Fatalf("%s has no block_reason", item)
	}
}

// WantTidy fails if a checkout has uncommitted files, or a lock or a process is left.
func (b *Bed) WantTidy() {
	b.T.Helper()
	for _, repo := range b.Repos {
		if dirty := b.Git(repo, "--no-optional-locks", "status", "--porcelain", "-uall"); dirty != "" {
			b.T.Fatalf("%s has uncommitted files:\n%s", repo, dirty)
		}
	}
	if locks, pids := b.Locks(), b.Processes(); len(locks)+len(pids) > 0 {
		b.T.Fatalf("left behind: locks %v, processes %v", locks, pids)
	}
}

func (b *Bed) want(item, status string, landedIn []string) {
	b.T.Helper()
	if got := b.Landed(item); !slices.Equal(got, landedIn) {
		b.T.Fatalf("%s landed in %v, want %v", item, got, landedIn)
	}
	if got := b.ItemField(item, "item_status"); got != status {
		b.T.Fatalf("%s is %s, want %s", item, got, status)
	}
	if locks := b.Locks(); len(locks) > 0 {
		b.T.Fatalf("locks left behind: %v", locks)
	}
}
