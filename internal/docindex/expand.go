package docindex

import (
	"regexp"
	"strings"
	"sync"
)

// linkOrCode matches fenced code, a code span, or [[id]] and [[id|title]], whose bar is escaped in a table.
var linkOrCode = sync.OnceValue(func() *regexp.Regexp {
	fenced := func(fence string) string { return `(?ms:^ *` + fence + `.*?^ *` + fence + `)|` }
	return regexp.MustCompile(fenced("````") + fenced("```") + fenced("~~~") + "``.+?``|`[^`\n]+`|" +
		`\[\[ *([a-z][a-z0-9:_-]+) *(?:\\?\|[^\]\n]*)?\]\]`)
})

// Expand replaces each link to a known document with its path. Links inside code are examples, and stay.
func (r *Resolver) Expand(markdown string) string {
	if !strings.Contains(markdown, "[[") {
		return markdown
	}
	return linkOrCode().ReplaceAllStringFunc(markdown, func(match string) string {
		if match[0] != '[' {
			return match
		}
		if place, ok := r.Place(linkOrCode().FindStringSubmatch(match)[1]); ok {
			return place
		}
		return match
	})
}
