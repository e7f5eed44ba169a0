package testbed

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

// The names in every bed's project. The folders are relative to the project's repository.
const (
	ProjectID = "shop"
	ItemID    = "PJR-0001"
	AgentName = "scripted"
	Register  = "docs/shop/register"
	Execution = "docs/shop/execution"
)

// The project's settings files, for [Bed.Set].
const (
	Config   = ".specdojo/specdojo.config.json"
	Defaults = ".specdojo/exec-defaults.yaml"
	Members  = ".specdojo/agent-members.yaml"
	Settings = ".specdojo/dojo.yaml"
)

// Item describes an open register item. Only ID is needed.
type Item struct {
	ID, Title, Type, Priority string
	// Fields are further frontmatter lines, such as "targets: [api:src/main.txt]".
	Fields []string
}

// Stem is the item's file name without its extension.
func (i Item) Stem() string { return strings.ToLower(i.ID) + "-wish-list" }

// TaskDir is the bed's folder that holds an item's worktrees.
func TaskDir(item string) string { return "trees/" + ProjectID + "-" + item }

// Repo makes a repository on the branch main. Its one commit has src/main.txt and src/util.txt, which both read
// "base", a .gitignore for *.log, .env and node_modules, and whatever was in the folder before.
func (b *Bed) Repo(name string) {
	b.T.Helper()
	b.offer(name+"/src/main.txt", "base\n")
	b.offer(name+"/src/util.txt", "base\n")
	b.offer(name+"/.gitignore", "*.log\n.env\nnode_modules/\n")
	b.Git(name, "init", "-q", "--template=")
	b.Commit(name, "Start")
}

// Project makes the products and the repository "project" that declares them. The project has docs/guide.md and the
// item [ItemID]; it runs in worktrees, with no check and no repair. Its agent calls edit_all.
func (b *Bed) Project(products ...string) {
	b.T.Helper()
	b.Repos = append(slices.Clone(products), "project")
	b.offer("launch.sh", b.embedded("launch.sh"))
	b.offer("agent.sh", "edit_all\n")
	b.offer("project/.gitignore", "*.log\n.env\nnode_modules/\ngenerated/\n.locks/\n.specdojo/doc-index.json\n")
	b.offer("project/docs/guide.md", "base\n")
	b.offer("project/"+Config, b.render("specdojo.config.json", products))
	b.offer("project/"+Members, b.embedded("agent-members.yaml"))
	b.offer("project/"+Defaults, "run:\n  register_execution: worktree\n")
	b.offer("project/"+Settings, "repair_attempts: 0\n")
	b.WriteItem(Item{ID: ItemID})
	for _, repo := range b.Repos {
		b.Repo(repo)
	}
}

// WriteItem writes an item and its events, and leaves them uncommitted.
func (b *Bed) WriteItem(item Item) {
	b.T.Helper()
	item.Title = cmp.Or(item.Title, "Add a wish list")
	item.Type, item.Priority = cmp.Or(item.Type, "todo"), cmp.Or(item.Priority, "medium")
	b.Write(path.Join("project", Register, item.Stem()+".md"), b.render("item.md", item))
	b.Write(path.Join("project", Register, "events", strings.ToLower(item.ID)+".yaml"), b.render("events.yaml", item))
}

// AddItems writes and commits items. One that exists is replaced.
func (b *Bed) AddItems(items ...Item) {
	b.T.Helper()
	for _, item := range items {
		b.WriteItem(item)
	}
	b.commit("project", "Plan work", Register)
}

// Agent sets the shell script that plays the agent. It runs with set -e in the project's worktree, so a product is
// ../<name>, and has $item, $call (1 at the first launch) and $prompt (the name of a file).
func (b *Bed) Agent(script string) {
	b.T.Helper()
	b.Write("agent.sh", script+"\n")
}

// Hook installs a git hook in a repository.
func (b *Bed) Hook(repo, name, script string) {
	b.T.Helper()
	b.Script(repo+"/.git/hooks/"+name, script)
}

// Check assigns a shell script to a repository as a check. A second call with the same id replaces the script.
func (b *Bed) Check(repo, id, script string) {
	b.T.Helper()
	file := "checks/" + id
	known := b.Exists(file)
	b.Script(file, script)
	if !known {
		b.Set(Settings, "checks."+id, "{argv: ["+strconv.Quote(b.Path(file))+"], repos: ["+repo+"]}")
	}
}

// Set gives a key in one of the settings files a value, written as YAML, and commits the file. The key's parts are
// joined by dots; a number is a place in a list: Set(Config, "projects.shop.repos.0.integration_strategy", "ff").
func (b *Bed) Set(file, key, value string) {
	b.T.Helper()
	var document, parsed any
	b.must(yaml.Unmarshal([]byte(b.Read("project/"+file)), &document))
	b.must(yaml.Unmarshal([]byte(value), &parsed))
	document = with(document, strings.Split(key, "."), parsed)
	text, err := yaml.Marshal(document)
	if file == Config {
		text, err = json.MarshalIndent(document, "", "  ")
	}
	b.must(err)
	b.Write("project/"+file, strings.TrimSpace(string(text))+"\n")
	b.commit("project", "Set "+key, file)
}

func with(node any, key []string, value any) any {
	if len(key) == 0 {
		return value
	}
	if place, err := strconv.Atoi(key[0]); err == nil {
		list, _ := node.([]any)
		if place == len(list) {
			list = append(list, nil)
		}
		list[place] = with(list[place], key[1:], value)
		return list
	}
	table, ok := node.(map[string]any)
	if !ok {
		table = map[string]any{}
	}
	table[key[0]] = with(table[key[0]], key[1:], value)
	return table
}

func (b *Bed) render(name string, data any) string {
	var text strings.Builder
	b.must(template.Must(template.New(name).Parse(b.embedded(name))).Execute(&text, data))
	return text.String()
}
