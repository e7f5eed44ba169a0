package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// JSON parses strict JSON into the same kind of tree as YAML, with key order and positions.
// A YAML parser will not do: it refuses some JSON, and accepts files that other readers of JSON refuse.
func JSON(name string, data []byte) (*yaml.Node, error) {
	if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			before, rest := data[:max(syntax.Offset-1, 0)], data[max(syntax.Offset-1, 0):]
			name += ":" + strconv.Itoa(1+bytes.Count(before, []byte("\n")))
			if bytes.IndexAny(rest, "/#") == 0 || bytes.IndexAny(rest, "]}") == 0 && bytes.HasSuffix(bytes.TrimSpace(before), []byte(",")) {
				err = fmt.Errorf("%w; JSON allows no comment, and no comma before a closing bracket", err)
			}
		}
		return nil, fmt.Errorf("%s: not valid JSON: %w", name, err)
	}
	parser := &jsonParser{name: name, data: data, decoder: json.NewDecoder(bytes.NewReader(data)), line: 1, column: 1}
	parser.decoder.UseNumber()
	top, err := parser.value(0)
	if err != nil {
		return nil, err
	}
	return top, (&inspection{name: name}).visit(top, 0, nil)
}

type jsonParser struct {
	name                 string
	data                 []byte
	decoder              *json.Decoder
	offset, line, column int
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	p.advance()
	if depth > MaxDepth {
		return nil, tooDeep(p.name, p.line)
	}
	token, err := p.decoder.Token()
	if err != nil {
		return nil, fmt.Errorf("%s:%d: %w", p.name, p.line, err)
	}
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Column: p.column}
	switch token := token.(type) {
	case nil:
		node.Value = "null"
	case string:
		node.Value, node.Tag, node.Style = token, "!!str", yaml.DoubleQuotedStyle
	case json.Delim:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		for p.decoder.More() {
			child, err := p.value(depth + 1)
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = p.decoder.Token()
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

// advance moves the position to the start of the next token.
func (p *jsonParser) advance() {
	next := len(p.data) - len(bytes.TrimLeft(p.data[p.decoder.InputOffset():], " \t\r\n,:"))
	passed := p.data[p.offset:next]
	if end := bytes.LastIndexByte(passed, '\n'); end >= 0 {
		p.line += bytes.Count(passed, []byte("\n"))
		p.column, passed = 1, passed[end+1:]
	}
	p.offset, p.column = next, p.column+utf8.RuneCount(passed)
}
