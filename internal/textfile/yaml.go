package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits on a tree, so that a small file cannot take all the memory or time.
const (
	MaxDepth = 100
	// MaxAliased is how many values all the aliases of a file may stand for together.
	MaxAliased = 250_000
)

// YAML parses one document and returns its top value, which is a null for an empty file. Aliases and merge keys
// stay as written, so that positions are true; Resolve and Entries see through them. The name is for messages.
func YAML(name string, data []byte) (*yaml.Node, error) {
	documents, err := parse(data)
	switch {
	case err != nil:
		return nil, syntaxError(name, data, err)
	case len(documents) == 0:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1, Column: 1}, nil
	case len(documents) > 1:
		return nil, fmt.Errorf("%s:%d: a second YAML document starts here; keep one", name, documents[1].Line)
	}
	top := documents[0].Content[0]
	return top, (&inspection{name: name}).visit(top, 0, nil)
}

// parse returns the first two documents that are not empty.
func parse(data []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); len(documents) < 2; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		if !IsNull(document.Content[0]) {
			documents = append(documents, document)
		}
	}
	return documents, nil
}

// inspection walks a tree as its readers will, through the aliases, and stops at the first limit or repeated key.
type inspection struct {
	name    string
	aliased int
}

func (in *inspection) visit(node *yaml.Node, depth int, alias *yaml.Node) error {
	if alias != nil {
		if in.aliased++; in.aliased > MaxAliased || depth > MaxDepth {
			return fmt.Errorf("%s:%d: the alias *%s expands past the limit of %d values or %d levels",
				in.name, alias.Line, alias.Value, MaxAliased, MaxDepth)
		}
	} else if err := in.check(node, depth); err != nil {
		return err
	}
	if node.Kind == yaml.AliasNode {
		if alias == nil {
			alias = node
		}
		return in.visit(node.Alias, depth, alias)
	}
	for _, child := range node.Content {
		if err := in.visit(child, depth+1, alias); err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) check(node *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return tooDeep(in.name, node.Line)
	}
	if node.Kind != yaml.MappingNode {
		return nil
	}
	lines := make(map[string]int, len(node.Content)/2)
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if first, seen := lines[key.Value]; seen && key.Kind == yaml.ScalarNode {
			return fmt.Errorf("%s:%d: the key %q is already on line %d; keep one", in.name, key.Line, key.Value, first)
		}
		// Such a key parses, but in the wrong place, and its section would go unnoticed.
		if key.Style == 0 && strings.TrimLeft(key.Value, oddSpaces) != key.Value {
			return fmt.Errorf("%s:%d: indented with a full-width or no-break space; use plain spaces", in.name, key.Line)
		}
		lines[key.Value] = key.Line
	}
	return nil
}

func tooDeep(name string, line int) error {
	return fmt.Errorf("%s:%d: nested deeper than the limit of %d levels", name, line, MaxDepth)
}

// Resolve returns the value that an alias stands for, and any other node itself.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// IsNull reports whether a value is empty, `~` or `null`.
func IsNull(node *yaml.Node) bool { return Resolve(node).ShortTag() == "!!null" }

// Entry is one key of a mapping with its value.
type Entry struct{ Key, Value *yaml.Node }

// Entries lists a mapping's own entries in order, then those that a merge key (<<) adds. Aliases are resolved.
// Anything but a mapping has no entries.
func Entries(mapping *yaml.Node) []Entry {
	if mapping = Resolve(mapping); mapping.Kind != yaml.MappingNode {
		return nil
	}
	var entries []Entry
	var merged []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := Resolve(mapping.Content[i]), Resolve(mapping.Content[i+1])
		switch {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.Tag == "!!merge" && value.Kind == yaml.MappingNode:
			merged = []*yaml.Node{value}
		default:
			entries = append(entries, Entry{key, value})
		}
	}
	if merged == nil {
		return entries
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		seen[entry.Key.Value] = true
	}
	for _, source := range merged {
		for _, entry := range Entries(source) {
			if !seen[entry.Key.Value] {
				seen[entry.Key.Value] = true
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// Lookup follows keys down through mappings. It returns nil where one is missing.
func Lookup(node *yaml.Node, keys ...string) *yaml.Node {
	if len(keys) == 0 {
		return node
	}
	for _, entry := range Entries(node) {
		if entry.Key.Value == keys[0] {
			return Lookup(entry.Value, keys[1:]...)
		}
	}
	return nil
}
