package land

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/testbed"
)

func TestMain(m *testing.M) {
	_, _ = os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull), os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Exit(m.Run())
}

// newMoves makes the repositories api and web, each with a move of main that edits one file and adds two.
func newMoves(t *testing.T) (*testbed.Bed, []Move) {
	t.Parallel()
	bed := testbed.Empty(t)
	var moves []Move
	for _, name := range []string{"api", "web"} {
		bed.Repo(name)
		bed.Repos = append(bed.Repos, name)
		ids := strings.Fields(bed.Shell("cd " + name + `; git switch -qc next; put src/main.txt new; put new/added new; put kept.log new
			git add -fA; git commit -qm Next; git switch -q main; git rev-parse main next`))
		repo, err := git.Open(bed.Path(name))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(repo.Close)
		moves = append(moves, Move{Repo: config.RepoName(name), Git: repo, Branch: "main", Old: git.Commit(ids[0]), New: git.Commit(ids[1])})
	}
	return bed, moves
}

func silent(string) {}

func unnoted(Move) error { return nil }

func wantAt(t *testing.T, bed *testbed.Bed, m Move, want git.Commit) {
	t.Helper()
	if got := bed.Git(string(m.Repo), "rev-parse", "main"); got != string(want) {
		t.Errorf("%s is at %s, want %s", m.Repo, got, want)
	}
}

func TestPreflightBlocksOnlyOnWhatOverlaps(t *testing.T) {
	for script, want := range map[string]string{
		"put src/util.txt mine; put new/other mine; put a.log mine": "",
		"put src/main.txt mine":                       "src/main.txt",
		"put src/main.txt mine; git add -u":           "src/main.txt",
		"put new/added mine":                          "new/added",
		"put kept.log mine":                           "kept.log",
		"put new mine":                                "overlap: new ",
		"put new/added/deep.log mine":                 "new/added/deep.log",
		"git merge -q --no-ff --no-commit next":       "a merge of main",
		"git bisect start; git switch -q --detach":    "a bisect of main",
		"git switch -qc other; put src/main.txt mine": "",
	} {
		t.Run(script, func(t *testing.T) {
			bed, moves := newMoves(t)
			bed.Shell("cd web; " + script)
			err := Preflight(t.Context(), moves, silent)
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}

func TestNothingMovesUnlessAllCan(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		moved  bool
	}{
		"a commit came in":           {"meanwhile web src/util.txt mine", true},
		"an ignored file came in":    {"put web/kept.log mine", true},
		"an edit came in":            {"put web/src/main.txt mine", false},
		"an edit is hidden from git": {"git -C web update-index --assume-unchanged src/main.txt; put web/src/main.txt longer", false},
		"a file is to be skipped":    {"git -C web update-index --skip-worktree src/main.txt; put web/src/main.txt longer", false},
		"a hook refuses the update":  {`put web/.git/hooks/reference-transaction "exit 1"; chmod +x web/.git/hooks/*`, false},
	} {
		t.Run(name, func(t *testing.T) {
			bed, moves := newMoves(t)
			bed.Shell(c.script)
			before := bed.Git("web", "status", "--porcelain", "--ignored")
			if err := Commit(moves, "test", unnoted); err == nil || errors.Is(err, ErrMoved) != c.moved {
				t.Errorf("got %v", err)
			}
			wantAt(t, bed, moves[0], moves[0].Old)
			if after := bed.Git("api", "status", "--porcelain", "--ignored") + bed.Git("web", "status", "--porcelain", "--ignored"); after != before {
				t.Errorf("the checkouts show %q, want %q", after, before)
			}
		})
	}
}

func TestABranchThatWasOnlyCheckedMustNotHaveMoved(t *testing.T) {
	bed, moves := newMoves(t)
	moves[1].New = moves[1].Old
	bed.Shell("meanwhile web src/util.txt mine")
	if err := Commit(moves, "test", unnoted); !errors.Is(err, ErrMoved) {
		t.Errorf("got %v", err)
	}
	wantAt(t, bed, moves[0], moves[0].Old)
}

func TestAFailureToNoteOneLandingDoesNotStopTheRest(t *testing.T) {
	bed, moves := newMoves(t)
	full := errors.New("disk full")
	if err := Commit(moves, "test", func(Move) error { return full }); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	wantAt(t, bed, moves[1], moves[1].New)
	bed.WantTidy()
}

func TestACheckoutThatSwitchesToTheBranchMeanwhileFollows(t *testing.T) {
	bed, moves := newMoves(t)
	bed.Git("web", "switch", "-qc", "other")
	err := Commit(moves, "test", func(m Move) error {
		if m.Repo == "api" {
			bed.Git("web", "switch", "-q", "main")
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	wantAt(t, bed, moves[1], moves[1].New)
	bed.WantTidy()
}

func TestACheckoutThatLeavesTheBranchWhileItIsBeingLockedIsNoFailure(t *testing.T) {
	bed, moves := newMoves(t)
	// The hook plays a switch that got in just before git locked HEAD, which makes git refuse.
	bed.Shell(`cd web; put .git/hooks/reference-transaction "echo 'ref: refs/heads/next' >.git/HEAD; exit 1"; chmod +x .git/hooks/*`)
	if err := Commit(moves, "test", unnoted); !errors.Is(err, ErrMoved) {
		t.Errorf("got %v", err)
	}
}

func TestPostMergeSeesWhatCameIn(t *testing.T) {
	bed, moves := newMoves(t)
	bed.Shell(`cd api; put .git/hooks/post-merge "git diff --name-only ORIG_HEAD HEAD >../came-in"; chmod +x .git/hooks/*`)
	if err := errors.Join(Commit(moves, "test", unnoted), PostMerge(t.Context(), moves[0], "")); err != nil {
		t.Fatal(err)
	}
	if got := bed.Read("came-in"); got != "kept.log\nnew/added\nsrc/main.txt\n" {
		t.Errorf("the hook saw %q", got)
	}
}

func TestLocksTakenInEitherOrderTakeTurns(t *testing.T) {
	_, moves := newMoves(t)
	repos := []*git.Repo{moves[0].Git, moves[1].Git}
	held, err := Lock(t.Context(), repos[:1], silent)
	if err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Lock(cancelled, repos, silent); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	held.Release()

	reversed := slices.Clone(repos)
	slices.Reverse(reversed)
	var both sync.WaitGroup
	for _, order := range [][]*git.Repo{repos, reversed} {
		both.Go(func() {
			for range 100 {
				locks, err := Lock(t.Context(), order, silent)
				if locks.Release(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	both.Wait()
}

func TestACheckoutThatSwitchesInLateStopsTheLanding(t *testing.T) {
	bed, moves := newMoves(t)
	// The filter runs while api's checkout is being updated, with every ref locked.
	bed.Write("switch", `env -u GIT_INDEX_FILE git -C "$(dirname "$0")/web" switch -q main; cat`)
	bed.Shell(`git -C web switch -qc side; put api/.git/info/attributes "added filter=switch"; git -C api config filter.switch.smudge "sh $PWD/switch"`)
	if err := Commit(moves, "test", unnoted); !errors.Is(err, ErrMoved) {
		t.Fatalf("got %v", err)
	}
	for _, m := range moves {
		wantAt(t, bed, m, m.Old)
	}
	if branch := bed.Git("web", "branch", "--show-current"); branch != "main" {
		t.Errorf("web is on %s", branch)
	}
	bed.WantTidy()
}
