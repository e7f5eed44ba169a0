package frontmatter

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"dojo/internal/textfile"
)

func parseList(name string, file []byte) (*yaml.Node, error) {
	root, err := textfile.YAML(name, file)
	if err == nil && root.Kind != yaml.SequenceNode && !textfile.IsNull(root) {
		err = fmt.Errorf("%s:%d: expected a list, each entry starting with `- `", name, root.Line)
	}
	return root, err
}

// Entries reads a YAML file that is a list of mappings, as an item's history is. An empty file has none.
func Entries(name string, file []byte) ([]Fields, error) {
	root, err := parseList(name, file)
	if err != nil {
		return nil, err
	}
	entries := make([]Fields, len(root.Content))
	for i, node := range root.Content {
		entries[i] = fieldsOf(node)
	}
	return entries, nil
}

// Append adds to a YAML file that is a list. The addition is a list too, in block style and not indented. The file's
// own bytes stay as they are, unless it is in flow style, which becomes block style.
func Append(name string, file []byte, addition string) ([]byte, error) {
	text := bytes.TrimPrefix(file, []byte(byteOrderMark))
	root, err := parseList(name, text)
	if err != nil {
		return nil, err
	}
	s, indent, at := source(text), "", len(text)
	switch {
	case textfile.IsNull(root):
	case len(root.Content) == 0:
		s, at = "", 0
	case root.Style&yaml.FlowStyle != 0:
		s = s.rewritten(root)
		at = len(s)
	default:
		// Going by the last entry keeps the addition ahead of a marker that ends the document.
		at = s.nextLine(s.end(root))
		indent = strings.Repeat(" ", root.Column-1)
	}
	var added strings.Builder
	if at > 0 && s[at-1] != '\n' {
		added.WriteString("\n")
	}
	for line := range strings.Lines(addition) {
		added.WriteString(indent + line)
	}
	s = s.replace(at, at, added.String())

	more, err := parseList(name, []byte(addition))
	if err != nil {
		return nil, err
	}
	after, err := parseList(name, []byte(s))
	if err != nil || !slices.EqualFunc(after.Content, slices.Concat(root.Content, more.Content), same) {
		return nil, fmt.Errorf("%s: cannot add to this list; write it as plain `- key: value` entries", name)
	}
	return slices.Concat(file[:len(file)-len(text)], []byte(s)), nil
}
