package crash

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"dojo/e2e/crash/intercept"
	"dojo/internal/cli"
	"dojo/internal/testbed"
)

func TestMain(m *testing.M) { intercept.Main(m, cli.Main) }

// A point is a fault at the nth step of a kind. Repositories are worked on at once, so only the steps of one kind come
// in the same order each time.
type point struct {
	fault fault
	kind  string
	nth   int
}

func (p point) String() string { return fmt.Sprintf("%s/%s,%d", p.fault.name, p.kind, p.nth) }

// lasting matches a path up to where it may differ from one bed to the next.
var lasting = regexp.MustCompile(`^(trees/shop-[^/]*/\w+|trees/[.a-z]+|\w+/\.git/(objects|worktrees|dojo-index|dojo/[a-z]+|refs/\w+/[a-z]+|[^/]+)|\w+/(docs/shop/\w+|docs|src)|[a-z]+)`)

func kindOf(step intercept.Step) string {
	return strings.NewReplacer("/", ":", " ", "-").Replace(fmt.Sprintf("%s,%s,%s", step.Program, step.Op, lasting.FindString(step.Path)))
}

func TestTheSameCommandFinishesWhatAFaultCutShort(t *testing.T) {
	size, err := strconv.Atoi(cmp.Or(os.Getenv("CRASH_POINTS"), "7"))
	if err != nil {
		size = math.MaxInt32
	}
	seed, _ := strconv.ParseUint(os.Getenv("CRASH_SEED"), 10, 64)
	var tally tally
	t.Cleanup(tally.print)
	all := stories()
	for i, st := range all {
		t.Run(st.name, func(t *testing.T) {
			t.Parallel()
			model := newShop(t, st.products, st.arrange)
			points := sample(st.steps(t, model), rand.New(rand.NewPCG(seed, uint64(i))))
			t.Logf("%d points", len(points))
			for _, p := range points[:min(len(points), (size+i)/len(all))] {
				t.Run(p.String(), func(t *testing.T) {
					t.Parallel()
					st.try(t, model, p, &tally)
				})
			}
		})
	}
}

func (st story) begin(t *testing.T, model *shop, f fault) *shop {
	root, err := os.MkdirTemp("", "dojo-bed-") // t.TempDir would have the test's long name in it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	if f.name == diskFull().name {
		if err := syscall.Mount("tmpfs", root, "tmpfs", 0, fmt.Sprint("size=", diskSize)); err != nil {
			t.Fatalf("mount a small disk: %v", err)
		}
		t.Cleanup(func() { _ = syscall.Unmount(root, syscall.MNT_DETACH) })
	}
	s := model.copyTo(t, root)
	if st.prelude != nil {
		st.prelude(s)
	}
	return s
}

// steps plays the story with no fault.
func (st story) steps(t *testing.T, model *shop) []intercept.Step {
	s := st.begin(t, model, fault{})
	played := s.strike(fault{name: "no fault"}, func(intercept.Step) bool { return false }, st.command...)
	played.Exits(st.exit)
	st.finish(s)
	return played.before
}

// sample orders all points so that in any first part of them, each fault has its share.
func sample(steps []intercept.Step, random *rand.Rand) []point {
	var hands [][]point
	for _, f := range faults() {
		points := pointsOf(f, steps, random)
		hands = append(hands, make([][]point, f.share)...)
		for i, p := range points {
			hand := &hands[len(hands)-1-i%f.share]
			*hand = append(*hand, p)
		}
	}
	return inTurn(hands, random)
}

// pointsOf orders a fault's points so that any first part of them has as many kinds of step as it can.
func pointsOf(f fault, steps []intercept.Step, random *rand.Rand) []point {
	kinds := map[string][]point{}
	for _, step := range steps {
		if kind := kindOf(step); f.suits == nil || f.suits(step) {
			kinds[kind] = append(kinds[kind], point{f, kind, len(kinds[kind]) + 1})
		}
	}
	var hands [][]point
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		hands = append(hands, shuffled(kinds[kind], random))
	}
	return inTurn(hands, random)
}

// inTurn takes one point from each hand, round after round.
func inTurn(hands [][]point, random *rand.Rand) (order []point) {
	for round := 0; len(hands) > 0; round++ {
		hands = slices.DeleteFunc(hands, func(hand []point) bool { return len(hand) == round })
		for _, hand := range shuffled(hands, random) {
			order = append(order, hand[round])
		}
	}
	return order
}

func shuffled[T any](list []T, random *rand.Rand) []T {
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func (st story) try(t *testing.T, model *shop, p point, tally *tally) {
	s, seen := st.begin(t, model, p.fault), 0
	outcome := s.strike(p.fault, func(step intercept.Step) bool {
		if kindOf(step) == p.kind {
			seen++
		}
		return seen == p.nth
	}, st.command...)
	if outcome.hit {
		tally.add(p.fault.name)
	}
	if strings.Contains(outcome.Stderr, "goroutine ") {
		t.Fatal("dojo panicked")
	}
	s.wantUsersFiles()
	// A dojo that cannot open the repositories ends with 2, before it can clear up after an earlier one.
	if outcome.Code != testbed.Killed && outcome.Code != 2 {
		s.wantNoLockInTheUsersWay()
	}
	st.finish(s)
	for _, item := range st.items {
		if s.Exists("again-"+item) && (st.undoes() || slices.Contains(st.command, "--resume") || turnWasSaved(outcome.before, item)) {
			t.Fatalf("the agent of %s ran again after it had finished", item)
		}
	}
}

// wantNoLockInTheUsersWay is for a dojo that ended by itself.
func (s *shop) wantNoLockInTheUsersWay() {
	s.T.Helper()
	if locks := slices.DeleteFunc(s.Locks(), func(lock string) bool { return strings.Contains(lock, "/worktrees/") }); len(locks) > 0 {
		s.T.Fatalf("dojo ended and left %v", locks)
	}
}

// turnWasSaved reports whether dojo had its one chance to write down that the agent has finished. The folder's sync
// comes after the state's.
func turnWasSaved(steps []intercept.Step, item string) bool {
	end := slices.IndexFunc(steps, func(step intercept.Step) bool { return step.Path == "finished-"+item })
	return end >= 0 && slices.ContainsFunc(steps[end:], func(step intercept.Step) bool {
		return step.Op == intercept.Sync && strings.HasSuffix(step.Path, "/"+item)
	})
}

// tally counts the points whose fault did come, by fault.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *tally) add(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[name]++
}

func (c *tally) print() {
	fmt.Println("tried, by fault:", c.counts)
}
