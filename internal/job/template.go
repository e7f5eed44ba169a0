package job

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"dojo/internal/config/shape"
)

// variable is what a placeholder stands for.
type variable struct {
	text string
	// free is set where the text may be anything, so that a shell must never read it as code.
	free bool
}

// variables are keyed by the name between the braces.
type variables map[string]variable

const runIDVariable = "job_run_id"

// variables returns all that the job's templates may name, with no values yet.
func (d *definition) variables() variables {
	vars := variables{"job_id": {}, runIDVariable: {}, "project_id": {}, "scheduled_at": {}, "specdojo": {}}
	for name, in := range d.Inputs {
		vars["inputs."+name] = variable{free: in.free()}
	}
	for name := range d.Checkpoint.Values {
		vars["checkpoint."+name] = variable{free: true}
	}
	return vars
}

func (v variables) set(name, text string) {
	if old, declared := v[name]; declared {
		v[name] = variable{text, old.free}
	}
}

// placeholder is one {{name}}, with its offsets in the template.
type placeholder struct {
	variable
	name       string
	start, end int
}

// Braces around anything but a name, such as docker's {{.ID}}, are text.
var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{\{[ \t]*([A-Za-z_][A-Za-z0-9_.-]*)[ \t]*\}\}`)
})

func (v variables) placeholders(template string) ([]placeholder, error) {
	var found []placeholder
	for _, match := range placeholderPattern().FindAllStringSubmatchIndex(template, -1) {
		name := template[match[2]:match[3]]
		value, known := v[name]
		if !known {
			return nil, fmt.Errorf("{{%s}} has no value here; %s", name, shape.Suggest(name, slices.Sorted(maps.Keys(v))))
		}
		found = append(found, placeholder{value, name, match[0], match[1]})
	}
	return found, nil
}

// edit replaces a range of a text.
type edit struct {
	start, end int
	text       string
}

func splice(text string, edits []edit) string {
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	var out strings.Builder
	copied := 0
	for _, e := range edits {
		out.WriteString(text[copied:e.start] + e.text)
		copied = e.end
	}
	return out.String() + text[copied:]
}

// expand fills a template in. Values are not expanded again.
func (v variables) expand(template string) (string, error) {
	found, err := v.placeholders(template)
	edits := make([]edit, len(found))
	for i, p := range found {
		edits[i] = edit{p.start, p.end, p.text}
	}
	return splice(template, edits), err
}

// expandRef fills in an entry of `paths` or `targets`, which a value may complete but not lead elsewhere.
func (v variables) expandRef(template string) (string, error) {
	ref, err := v.expand(template)
	if ref != template && slices.Contains(strings.FieldsFunc(ref, func(r rune) bool { return r == '/' || r == ':' }), "..") {
		return "", errors.New("an input puts .. into this path; pass a name inside its folder")
	}
	return ref, err
}
