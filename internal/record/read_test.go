package record

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"dojo/internal/config"
	"dojo/internal/git"
	"dojo/internal/journal"
	"dojo/internal/task"
)

func TestNamesInBothLayouts(t *testing.T) {
	p := shop(t)
	item, phase := task.Task{Origin: task.Register, ID: "PJR-AB12"}, task.Task{Origin: task.Schedule, ID: "T-A-cart-010"}
	if id := NewID(item, noon); !regexp.MustCompile(`^pjr-ab12-20260304T120000Z-[0-9a-f]{8}$`).MatchString(id) || id == NewID(item, noon) {
		t.Errorf("id %q", id)
	}
	want := journal.Records{
		RunID: "20260304T120000000Z-0a1b2c3d", Dir: "docs/execution/exec/evidence/T-A-cart-010/20260304T120000000Z-0a1b2c3d",
		Plan: "docs/execution/exec/plans/T-A-cart-010-plan.md", Result: "docs/execution/exec/results/T-A-cart-010-result.md",
	}
	if diff := cmp.Diff(want, Locate(p, phase, "T-A-cart-010-20260304T120000Z-0a1b2c3d", noon)); diff != "" {
		t.Error(diff)
	}
	put(t, p.Root, "docs/execution/runs/.gitkeep", "")
	dir := "docs/execution/runs/register/PJR-AB12/stem"
	if diff := cmp.Diff(journal.Records{RunID: "stem", Dir: dir, Plan: dir + "/plan.md", Result: dir + "/result.md"}, Locate(p, item, "stem", noon)); diff != "" {
		t.Error(diff)
	}
}

func TestPlanNamesTheWorktrees(t *testing.T) {
	p := shop(t)
	run := landedRun(p)
	in := PlanInput{Worktrees: []task.Worktree{{Repo: "web", Dir: "/trees/a b/web"}, {Repo: "project", Dir: "/trees/a b/project"}}, Checks: []task.Check{unit}}
	contains(t, Plan(p, run, in), "# Edit Plan: PJR-AB12 Add a cart\n", "````markdown\n"+run.Task.Brief+"\n````\n", "`<repo>:<path>`",
		"`/trees/a b/web`, also in `SPECDOJO_REPO_WEB`", "`web:test-unit`: `go test ./...`", "bring the body of `docs/register/pjr-ab12-cart.md`")
	run.Task.Mode = task.Investigate
	contains(t, Plan(p, run, in), "do not implement it", "Write your findings")
}

func TestFindUnfinishedTakesTheNewestOfEitherLayout(t *testing.T) {
	p := shop(t)
	if found, err := FindUnfinished(p, p.Root, "PJR-AB12"); found != nil || err != nil {
		t.Fatalf("got %v, %v from an empty worktree", found, err)
	}
	older := landedRun(p)
	put(t, p.Root, "docs/execution/runs/.gitkeep", "")
	newer := landedRun(p)
	newer.Repos[1].Status, newer.Failure = journal.Failed, task.Fail(task.Conflict, "pay-api", "conflict")
	for i, run := range []*journal.Run{older, newer} {
		if _, err := Write(p, run, Input{Root: p.Root, Ending: task.Waiting, Now: noon.Add(time.Duration(i) * time.Hour)}); err != nil {
			t.Fatal(err)
		}
	}
	work := newer.Work()
	work.Usage, work.Log = task.Usage{}, ""
	want := &Foreign{
		ID: newer.ID, Records: newer.Records, StartedAt: noon, UpdatedAt: noon.Add(time.Hour), Worked: true, Executor: "bot", Work: work,
		Branches: map[config.RepoName]git.Branch{"web": "main"},
		Repos:    []ForeignRepo{{"web", journal.Merged, commit, noon}, {Name: "pay-api", Status: journal.Failed}, {Name: "project", Status: journal.Pending}},
	}
	got, err := FindUnfinished(p, p.Root, "PJR-AB12")
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
}

func TestFindUnfinishedInAnEarlyState(t *testing.T) {
	const dir = "docs/execution/exec/evidence/PJR-AB12/r1/"
	p := shop(t)
	find := func(resultRef string) (*Foreign, error) {
		put(t, p.Root, dir+StateFile, `{"schema_version": 1, "task_id": "PJR-AB12", "run_id": "r1", "updated_at": "2026-03-04T12:00:00.000Z",
			"stages": {"executor": {"status": "running", "actor": "bot", "completed_at": null}, "reporter": {"status": "pending", "actor": null}},
			"artifacts": {"result_ref": "`+resultRef+`"}}`)
		return FindUnfinished(p, p.Root, "PJR-AB12")
	}
	for evidence, worked := range map[string]bool{
		`cut off {`:                          false,
		`{"stage": {"status": "succeeded"}}`: true,
		`{"stage": {"status": "succeeded"}, "completion_status": "incomplete"}`: false,
	} {
		put(t, p.Root, dir+EvidenceFile, evidence)
		if got, err := find("docs/execution/exec/results/s-result.md"); err != nil || got.Worked != worked || got.Repos != nil || got.ID != "s" {
			t.Errorf("with the evidence %s: %+v, %v", evidence, got, err)
		}
	}
	for _, ref := range []string{"../out.md", "/tmp/out.md", "docs/execution/../../AGENTS.md", "AGENTS.md", `", broken`} {
		if _, err := find(ref); !errors.As(err, new(*task.InputError)) {
			t.Errorf("the reference %q gave %v", ref, err)
		}
	}
}

func TestReadPlanOfPlainMarkdown(t *testing.T) {
	p := shop(t)
	got, err := ReadPlan(p, put(t, p.Root, "tidy-up.md", "\ufeff# Tidy up\r\n\r\nRemove dead code.\r\n"))
	want := task.Task{
		Origin: task.Plan, Project: "shop", ID: "PLAN-tidy-up", Topic: "plan-tidy-up", Title: "Tidy up", Mode: task.Edit, Brief: "# Tidy up\n\nRemove dead code.",
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if a, b := planID("計画"), planID("整理"); a == b || !regexp.MustCompile(`^PLAN-\w+$`).MatchString(a) {
		t.Errorf("ids %q and %q", a, b)
	}
}

func TestReadPlanThatDojoWrote(t *testing.T) {
	p := shop(t)
	run := landedRun(p)
	got, err := ReadPlan(p, put(t, p.Root, "plan.md", string(PlanFile(p, run, nil))))
	if err != nil || got.ID != "PJR-AB12" || got.Title != "Add a cart" || !cmp.Equal(got.Targets, run.Task.Targets) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestReadPlanInlinesItsConventions(t *testing.T) {
	p := shop(t)
	hash := digest([]byte("Be brief.\n"))
	for _, marker := range []string{"`共通規約 sha256:HASH` `any/path.txt`", "[共通規約 sha256:HASH](../HASH.txt)"} {
		plan := put(t, p.Root, "plan.md", "Do it.\n\n"+strings.ReplaceAll(marker, "HASH", hash)+"\n")
		put(t, p.Root, "docs/execution/conventions/"+hash+".txt", "Be brief.\n")
		if got, err := ReadPlan(p, plan); err != nil || got.Brief != "Do it.\n\nBe brief." {
			t.Errorf("got %q, %v", got.Brief, err)
		}
		put(t, p.Root, "docs/execution/conventions/"+hash+".txt", "Be long.\n")
		if _, err := ReadPlan(p, plan); err == nil {
			t.Error("changed conventions were accepted")
		}
	}
}

func TestReadPlanNamesWhatIsWrong(t *testing.T) {
	p := shop(t)
	for front, want := range map[string]string{
		"task_id: ../x": "cannot name a folder", "mode: write": "use edit or review", "project_id: other": "--project other",
		"targets: [web:../x]": "../x", "type: project": "--register", "targets: {a: b}": "line 3",
	} {
		_, err := ReadPlan(p, put(t, p.Root, "plan.md", "---\nspecdojo:\n  "+front+"\n---\nDo it.\n"))
		if !errors.As(err, new(*task.InputError)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", front, err, want)
		}
	}
}
