package git

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestChangesAgreeWithGit(t *testing.T) {
	f := newFixture(t)
	f.Shell(`cd r; git switch -q next; put "名前/a b" x; chmod +x src/main.txt; ln -sf main.txt src/util.txt; git add -A; git commit -qm More`)
	deltas, err := f.repo.Changes(f.update.Old, f.commit("next"))
	f.ok(err)
	var got []string
	for _, d := range deltas {
		got = append(got, d.Status()+"\t"+d.Path)
	}
	want := strings.Split(f.Git("r", "-c", "core.quotePath=false", "diff", "--name-status", "--no-renames", "main", "next"), "\n")
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestReplayDoesNotBringBackADroppedCommit(t *testing.T) {
	f := newFixture(t)
	f.Shell("cd r; git switch -q next; meanwhile r src/main.txt changed")
	merge, err := f.repo.Replay(f.repo.Root, f.update.New, f.commit("next"), f.update.Old)
	f.ok(err)
	if got := f.Git("r", "diff", "--name-only", "main", string(merge.Tree)); got != "src/main.txt" || len(merge.Conflicts) > 0 {
		t.Errorf("changed %q, with conflicts %v", got, merge.Conflicts)
	}
}

func TestReplayNamesConflictsWithAndWithoutMarkers(t *testing.T) {
	f := newFixture(t)
	f.Shell("meanwhile r edited mine; meanwhile r deleted mine")
	merge, err := f.repo.Replay(f.repo.Root, f.update.Old, f.update.New, f.commit("main"))
	f.ok(err)
	if c := merge.Conflicts; len(c) != 2 || c[0].Path != "deleted" || len(c[0].Stages) != 2 || c[1].Path != "edited" || len(c[1].Stages) != 3 {
		t.Errorf("got %+v", c)
	}
}

func TestASquashedBranchHasReachedItsTarget(t *testing.T) {
	f := newFixture(t)
	for _, squashed := range []bool{false, true} {
		if squashed {
			f.Shell("cd r; git merge -q --squash next; git commit -qm Squash; meanwhile r edited later")
		}
		if has, err := f.repo.HasContentOf(f.commit("main"), f.update.New); has != squashed || err != nil {
			t.Errorf("squashed is %v, but got %v, %v", squashed, has, err)
		}
	}
}

func TestRefsAreReadAfresh(t *testing.T) {
	f := newFixture(t)
	if _, err := f.repo.Resolve("refs/heads/later"); !errors.Is(err, ErrMissing) {
		t.Fatalf("got %v", err)
	}
	f.Shell("cd r; git branch later next; git gc -q")
	if tip, err := f.repo.Resolve("refs/heads/later"); tip != f.update.New || err != nil {
		t.Errorf("got %s, %v", tip, err)
	}
}

func TestBranchNamesAreJudgedAsGitDoes(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"a", "a/b", "名前", "a@b", "a/-b", "", "/a", "a/", "a//b", ".a", "a/.b", "a.", "a..b", "a.lock/b", "a b", "a@{b", "a:b", `a\b`, "-a", "HEAD"} {
		if want := In("").Do("check-ref-format", "--branch", name) == nil; Branch(name).Valid() != want {
			t.Errorf("%q: git says %v", name, want)
		}
	}
}
