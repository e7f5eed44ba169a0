// Package docindex finds a project's documents by id: in their own metadata, and in the deliverables catalog for
// those that are not written yet.
package docindex

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"dojo/internal/textfile"
)

// Where SpecDojo keeps documents and their index, relative to the project's root.
const (
	DocsFolder = "docs"
	IndexFile  = ".specdojo/doc-index.json"
)

// Index is SpecDojo's doc-index.json. A place is a slash path relative to the project's root, followed by ":line"
// for an id inside a file.
type Index struct {
	Version int `json:"version"`
	// Entries gives each id's place, in the first configured locale that has it.
	Entries map[string]string `json:"entries"`
	// Localized gives the place by locale, for ids below a locale's folder.
	Localized map[string]map[string]string `json:"localized,omitempty"`

	// Skipped says which files could not be read, and why.
	Skipped []error `json:"-"`
}

// Build scans a folder, given relative to root. An id that several documents of one locale claim is left out and
// named in the error; the index holds all the others even then.
func Build(root, folder string) (Index, error) {
	settings, err := readSettings(root)
	problems := []error{err}
	found, skipped := scan(root, folder, settings)
	index := Index{Version: 1, Entries: map[string]string{}, Localized: map[string]map[string]string{}, Skipped: skipped}
	for _, id := range slices.Sorted(maps.Keys(found)) {
		problems = append(problems, index.add(id, found[id], settings.Locales))
	}
	return index, errors.Join(problems...)
}

func (x Index) add(id string, claims []claim, locales []string) error {
	byLocale := make(map[string]string, len(claims))
	places := make([]string, len(claims))
	for i, c := range claims {
		byLocale[c.locale], places[i] = c.place, c.place
	}
	neutral, isNeutral := byLocale[""]
	switch {
	case len(byLocale) < len(claims), isNeutral && len(claims) > 1:
		return fmt.Errorf("duplicate document id %q in %s; give each its own id", id, strings.Join(places, ", "))
	case isNeutral:
		x.Entries[id] = neutral
	default:
		first := slices.IndexFunc(locales, func(locale string) bool { return byLocale[locale] != "" })
		x.Entries[id], x.Localized[id] = byLocale[locales[first]], byLocale
	}
	return nil
}

// Place returns where an id is, in the locale if it exists there.
func (x Index) Place(id, locale string) (string, bool) {
	if place, ok := x.Localized[id][locale]; ok {
		return place, true
	}
	place, ok := x.Entries[id]
	return place, ok
}

// Save writes the index, unless the file already holds it.
func (x Index) Save(file string) error {
	text, err := textfile.IndentedJSON(x)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, text) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return renameio.WriteFile(file, text, 0o666, renameio.WithTempDir(filepath.Dir(file)))
}

// Read loads a saved index.
func Read(file string) (Index, error) {
	var index Index
	data, err := textfile.Read(file)
	if err != nil {
		return index, err
	}
	if err := json.Unmarshal(data, &index); err != nil {
		return Index{}, fmt.Errorf("%s: %w; write it again with `dojo index build`", file, err)
	}
	return index, nil
}

// fileOf drops the line from a place.
func fileOf(place string) string {
	if file, ok := strings.CutSuffix(strings.TrimRight(place, "0123456789"), ":"); ok {
		return file
	}
	return place
}
