package shape

import (
	"fmt"
	"strings"
)

// File is one decoded file: where its keys are, and what is wrong with it.
// Keys are paths such as projects.prj-0001.repos[0].name.
type File struct {
	Name string
	// Problems make the file unusable. Notices are about keys that will have no effect.
	Problems, Notices []string

	lines map[string]int
	order map[string][]string
	wrong map[string]bool
}

// NewFile returns a file with nothing in it yet. The name is for messages.
func NewFile(name string) *File {
	return &File{Name: name, lines: map[string]int{}, order: map[string][]string{}, wrong: map[string]bool{}}
}

// Has reports whether the file has the key.
func (f *File) Has(key string) bool { return f.lines[key] > 0 }

// Keys lists the keys of a map in file order.
func (f *File) Keys(key string) []string { return f.order[key] }

// Wrong reports whether a key, or one that it is below, has a problem.
func (f *File) Wrong(key string) bool { return f.wrong[key] || key != "" && f.Wrong(parent(key)) }

// Problem records a mistake. Only the first is kept for a key, since the later ones follow from it.
func (f *File) Problem(key, format string, args ...any) {
	if f.Wrong(key) {
		return
	}
	f.wrong[key] = true
	f.Problems = append(f.Problems, f.Sentence(key, format, args...))
}

// Check records an error, if there is one, as a problem.
func (f *File) Check(key string, err error) {
	if err != nil {
		f.Problem(key, "%v", err)
	}
}

// Notice records that a key will have no effect.
func (f *File) Notice(key, format string, args ...any) {
	f.Notices = append(f.Notices, f.Sentence(key, format, args...))
}

// Sentence puts the file, the line and the key in front of a message.
func (f *File) Sentence(key, format string, args ...any) string {
	where := f.Name
	// A missing key is reported on the line of the mapping that lacks it.
	outer := key
	for !f.Has(outer) && outer != "" {
		outer = parent(outer)
	}
	if f.Has(outer) {
		where += fmt.Sprintf(":%d", f.lines[outer])
	}
	if key != "" {
		quoted := fmt.Sprintf("%q", key)
		where += ": " + quoted[1:len(quoted)-1]
	}
	return where + ": " + fmt.Sprintf(format, args...)
}

func parent(key string) string { return key[:max(strings.LastIndexAny(key, ".["), 0)] }

func child(key, name string) string {
	if key == "" {
		return name
	}
	return key + "." + name
}

// Index returns the key of a list's nth value.
func Index(key string, n int) string { return fmt.Sprintf("%s[%d]", key, n) }
