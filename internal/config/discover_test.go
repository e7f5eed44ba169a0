package config_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"dojo/internal/config"
	"dojo/internal/git"
)

func run(t *testing.T, dir string, args ...string) {
	t.Helper()
	err := git.In(dir).Env("GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1").With("user.name=Test", "user.email=test@example.invalid").Do(args...)
	if err != nil {
		t.Fatal(err)
	}
}

// commitAll makes repositories of the project and of the folders beside it, and returns their parent.
func commitAll(t *testing.T, root string, products ...string) string {
	t.Helper()
	parent := filepath.Dir(root)
	for _, name := range append(products, "project") {
		run(t, parent, "init", "-q", "-b", "main", name)
		run(t, filepath.Join(parent, name), "add", "-A")
		run(t, filepath.Join(parent, name), "commit", "-q", "--allow-empty", "-m", "Start")
	}
	return parent
}

func TestProjectSelection(t *testing.T) {
	const projects = `"projects": {"zoo": {"base_path": "z"}, "art": {"base_path": "a"}, "bar": {"base_path": "b"}, "car": {"base_path": "c"}}`
	root := project(t, files{shared: `{"version": 1, ` + projects + `}`})
	equal(t, load(t, root).ID, "zoo")
	equal(t, load(t, write(t, root, files{shared: `{"version": 1, "current_project": "art", ` + projects + `}`})).ID, "art")
	equal(t, load(t, write(t, root, files{"../.env": "OTHER=1\r\nexport SPECDOJO_PROJECT=\"car\" # mine\r\n"})).ID, "car")
	t.Setenv("SPECDOJO_PROJECT", "bar")
	equal(t, load(t, root).ID, "bar")

	t.Setenv("SPECDOJO_EXECUTION_PATH", filepath.Join(root, "c/execution"))
	_, err := config.Load(config.Options{Dir: root})
	wantError(t, err, "set both")
	t.Setenv("SPECDOJO_SCHEDULE_PATH", "plans")
	p := load(t, root)
	equal(t, []string{p.ID, p.Paths.Schedule, p.Siblings["zoo"].Execution}, []string{"car", "plans", "z/execution"})

	p, err = config.Load(config.Options{Dir: root, Project: "zoo"})
	if err != nil || p.Paths.Schedule != "z/schedule" {
		t.Errorf("--project gave %v, %v", p, err)
	}
	_, err = config.Load(config.Options{Dir: root, Project: "nothing"})
	wantError(t, err, "--project", "zoo, art, bar, car")
	_, err = config.Load(config.Options{Dir: root, ExecDefaults: "absent.yaml"})
	wantError(t, err, "absent.yaml", "does not exist")
}

func TestAProductFindsItsProject(t *testing.T) {
	root := project(t, files{shared: `{"version": 1, "projects": {"blog": {}, "shop": {` + twoProducts + `}}}`})
	api := filepath.Join(commitAll(t, root, "api"), "api")
	if _, err := config.Load(config.Options{Dir: api}); !errors.Is(err, config.ErrNoProject) {
		t.Fatalf("before Remember: %v", err)
	}
	p, _ := config.Load(config.Options{Dir: root, Project: "shop"})
	p.Remember()
	run(t, api, "worktree", "add", "-q", "../api-feature")
	for _, dir := range []string{api, api + "/src", api + "-feature"} {
		p := load(t, dir)
		equal(t, []string{p.ID, p.Root}, []string{"shop", root})
	}

	other := write(t, root+"2", files{shared: `{"version": 1, "projects": {"till": {` + twoProducts + `}}}`})
	load(t, other).Remember()
	_, err := config.Load(config.Options{Dir: api})
	wantError(t, err, "several projects", "shop in "+root, "till in "+other, "--project")
	if p, err := config.Load(config.Options{Dir: api, Project: "till"}); err != nil || p.Root != other {
		t.Errorf("--project gave %v, %v", p, err)
	}

	write(t, other, files{shared: `{"version": 1, "projects": {"till": {}}}`})
	equal(t, load(t, api).ID, "shop")
}

func TestInsideWorktrees(t *testing.T) {
	root := project(t, nil)
	parent := commitAll(t, root, "api", "fork")
	write(t, root, files{local: `{"version": 1, "projects": {"shop": {"repos": [{"name": "web", "path": "../fork"}]}}}`})
	task := filepath.Join(parent, "worktrees/shop-PJR-0001")
	run(t, root, "worktree", "add", "-q", "-b", "exec/shop-PJR-0001", task+"/project")
	run(t, parent+"/api", "worktree", "add", "-q", "--detach", task+"/api")
	write(t, task+"/project", files{own: "repair_attempts: 9"})

	t.Run("a person in a task means the project itself", func(t *testing.T) {
		p := load(t, task+"/project")
		equal(t, []any{p.Root, p.Repos[0].Path, p.RepairAttempts}, []any{root, parent + "/api", 2})
	})
	t.Run("the agent keeps to its own copies", func(t *testing.T) {
		t.Setenv("SPECDOJO_SCHEDULE_PATH", task+"/project/schedule")
		t.Setenv("SPECDOJO_EXECUTION_PATH", task+"/project/execution")
		t.Setenv("SPECDOJO_REPO_PROJECT", task+"/project")
		for _, dir := range []string{task + "/project", task + "/api"} {
			p := load(t, dir)
			equal(t, []string{p.Root, p.Repos[0].Path, p.WorktreeBase}, []string{task + "/project", task + "/api", parent + "/worktrees"})
		}
	})
	t.Run("a person's own worktree has the main one's local file", func(t *testing.T) {
		mine := filepath.Join(parent, "worktrees/shop-redesign")
		run(t, root, "worktree", "add", "-q", mine)
		p := load(t, mine)
		equal(t, []string{p.Root, p.Repos[0].Path, p.Repos[1].Path}, []string{mine, parent + "/worktrees/api", parent + "/fork"})

		p.Remember()
		equal(t, load(t, task+"/project").Root, mine)
	})
}

func TestLayout(t *testing.T) {
	root := project(t, nil)
	parent := commitAll(t, root, "api")
	p := load(t, root)
	equal(t, p.CheckLayout(), nil)
	wantError(t, config.Problems(p.Warnings()), "repos[1].path: web has no clone")

	run(t, parent+"/api", "worktree", "add", "-q", "../web")
	wantError(t, p.CheckLayout(), "api and web are the same repository")

	run(t, parent, "init", "-q", "--bare", "bare")
	write(t, root, files{shared: shop(`"run": {"worktree_base": "trees"},
		"repos": [{"name": "bare", "path": "../bare"}, {"name": "inner", "path": ".specdojo"}]`)})
	wantError(t, load(t, root).CheckLayout(), "2 problems", ":1: projects.shop.run.worktree_base", ":2: projects.shop.repos[1].path")
}
