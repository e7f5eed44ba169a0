package scaffold

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dojo/internal/frontmatter"
	"dojo/internal/textfile"
)

// merge adds to a YAML or JSON file the keys that only the addition has, and the addition's mappings to its lists.
// What the file already says wins, and its bytes stay as they are: comments, order, quoting and line ends.
func merge(name string, text, addition []byte) ([]byte, error) {
	parse := textfile.YAML
	if path.Ext(name) == ".json" {
		parse = textfile.JSON
	}
	old, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	added, err := parse(name, addition)
	if err != nil {
		return nil, err
	}
	s := &splicer{text: string(text), lines: slices.Collect(strings.Lines(string(text)))}
	if textfile.IsNull(old) {
		s.afterLine(len(s.lines), string(addition))
	} else {
		s.merge(old, added)
	}
	// Inner edits were made first, and stay first where several are at the end of the same line.
	slices.SortStableFunc(s.edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var result bytes.Buffer
	done := 0
	for _, e := range s.edits {
		result.WriteString(s.text[done:e.from])
		if e.ownLines && result.Len() > 0 && !bytes.HasSuffix(result.Bytes(), []byte("\n")) {
			e.text = "\n" + e.text
		}
		result.WriteString(frontmatter.LineEndsLike(s.text, e.text))
		done = e.to
	}
	result.WriteString(s.text[done:])
	if merged, err := parse(name, result.Bytes()); err != nil || s.shared || !covers(merged, old) {
		return nil, fmt.Errorf("%s is written in a way that cannot be added to safely, such as with anchors; "+
			"spell those parts out and try again. This is what it needs:\n%s", name, addition)
	}
	return result.Bytes(), nil
}

func (s *splicer) merge(old, added *yaml.Node) {
	missing := &yaml.Node{Kind: added.Kind}
	switch {
	case old.Kind != added.Kind || added.Kind == yaml.ScalarNode:
	case added.Kind == yaml.SequenceNode:
		missing.Content = slices.DeleteFunc(slices.Clone(added.Content), func(n *yaml.Node) bool { return n.Kind != yaml.MappingNode })
	default:
		for _, entry := range textfile.Entries(added) {
			if at := keyIndex(old, entry.Key.Value); at >= 0 {
				s.mergeValue(old.Content[at], old.Content[at+1], entry.Value)
			} else {
				missing.Content = append(missing.Content, entry.Key, entry.Value)
				s.shared = s.shared || textfile.Lookup(old, entry.Key.Value) != nil
			}
		}
	}
	if len(missing.Content) > 0 {
		s.shared = s.shared || old.Anchor != ""
		s.appendTo(old, missing)
	}
}

func (s *splicer) mergeValue(key, old, added *yaml.Node) {
	switch {
	case old.Kind == yaml.AliasNode:
		s.shared = s.shared || added.Kind != yaml.ScalarNode
	case textfile.IsNull(old):
		s.fill(key, old, added)
	default:
		s.merge(old, added)
	}
}

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// covers reports whether a tree says everything that another does.
func covers(whole, part *yaml.Node) bool {
	whole, part = textfile.Resolve(whole), textfile.Resolve(part)
	if textfile.IsNull(part) {
		return true
	}
	if whole.Kind != part.Kind || whole.Value != part.Value || len(whole.Content) < len(part.Content) {
		return false
	}
	// Additions come last, so the rest lines up.
	return slices.EqualFunc(whole.Content[:len(part.Content)], part.Content, covers)
}
