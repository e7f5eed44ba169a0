package guard

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// protectedKind is a set of paths that decide what gets run or trusted. Folders and files match at any depth, and
// in any case, since some file systems do.
type protectedKind struct {
	what           string
	folders, files []string
}

func protectedKinds() []protectedKind {
	return []protectedKind{
		{"defines dependencies and scripts", []string{"node_modules"}, []string{"package.json"}},
		{
			"instructs or configures agents",
			[]string{".agents/rules", ".agents/skills", ".claude", ".codex", ".gemini", ".opencode", ".github/agents"},
			[]string{"agents.md", "claude.md", "gemini.md", "opencode.json", "opencode.jsonc", ".mcp.json", ".worktreeinclude"},
		},
		{
			"configures CI",
			[]string{".github/workflows", ".gitlab/ci", ".circleci", ".azure-pipelines", ".jenkins"},
			[]string{".gitlab-ci.y*ml", "azure-pipelines.y*ml", "jenkinsfile"},
		},
		{
			"is a git hook or configures one",
			[]string{".husky", ".githooks", ".git-hooks", ".lefthook"},
			[]string{
				"lefthook.*", ".lefthook.*", "lefthook-local.*", ".lefthook-local.*", "commitlint.config.*", ".commitlintrc",
				".commitlintrc.*", ".pre-commit-config.y*ml", ".huskyrc*", ".lintstagedrc*", "lint-staged.config.*", ".simple-git-hooks.*",
			},
		},
		{"says where submodules come from", nil, []string{".gitmodules"}},
	}
}

// protection says why a path is protected, or returns "". name is relative to the declared path, full to the top.
func (r Rules) protection(name, full string) string {
	lower := "/" + strings.ToLower(full)
	file := path.Base(lower)
	for _, kind := range protectedKinds() {
		if slices.ContainsFunc(kind.folders, func(folder string) bool { return strings.Contains(lower+"/", "/"+folder+"/") }) ||
			slices.ContainsFunc(kind.files, func(pattern string) bool { ok, _ := path.Match(pattern, file); return ok }) {
			return kind.what
		}
	}
	if hooks, err := filepath.Rel(r.Git.Root, r.Git.Hooks); err == nil && strings.HasPrefix(full, hooks+"/") {
		return "is in the hooks folder"
	}
	for _, check := range r.Checks {
		if check.Repo == r.Repo.Name && slices.Contains(check.DefinedIn, name) {
			return "defines the check " + check.ID
		}
	}
	return ""
}
