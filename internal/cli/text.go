package cli

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// visible spells out the characters that would move the cursor or reorder text.
func visible(text string) string {
	hidden := func(r rune) bool { return r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if !strings.ContainsFunc(text, hidden) {
		return text
	}
	var spelled strings.Builder
	for _, r := range text {
		if hidden(r) {
			spelled.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			spelled.WriteRune(r)
		}
	}
	return spelled.String()
}

// lineWriter passes each line through a function. A line without end is cut into pieces, to bound the memory.
type lineWriter struct {
	to      io.Writer
	each    func(string) string
	pending []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	const longest = 1 << 20
	var out strings.Builder
	w.pending = append(w.pending, p...)
	for {
		line, rest, whole := bytes.Cut(w.pending, []byte("\n"))
		if !whole && len(line) < longest {
			break
		}
		out.WriteString(w.each(string(line)) + "\n")
		w.pending = rest
	}
	_, err := io.WriteString(w.to, out.String())
	return len(p), err
}

// Close writes a last line that has no end.
func (w *lineWriter) Close() (err error) {
	if len(w.pending) > 0 {
		_, err = w.Write([]byte("\n"))
	}
	return err
}
