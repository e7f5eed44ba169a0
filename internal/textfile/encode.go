package textfile

import (
	"bytes"
	"encoding/json"
)

// IndentedJSON writes a value as SpecDojo writes its files: indented, with a final line end, and with < > & as they are.
func IndentedJSON[T any](value T) ([]byte, error) { return encodeJSON(value, "  ") }

// CompactJSON is IndentedJSON on one line, for values that always have a JSON form.
func CompactJSON[T any](value T) json.RawMessage {
	text, _ := encodeJSON(value, "")
	return bytes.TrimSpace(text)
}

func encodeJSON[T any](value T, indent string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(value)
	return text.Bytes(), err
}
