package record

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"dojo/internal/redact"
)

// maxText is SpecDojo's limit on one piece of prose.
const maxText = 4000

// verbatim matches a code span, and what would become a link unless it is put in one.
var verbatim = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("`+[^`]+`+|" + regexp.QuoteMeta(redact.Mask) +
		`|(?i:[a-z][a-z0-9+.-]*://|www\.)[!#-;=?-_a-~]*[\w/=\]]|[\w.+-]+@[\w-]+(?:\.[\w-]+)+`)
})

// inline renders foreign text as one line that has no Markdown effect but code spans.
func inline(s string) string {
	s = redact.Line(s, maxText)
	var out strings.Builder
	done := 0
	for _, at := range verbatim().FindAllStringIndex(s, -1) {
		if at[0] == done && done > 0 {
			out.WriteByte(' ') // touching spans would read as one longer fence
		}
		out.WriteString(escape(s[done:at[0]]) + code(strings.Trim(s[at[0]:at[1]], "`")))
		done = at[1]
	}
	return escapeStart(out.String() + escape(s[done:]))
}

func escape(s string) string {
	var out strings.Builder
	previous := ' '
	for i, r := range s {
		next, _ := utf8.DecodeRuneInString(s[i+utf8.RuneLen(r):])
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '_' && inWord(previous) && inWord(next), r == '&' && next == ' ':
			out.WriteRune(r)
		case strings.ContainsRune("\\`*_[]|~&", r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
		previous = r
	}
	return out.String()
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// escapeStart keeps a line from opening a heading, a quote, a list or a rule.
func escapeStart(s string) string {
	rest := strings.TrimLeft(s, "0123456789")
	numbered := rest != s && (strings.HasPrefix(rest+" ", ". ") || strings.HasPrefix(rest+" ", ") "))
	if numbered || strings.IndexAny(s, "#>+-=:") == 0 {
		return s[:len(s)-len(rest)] + `\` + rest
	}
	return s
}

// code renders a path, a name or a command as a code span.
func code(s string) string {
	s = withoutComments(redact.Line(s, maxText))
	if s == "" {
		return ""
	}
	fence := redact.Fence(s, "`")
	if s[0] == '`' || s[len(s)-1] == '`' {
		s = " " + s + " "
	}
	return fence + s + fence
}

// block renders a program's output as a code block inside a list item, so that none of it starts a line.
func block(s string) string {
	fence := redact.Fence(s, "```")
	var out strings.Builder
	for line := range strings.Lines(fence + "text\n" + withoutComments(strings.TrimSpace(s)) + "\n" + fence) {
		out.WriteString(strings.TrimRight("  "+strings.ReplaceAll(line, "\t", "    "), " \n") + "\n")
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// withoutComments defuses the markers that SpecDojo and markdownlint look for even inside code.
func withoutComments(s string) string { return strings.ReplaceAll(s, "<!--", "<! --") }

// table renders rows of cells under the first. Columns are padded unless a cell's width depends on the font.
func table(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	padded := true
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell), len("---"))
			padded = padded && len(cell) == utf8.RuneCountInString(cell)
		}
	}
	rule := make([]string, len(widths))
	for i := range widths {
		if !padded {
			widths[i] = 0
		}
		rule[i] = strings.Repeat("-", max(widths[i], len("---")))
	}
	var lines []string
	for _, row := range append([][]string{rows[0], rule}, rows[1:]...) {
		line := make([]string, len(row))
		for i, cell := range row {
			line[i] = cell + strings.Repeat(" ", max(widths[i]-len(cell), 0))
		}
		lines = append(lines, "| "+strings.Join(line, " | ")+" |")
	}
	return strings.Join(lines, "\n")
}

// cell is code that cannot end a table's cell.
func cell(s string) string { return strings.ReplaceAll(code(s), "|", `\|`) }
