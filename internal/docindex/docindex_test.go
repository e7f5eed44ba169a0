package docindex

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"dojo/internal/config"
)

func page(id string) string {
	return "---\ntitle: A page\nspecdojo:\n  id: " + id + "\n---\n\n# A page\n"
}

func project(t testing.TB, files map[string]string) *config.Project {
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return &config.Project{
		ID: "shop", Root: root, Paths: config.Paths{Base: "docs/en/shop", Catalog: "docs/en/shop/catalog"},
		Repos: []config.Repo{{Name: "api"}, {Name: config.ProjectRepo}},
	}
}

func library(t *testing.T) *config.Project {
	return project(t, map[string]string{
		settingsFile: "locales: [ja, en]\nnested_id_files:\n  - file: docs/terms.yaml\n" +
			"    collect_from: [{field: parts.terms, id_field: key}]\n",
		"docs/ja/概要.md":                page("shop:vision"),
		"docs/en/vision.md":            "\ufeff" + strings.ReplaceAll(page(`"shop:vision" # quoted`), "\n", "\r\n"),
		"docs/terms.yaml":              "id: terms\nparts:\n  - terms:\n      - key: basket\n      - {key: till, path: docs/till.md}\n",
		"docs/api.yml":                 "openapi: 3.1.0\nx-spec-meta: {id: shop:api}\n",
		"docs/controls/generated/a.md": page("view\n  note: " + strings.Repeat("long ", 1000)),

		"docs/plain.md":          "---\nid: not-ours\n---\n",
		"docs/template.md":       page("_PROJECT_:vision"),
		"docs/broken.md":         page("[open"),
		"docs/generated/copy.md": page("terms"),
		"docs/.drafts/copy.md":   page("terms"),
		"docs/en/shop/catalog/dct-sales.yaml": `base_path: /docs/en/shop
groups:
  - base_path: sales
    deliverables:
      - {local_id: prices, path: prices.md}
      - {local_id: vision, path: moved-since.md}
      - {local_id: outside, path: ../../../../../out.md}
    groups:
      - {base_path: /legal, deliverables: [{local_id: refunds, path: refunds.md}]}
`,
		IndexFile: `{"version": 1, "entries": {"shop:vision": "docs/plain.md", "renamed": "docs/api.yml",
			"gone": "docs/gone.md", "kit:rules": "node_modules/kit/rules.md"}}`,
		"node_modules/kit/rules.md": "", "Makefile": "",
	})
}

func TestBuild(t *testing.T) {
	got, err := Build(library(t).Root, DocsFolder)
	if err != nil || len(got.Skipped) != 1 || !strings.HasPrefix(got.Skipped[0].Error(), "docs/broken.md:") {
		t.Errorf("error %v, skipped %v", err, got.Skipped)
	}
	got.Skipped = nil
	want := Index{
		Version: 1,
		Entries: map[string]string{
			"shop:vision": "docs/ja/概要.md", "terms": "docs/terms.yaml", "basket": "docs/terms.yaml:4",
			"till": "docs/till.md", "shop:api": "docs/api.yml", "view": "docs/controls/generated/a.md",
		},
		Localized: map[string]map[string]string{"shop:vision": {"ja": "docs/ja/概要.md", "en": "docs/en/vision.md"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestADuplicateIsNamedAndHidesNothingElse(t *testing.T) {
	p := project(t, map[string]string{
		settingsFile: "locales: [en]\n", "docs/a.md": page("twice"), "docs/en/b.md": page("twice"), "docs/c.md": page("once"),
	})
	if _, err := Build(p.Root, DocsFolder); err == nil || !strings.Contains(err.Error(), `"twice" in docs/a.md, docs/en/b.md`) {
		t.Errorf("got %v", err)
	}
	if got := New(p).Expand("[[twice]] [[once]]"); got != "[[twice]] docs/c.md" {
		t.Errorf("got %s", got)
	}
}

func TestTargets(t *testing.T) {
	r := New(library(t))
	for ref, want := range map[string]string{
		"vision": "project docs/en/vision.md", "shop:vision": "project docs/en/vision.md", "shop:terms": "project docs/terms.yaml",
		"basket": "project docs/terms.yaml", "shop:prices": "project docs/en/shop/sales/prices.md", "refunds": "project legal/refunds.md",
		"kit:rules": "project node_modules/kit/rules.md", "./docs/new.md": "project docs/new.md", "Makefile": "project Makefile",
		"api:src/": "api src", "renamed": "project ", "gone": "project ", "outside": "project ", "other:vision": "project ",
		"../up.md": "error", "/etc/hosts": "error", "apu:src/a.go": "error", "api:../web": "error",
	} {
		target, err := r.Target(ref)
		got := fmt.Sprint(target.Repo, " ", target.Path)
		if err != nil {
			got = "error"
		}
		if got != want {
			t.Errorf("%s: got %q (%v), want %q", ref, got, err, want)
		}
	}
}

func TestExpandLeavesCodeAndUnknownIDs(t *testing.T) {
	kept := " [[unknown]] `[[vision]]` ``a ` [[vision]]`` [[ -f a.txt ]]\n```md\n[[vision]]\n```\n~~~\n[[vision]]\n~~~\n"
	got := New(library(t)).Expand("[[vision]], [[shop:prices|the prices]]" + kept + `| [[basket\|term]] |`)
	if want := "docs/en/vision.md, docs/en/shop/sales/prices.md" + kept + "| docs/terms.yaml:4 |"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExpandReadsAQuotedTask(t *testing.T) {
	const plan = "````markdown\n%s\n```sh\n[[vision]]\n````\n%[1]s\n"
	if got := New(library(t)).Expand(fmt.Sprintf(plan, "[[vision]]")); got != fmt.Sprintf(plan, "docs/en/vision.md") {
		t.Errorf("got %q", got)
	}
}

func BenchmarkBuild1000(b *testing.B) {
	files := map[string]string{}
	for i := range 1000 {
		files[fmt.Sprintf("docs/%d/%d.md", i%40, i)] = page(fmt.Sprint("shop:page-", i)) + strings.Repeat("一行の本文です。 Some prose.\n", 200)
	}
	root := project(b, files).Root
	for b.Loop() {
		if index, err := Build(root, DocsFolder); err != nil || len(index.Entries) != len(files) {
			b.Fatal(len(index.Entries), err)
		}
	}
}
