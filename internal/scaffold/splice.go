package scaffold

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"

	"dojo/internal/textfile"
)

// splicer collects insertions into a file's text, each written in the style of the place where it goes.
type splicer struct {
	text  string
	lines []string
	edits []edit
	// shared is set when a place that needs an addition is also used elsewhere, through an anchor.
	shared bool
}

type edit struct {
	from, to int
	text     string
	ownLines bool
}

// appendTo adds the entries or items of more to a collection.
func (s *splicer) appendTo(collection, more *yaml.Node) {
	if collection.Style&yaml.FlowStyle != 0 {
		s.appendToFlow(collection, more)
		return
	}
	// A mapping's indentation is that of its keys; a list's is that of its dashes.
	last := collection.Content[len(collection.Content)-1]
	depth := len(s.indentOf(collection.Line))
	if collection.Kind == yaml.MappingNode {
		last = collection.Content[len(collection.Content)-2]
		depth = last.Column - 1
	}
	end := last.Line
	for number := end + 1; number <= len(s.lines); number++ {
		content, indent := strings.TrimSpace(s.lines[number-1]), len(s.indentOf(number))
		switch {
		case content == "" || content[0] == '#' && indent <= depth:
		case indent > depth || indent == depth && (content == "-" || strings.HasPrefix(content, "- ") || content[0] == ']' || content[0] == '}'):
			end = number
		default:
			number = len(s.lines)
		}
	}
	s.afterLine(end, block(more, strings.Repeat(" ", depth)))
}

func (s *splicer) appendToFlow(collection, more *yaml.Node) {
	open := s.offset(collection)
	end := lastInFlow(s.text, open)
	indent, step, lead := s.indentOf(collection.Line), "  ", ""
	if len(collection.Content) > 0 {
		step = cmp.Or(strings.TrimPrefix(s.indentOf(collection.Content[0].Line), indent), step)
		if s.text[end-1] != ',' {
			lead = ","
		}
	}
	var text bytes.Buffer
	_ = json.Indent(&text, []byte(flow(more)), indent, step) // flow writes valid JSON
	inner := text.String()[1 : text.Len()-1]
	// A closing bracket that has a line of its own keeps it.
	if rest, _, _ := strings.Cut(s.text[end:], "\n"); strings.TrimSpace(rest) == "" || strings.TrimSpace(rest)[0] == '#' {
		inner = strings.TrimRight(inner, " \t\n")
	}
	s.edits = append(s.edits, edit{from: end, to: end, text: lead + inner})
}

// fill gives a value to a key that has none.
func (s *splicer) fill(key, null, value *yaml.Node) {
	if null.Value == "" {
		s.afterLine(key.Line, block(value, strings.Repeat(" ", key.Column+1)))
		return
	}
	at := s.offset(null)
	s.edits = append(s.edits, edit{from: at, to: at + len(null.Value), text: flow(value)})
}

func (s *splicer) afterLine(number int, text string) {
	at := len(strings.Join(s.lines[:number], ""))
	s.edits = append(s.edits, edit{at, at, text, true})
}

func (s *splicer) indentOf(line int) string {
	text := s.lines[line-1]
	return text[:len(text)-len(strings.TrimLeft(text, " \t"))]
}

// offset converts a node's position, whose column counts characters.
func (s *splicer) offset(node *yaml.Node) int {
	return len(strings.Join(s.lines[:node.Line-1], "")) + len(string([]rune(s.lines[node.Line-1])[:node.Column-1]))
}

// lastInFlow returns the end of the last token inside the brackets that open at an offset.
func lastInFlow(text string, open int) int {
	end := open
	for i, depth := open, 0; i < len(text); i++ {
		switch c := text[i]; {
		case strings.IndexByte(" \t\r\n", c) >= 0:
			continue
		case c == '#' && i > end:
			i += strings.IndexByte(text[i:]+"\n", '\n')
			continue
		case (c == '"' || c == '\'') && end > 0 && strings.IndexByte("[{,:'", text[end-1]) >= 0:
			for i++; i < len(text)-1 && text[i] != c; i++ {
				if c == '"' && text[i] == '\\' {
					i++
				}
			}
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			if depth--; depth == 0 {
				return end
			}
		}
		end = min(i+1, len(text))
	}
	return end
}

// block writes a node as indented YAML.
func block(node *yaml.Node, indent string) string {
	var text, indented strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(node) // it came from the parser
	for line := range strings.Lines(text.String()) {
		if line != "\n" {
			indented.WriteString(indent)
		}
		indented.WriteString(line)
	}
	return indented.String()
}

// flow writes a node as JSON, which is YAML too, with its keys in order.
func flow(node *yaml.Node) string {
	var parts []string
	switch {
	case node.Kind == yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case node.Kind == yaml.MappingNode:
		for i := 0; i < len(node.Content); i += 2 {
			parts = append(parts, jsonText(node.Content[i].Value)+": "+flow(node.Content[i+1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case node.ShortTag() == "!!str":
		return jsonText(node.Value)
	}
	return node.Value
}

func jsonText(text string) string { return string(textfile.CompactJSON(text)) }
