package frontmatter

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// source is YAML text. The library says where a node starts but not where it ends; these methods work that out.
// They may be wrong for exotic text, so every splice is parsed again before it is believed.
type source string

const blanks = " \t\r\n"

// start returns the offset of a node, its anchor and tag included.
func (s source) start(node *yaml.Node) int {
	at := 0
	for range node.Line - 1 {
		at = s.nextLine(at)
	}
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(string(s[at:]))
		at += size
	}
	return at
}

// content returns the offset of a node after its anchor and tag.
func (s source) content(node *yaml.Node) int {
	at := s.start(node)
	for at < len(s) && (s[at] == '&' || s[at] == '!') {
		at = s.skip(s.until(at, blanks), " \t")
	}
	return at
}

// end returns the offset just after a node.
func (s source) end(node *yaml.Node) int {
	at := s.content(node)
	switch {
	case node.Kind == yaml.AliasNode:
		return min(at+len("*")+len(node.Value), len(s))
	case node.Kind != yaml.ScalarNode:
		if len(node.Content) > 0 {
			at = s.end(node.Content[len(node.Content)-1])
		}
		if node.Style&yaml.FlowStyle != 0 {
			return s.closingBracket(at)
		}
		return at
	case node.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		return s.closingQuote(s.until(at, `"'`))
	case node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = s.until(at, "\r\n")
	}
	// Without escapes, the text differs from the value only in its white space.
	for _, c := range []byte(node.Value) {
		if strings.IndexByte(blanks, c) < 0 {
			at = min(s.skip(at, blanks)+1, len(s))
		}
	}
	return at
}

func (s source) closingBracket(at int) int {
	for at = s.until(at, "#]}"); at < len(s) && s[at] == '#'; {
		at = s.until(s.nextLine(at), "#]}")
	}
	return min(at+1, len(s))
}

func (s source) closingQuote(open int) int {
	for at := open + 1; at < len(s); at++ {
		switch {
		case s[open] == '"' && s[at] == '\\', s[open] == '\'' && strings.HasPrefix(string(s[at:]), "''"):
			at++
		case s[at] == s[open]:
			return at + 1
		}
	}
	return len(s)
}

func (s source) skip(at int, set string) int {
	return len(s) - len(strings.TrimLeft(string(s[at:]), set))
}

func (s source) until(at int, set string) int {
	if i := strings.IndexAny(string(s[at:]), set); i >= 0 {
		return at + i
	}
	return len(s)
}

func (s source) lineStart(at int) int { return strings.LastIndexByte(string(s[:at]), '\n') + 1 }

func (s source) nextLine(at int) int { return min(s.until(at, "\n")+1, len(s)) }

// replace puts text in place of a span, with the line ends that the source uses.
func (s source) replace(from, to int, text string) source {
	return s[:from] + source(LineEndsLike(string(s), text)) + s[max(from, to):]
}

// LineEndsLike gives text, whose lines end in LF, the line ends of file.
func LineEndsLike(file, text string) string {
	if 2*strings.Count(file, "\r\n") >= max(strings.Count(file, "\n"), 1) {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}
