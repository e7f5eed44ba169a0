package config_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"dojo/internal/config"
)

func withAPI() *config.Project {
	return &config.Project{Repos: []config.Repo{{Name: "api"}, {Name: config.ProjectRepo}}}
}

func TestSplitRef(t *testing.T) {
	for value, want := range map[string]string{
		"api:src/a.go": "src/a.go", "api:./src//b/../a.go": "src/a.go", "api: docs/": "docs", "ａｐｉ：道場.md": "道場.md", "api:a:b": "a:b",
	} {
		repo, got, qualified, err := withAPI().SplitRef(value)
		equal(t, []any{repo, got, qualified, err}, []any{config.RepoName("api"), want, true, nil})
	}
	for _, value := range []string{"docs/a.md", "shop:overview", "project:a.md", "web:../x", ""} {
		repo, got, qualified, err := withAPI().SplitRef(value)
		equal(t, []any{repo, got, qualified, err}, []any{config.ProjectRepo, value, false, nil})
	}
	for value, want := range map[string]string{
		"api:": "empty", "api:a/..": "empty", "api:/etc": "absolute", "api:C:/x": "absolute", "api:a/../../b": "leaves",
		"api:.git/hooks": ".git", "api:sub/.GIT": ".git", `api:..\x`: "backslash", "api:a\nb": "control",
	} {
		_, _, _, err := withAPI().SplitRef(value)
		wantError(t, err, want)
	}
}

func FuzzSplitRefStaysInside(f *testing.F) {
	for _, seed := range []string{"api:a/b", "api:../a", "api:a/.git/..", "x:y", "api：/"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		_, got, qualified, err := withAPI().SplitRef(value)
		if !qualified || err != nil {
			return
		}
		again, _ := config.CleanPath(got)
		if path.Join("/top", got) != "/top/"+got || again != got || slices.Contains(strings.Split(got, "/"), ".git") {
			t.Errorf("%q gave %q", value, got)
		}
	})
}
