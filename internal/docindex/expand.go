package docindex

import (
	"regexp"
	"strings"
	"sync"
)

// linkOrSpan matches a code span, or [[id]] and [[id|title]], whose bar is escaped in a table.
var linkOrSpan = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("``.+?``|`[^`]+`|" + `\[\[ *([a-z][a-z0-9:_-]+) *(?:\\?\|[^\]]*)?\]\]`)
})

// Expand replaces each link to a known document with its path. Links inside code are examples, and stay. A block
// that is fenced as `markdown` is not code: it is how a plan quotes its task.
func (r *Resolver) Expand(markdown string) string {
	if !strings.Contains(markdown, "[[") {
		return markdown
	}
	var out strings.Builder
	var quote, code string // the fences that are open
	for line := range strings.Lines(markdown) {
		switch fence, info := fenceOf(line); {
		case quote != "" && info == "" && strings.HasPrefix(fence, quote):
			quote, code = "", ""
		case code != "":
			if info == "" && strings.HasPrefix(fence, code) {
				code = ""
			}
		case fence != "" && info == "markdown" && quote == "":
			quote = fence
		case fence != "":
			code = fence
		default:
			line = linkOrSpan().ReplaceAllStringFunc(line, r.expandLink)
		}
		out.WriteString(line)
	}
	return out.String()
}

// fenceOf splits a line that opens or closes a fenced block.
func fenceOf(line string) (fence, info string) {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	if info = strings.TrimLeft(line, line[:1]); strings.Contains(info, "`") {
		return "", ""
	}
	return strings.TrimSuffix(line, info), strings.TrimSpace(info)
}

func (r *Resolver) expandLink(match string) string {
	if id := linkOrSpan().FindStringSubmatch(match)[1]; id != "" {
		if place, ok := r.Place(id); ok {
			return place
		}
	}
	return match
}
