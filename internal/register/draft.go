package register

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"dojo/internal/frontmatter"
	"dojo/internal/textfile"
)

// Draft is a new item, or changes to one, as a person types them. An empty field is left as it is, and "-" clears one.
type Draft struct {
	Title string
	// Body is Markdown for the whole of the first section, and Description for its first paragraph alone.
	Body, Description                 string
	Type, Priority, Difficulty, Owner string
	// Due is a date, "-" for no deadline, or "_TODO_" for undecided. Registered and Completed are times.
	Due, Registered, Completed      string
	Conclusion, BlockReason         string
	Approach, Autopilot             string
	CommitType, CommitScope         string
	Targets, DerivedFrom, DependsOn []string
	// Inputs become the entries of the section of that name.
	Inputs []string
	// Section names a section by its heading or number, and SectionText is its new content.
	Section, SectionText string
	// Topic is the end of the file's name. A new item's comes from its title by default.
	Topic string

	// ID, Status, Track and Issue are for new items only. Issue is the address of a forge's issue.
	ID, Status, Track, Issue string

	// By and Reason go into the history.
	By, Reason string
	DryRun     bool
}

// maxTitle is far more than a commit's subject shows; a longer title is a body in the wrong place.
const maxTitle = 1000

// apply makes the draft's changes that are the same for new items and old ones.
func (e *edit) apply(id string, d Draft) {
	size := 0
	for _, text := range append([]string{d.Title, d.Body, d.Description, d.SectionText}, d.Inputs...) {
		if size += len(text); !utf8.ValidString(text) {
			e.refuse("the text is not UTF-8; convert it first")
		}
	}
	// Half the limit on reading leaves room for CRLF line ends, and for what an agent adds.
	if size > 0 && len(e.data)+size > textfile.MaxSize/2 {
		e.refuse("the item would be larger than %d MiB; put the text in a file of the project, and name that", textfile.MaxSize/2>>20)
		return
	}
	if title := strings.TrimSpace(oneLine(d.Title)); utf8.RuneCountInString(title) > maxTitle {
		e.refuse("the title is longer than %d characters; move the details to the description", maxTitle)
	} else if title != "" {
		e.data = withTitle(e.data, id, title)
	}
	e.setChoice("difficulty", d.Difficulty, difficulties)
	e.setChoice("commit_type", d.CommitType, commitTypes)
	e.setChoice("approach", d.Approach, approaches)
	e.setChoice("autopilot", d.Autopilot, "approved")
	if priority := e.choose("priority", d.Priority, priorities); priority != "" {
		e.set("priority", frontmatter.Text(priority))
	}
	e.setText("owner", d.Owner)
	e.setText("conclusion", d.Conclusion)
	e.setText("block_reason", d.BlockReason)
	e.setText("commit_scope", d.CommitScope)
	e.setTime("registered_at", d.Registered)
	e.setTime("completed_at", d.Completed)
	e.setDue(d.Due)
	e.setList("targets", d.Targets, func(text string) (string, error) {
		_, err := target(e.p, text)
		return text, err
	})
	others := newGraph(e.p)
	e.setList("derived_from", splitList(d.DerivedFrom), others.existing)
	e.setList("depends_on", splitList(d.DependsOn), others.existing)
	if it := e.current(); it != nil && len(d.DependsOn) > 0 {
		e.err = others.acyclic(it)
	}
	e.setInputs(d.Inputs)
	if d.Section != "" {
		e.setSection("section", d.Section, d.SectionText)
	}
	e.describe(d.Body, firstSection)
	e.describe(d.Description, firstParagraph)
	e.check()
}

func (e *edit) choose(key, text, choices string) string {
	chosen, err := choose(text, choices)
	if err != nil {
		e.refuse("the %s %v", strings.ReplaceAll(key, "_", " "), err)
	}
	return chosen
}

func (e *edit) setText(key, text string) {
	switch text = oneLine(text); text {
	case "":
	case none, undecided:
		e.set(key, frontmatter.Value{})
	default:
		e.set(key, frontmatter.Text(text))
	}
}

func (e *edit) setChoice(key, text, choices string) {
	if text != none {
		text = e.choose(key, text, choices)
	}
	e.setText(key, text)
}

// setTime takes a time with its zone, or a day, which starts in the register's zone.
func (e *edit) setTime(key, text string) {
	if text == "" || text == none {
		return
	}
	if text == undecided && key != "completed_at" {
		e.set(key, frontmatter.Value{})
		return
	}
	at, err := time.Parse(time.RFC3339, strings.ToUpper(word(text)))
	if err != nil {
		at, err = time.ParseInLocation(time.DateOnly, word(text), cmp.Or(e.p.Timezone, time.UTC))
	}
	if err != nil {
		e.refuse("%q is not a time; write 2026-10-01T09:00:00+09:00, or just the day", text)
	}
	e.set(key, frontmatter.Text(timestamp(at)))
}

func (e *edit) setDue(text string) {
	switch _, err := time.Parse(time.DateOnly, word(text)); {
	case text == none:
		e.set("due_on", frontmatter.Value{Kind: frontmatter.Null})
	case text == "" || text == undecided:
		e.setText("due_on", text)
	case err != nil:
		e.refuse("the due date %q is not a day; write 2026-10-01, - for no deadline, or _TODO_ for undecided", text)
	default:
		e.setText("due_on", word(text))
	}
}

// setList replaces a list with the entries that clean accepts, each once.
func (e *edit) setList(key string, texts []string, clean func(string) (string, error)) {
	var list []string
	for _, text := range texts {
		if text = strings.TrimSpace(text); text == none {
			if len(texts) > 1 {
				e.refuse("%s: - clears the list, so it cannot come with other values", key)
			}
			continue
		}
		if entry, err := clean(text); text == "" {
			e.refuse("%s: a value is empty; use - to clear the list", key)
		} else if err != nil {
			e.refuse("%s: %w", key, err)
		} else if !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	if len(texts) > 0 {
		e.set(key, frontmatter.Texts(list))
	}
}
