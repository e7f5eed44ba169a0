package textfile

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"
)

const oddSpaces = "\u3000\u00a0"

// searchLimit is the size up to which it is worth parsing a file a dozen more times to find the line of a mistake.
const searchLimit = 256 << 10

// syntaxError names the line of a mistake. The parser gives none for some, and for others the line before the
// enclosing block, so the true one is found as the first with which the file already fails in the same way.
func syntaxError(name string, data []byte, err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if len(data) > searchLimit {
		return fmt.Errorf("%s: not valid YAML: %s", name, cause)
	}
	if strings.HasPrefix(cause, "line ") {
		_, cause, _ = strings.Cut(cause, ": ")
	}
	lines := slices.Collect(bytes.Lines(data))
	at := sort.Search(len(lines)-1, func(i int) bool {
		_, sooner := parse(bytes.Join(lines[:i+1], nil))
		return sooner != nil && sooner.Error() == err.Error()
	})
	return fmt.Errorf("%s:%d: not valid YAML: %s%s", name, at+1, cause, hint(string(lines[at]), bytes.Join(lines[:at+1], nil)))
}

// hint names the usual cause that the parser's words hide. The text runs up to the end of the line.
func hint(line string, text []byte) string {
	switch line = strings.TrimLeft(line, " "); {
	case strings.HasPrefix(line, "\t"):
		return "; indent with spaces, not tabs"
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence"
	case strings.Contains(line, "**") || strings.Contains(line, "*."):
		return "; put a pattern that starts with * in quotes"
	case bytes.Contains(text, []byte(":\u00a0")) || bytes.Contains(text, []byte(":\u3000")):
		return "; a colon is followed by a full-width or no-break space, where YAML needs a plain one"
	case strings.Count(line, ": ") > 1:
		return "; put text that contains a colon in quotes"
	}
	return ""
}
