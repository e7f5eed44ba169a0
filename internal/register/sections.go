package register

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"dojo/internal/config"
	"dojo/internal/frontmatter"
	"dojo/internal/redact"
)

var (
	//go:embed templates/en.txt
	englishHeadings string
	//go:embed templates/ja.txt
	japaneseHeadings string
)

// headings returns one row of the language's table: the sections of a type, "inputs" or "last".
func headings(language config.Language, row string) []string {
	table := japaneseHeadings
	if language == config.English {
		table = englishHeadings
	}
	_, rest, _ := strings.Cut("\n"+table, "\n"+row+": ")
	names, _, _ := strings.Cut(rest, "\n")
	return strings.Split(strings.TrimSpace(names), ", ")
}

// emptySections returns the sections of a new item.
func emptySections(language config.Language, kind string, inputs bool) string {
	names := append(headings(language, kind), headings(language, "last")...)
	if inputs {
		names = slices.Insert(names, 1, headings(language, "inputs")...)
	}
	var text strings.Builder
	for i, name := range names {
		fmt.Fprintf(&text, "\n## %d. %s\n\n-\n", i+1, name)
	}
	return text.String()
}

// section is a second-level heading with all that is under it.
type section struct {
	number, name string
	// start and end span the content, without the empty lines after it.
	start, end int
}

func sections(body []byte) []section {
	var found []section
	for l := range lines(body) {
		switch {
		case l.level == 2:
			s := section{name: string(l.text), start: l.end, end: l.end}
			if number, name, ok := strings.Cut(s.name, "."); ok && strings.Trim(number, "0123456789") == "" {
				s.number, s.name = number, strings.TrimSpace(name)
			}
			found = append(found, s)
		case len(found) > 0 && (len(l.text) > 0 || l.level > 0):
			found[len(found)-1].end = l.end
		}
	}
	return found
}

func (s section) is(name string) bool {
	return slices.Contains([]string{word(s.name), s.number, word(s.number + ". " + s.name)}, word(name))
}

// firstParagraph and firstSection return the span of a body that a description replaces, from the end of the first
// section's heading.
func firstParagraph(body []byte) (start, end int) {
	_, heading, paragraph := outline(body)
	return heading.end, max(heading.end, paragraph.end)
}

func firstSection(body []byte) (start, end int) {
	all := sections(body)
	// A description may have headings of its own, which the item's numbered ones tell apart.
	next := slices.IndexFunc(all, func(s section) bool { return s.number == "2" })
	return all[0].start, all[max(next-1, 0)].end
}

func (e *edit) describe(text string, span func(body []byte) (start, end int)) {
	if text = markdown(text); text == "" || e.err != nil {
		return
	}
	before := e.data
	if _, body, _ := frontmatter.Split(e.data); len(sections(body)) == 0 {
		e.data = appended(e.data, body, "## 1. "+headings(e.p.Language, string(Todo))[0]+"\n\n"+text)
	} else {
		start, end := span(body)
		e.data = splice(e.data, body, start, end, "\n\n"+text)
	}
	// An item's description is its first paragraph, so the history would miss a change that comes after that.
	if it := e.current(); it != nil && e.item != nil && it.Description == e.item.Description && !slices.Equal(before, e.data) {
		e.extra = append(e.extra, Change{"description", it.Description, excerpt(text)})
	}
}

func excerpt(text string) string {
	const longest = 200
	return redact.Cut(oneLine(text), longest)
}

// setSection replaces a section's content, and notes it in the history under field.
func (e *edit) setSection(field, name, text string) {
	text = cmp.Or(markdown(text), none)
	for l := range lines([]byte(text)) {
		if l.level == 1 || l.level == 2 {
			e.refuse("the heading %q would end the section; use ### or deeper", l.text)
		}
	}
	_, body, _ := frontmatter.Split(e.data)
	var names []string
	for _, s := range sections(body) {
		if names = append(names, s.name); !s.is(name) {
			continue
		}
		if old := markdown(string(body[s.start:s.end])); old != text {
			e.data = splice(e.data, body, s.start, s.end, "\n\n"+text)
			e.extra = append(e.extra, Change{field, excerpt(s.name + ": " + old), excerpt(s.name + ": " + text)})
		}
		return
	}
	e.refuse("the item has no section %q; it has: %s", name, strings.Join(names, ", "))
}

func (e *edit) setInputs(inputs []string) {
	if len(inputs) == 0 {
		return
	}
	var entries []string
	for _, input := range inputs {
		if input = oneLine(input); input != "" && input != none {
			entries = append(entries, "- "+input)
		}
	}
	_, body, _ := frontmatter.Split(e.data)
	name, all := headings(e.p.Language, "inputs")[0], sections(body)
	if i := slices.IndexFunc(all, func(s section) bool {
		return s.is(headings(config.English, "inputs")[0]) || s.is(headings(config.Japanese, "inputs")[0])
	}); i >= 0 {
		name = all[i].name
	} else if len(entries) == 0 {
		return
	} else {
		e.data = appended(e.data, body, fmt.Sprintf("## %d. %s", len(all)+1, name))
	}
	e.setSection("input", name, strings.Join(entries, "\n"))
}
