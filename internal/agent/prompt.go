package agent

import (
	"embed"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"dojo/internal/config"
	"dojo/internal/proc"
	"dojo/internal/redact"
	"dojo/internal/task"
)

// inlined bounds each file that is copied into a prompt. The agent is told where to find a longer one.
const inlined = 24 << 10

//go:embed prompts
var prompts embed.FS

// briefing is what the executor's prompt is made from.
type briefing struct {
	Request
	// Continues says that the conversation already has the plan, and needs only the news.
	Continues bool
	Guides    []attachment
	// Stopped is why the previous launch ended early, and Repair what has to be mended.
	Stopped, Repair *task.Failure
	Output, Change  attachment
	Later           bool
}

// attachment is a file that a prompt points to. Text is empty where it is too long to copy.
type attachment struct {
	Repo       config.RepoName
	Path, Text string
}

func (t *turn) prompt(sameConversation bool) (string, error) {
	b := briefing{Request: t.Request, Stopped: t.stopped}
	b.Expected = accountable(t.Expected)
	if f := t.Feedback; f != nil && b.Stopped == nil && interrupts(f.Cause) {
		b.Stopped = f
	} else if f != nil && !interrupts(f.Cause) {
		b.Repair = f
	}
	// A launch that stopped early may not have got as far as saving the plan.
	b.Continues = sameConversation && b.Stopped == nil
	b.Later = b.Stopped != nil || b.Repair != nil || len(t.Notes) > 0 || len(t.Expected) > 0 || t.Session.Agent != ""
	if !b.Continues {
		b.Guides = guides(t.products())
	}
	if b.Repair != nil && b.Repair.Output != "" {
		path, err := t.save("failure.log", b.Repair.Output)
		if err != nil {
			return "", err
		}
		b.Output = attachment{Path: path, Text: redact.Printable(ending(b.Repair.Output, inlined))}
	}
	if b.Later && t.Diff != nil {
		// Without the file, the agent still has the change itself in the worktrees.
		if path, err := t.Diff(); err == nil {
			b.Change, _ = attach(filepath.Split(path))
		}
	}
	return render("executor.md", b)
}

// interrupts tells what cut a turn short from what was wrong with its result.
func interrupts(cause task.Cause) bool {
	return slices.Contains([]task.Cause{task.RateLimit, task.Quota, task.Login, task.Network, task.AgentCrashed,
		task.AgentTimeout, task.AgentFailed, task.Interrupted, task.CostLimit}, cause)
}

// guides collects the products' instructions for agents. The programs load only those of their working folder.
func guides(products []task.Worktree) []attachment {
	var found []attachment
	for _, product := range products {
		previous := attachment{Text: "\x00"}
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			if guide, ok := attach(product.Dir, name); ok && guide.Text != previous.Text {
				guide.Repo, previous = product.Repo, guide
				found = append(found, guide)
			}
		}
	}
	return found
}

// attach reads a file that an agent could have replaced, so it follows no link out of the folder and opens no pipe.
// An empty file is as good as none.
func attach(dir, name string) (attachment, bool) {
	path := filepath.Join(dir, name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return attachment{}, false
	}
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return attachment{}, false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, inlined+1))
	if err != nil || len(text) > inlined {
		text = nil
	}
	return attachment{Path: path, Text: redact.Printable(string(text))}, true
}

// save writes a file in the scratch folder, where an agent may have left a link of the same name.
func (r Request) save(name, text string) (string, error) {
	root, err := os.OpenRoot(r.Scratch)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := root.RemoveAll(name); err != nil {
		return "", err
	}
	return filepath.Join(r.Scratch, name), root.WriteFile(name, []byte(text), 0o600)
}

func render[Data any](name string, data Data) (string, error) {
	page, err := template.New(name).Funcs(template.FuncMap{
		"fence": fence, "shell": proc.Shell, "trim": strings.TrimSpace,
		"json": func(value any) (string, error) {
			text, err := json.MarshalIndent(value, "", " ")
			return string(text), err
		},
	}).ParseFS(prompts, "prompts/"+name)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = page.Execute(&text, data)
	return text.String(), err
}

// fence quotes text in a code block that the text cannot close.
func fence(text string) string {
	mark := redact.Fence(text, "```")
	return mark + "\n" + strings.TrimRight(text, "\n") + "\n" + mark
}
