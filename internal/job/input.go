package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/width"

	"dojo/internal/config"
	"dojo/internal/config/shape"
	"dojo/internal/git"
	"dojo/internal/redact"
	"dojo/internal/textfile"
)

// MaxInput is the size in bytes of the largest value. A value has to fit in an environment variable.
const MaxInput = 64 << 10

// input is a declared input.
type input struct {
	Type           string        `key:"type,required" enum:"string integer boolean list"`
	Description    shape.Ignored `key:"description"`
	Required       bool          `key:"required"`
	Default        shape.Ignored `key:"default"`
	Enum           []shape.Text  `key:"enum"`
	Minimum        *int          `key:"minimum" min:"-2147483648"`
	Maximum        *int          `key:"maximum" min:"-2147483648"`
	FromCheckpoint string        `key:"from_checkpoint"`
	Resolve        string        `key:"resolve" enum:"git_head"`
	GitRevision    bool          `key:"git_revision"`

	// fallback is the default as it would be typed after --input.
	fallback *string
}

// readInputs adds the defaults, whose type depends on another key, and checks the keys against one another.
func (d *definition) readInputs(top *yaml.Node) {
	f := d.file
	for _, name := range f.Keys("inputs") {
		key, in := "inputs."+name, d.Inputs[name]
		checkName(f, key, name)
		switch _, saved := d.Checkpoint.Values[in.FromCheckpoint]; {
		case f.Wrong(key + ".type"):
			continue
		case in.Type != "integer" && (in.Minimum != nil || in.Maximum != nil):
			f.Problem(key, "`minimum` and `maximum` are for type: integer")
		case in.Minimum != nil && in.Maximum != nil && *in.Minimum > *in.Maximum:
			f.Problem(key+".minimum", "is above the maximum")
		case in.Type != "string" && (in.GitRevision || in.Resolve != ""):
			f.Problem(key, "`git_revision` and `resolve` are for type: string")
		case in.FromCheckpoint != "" && !saved:
			f.Problem(key+".from_checkpoint", "checkpoint.values has no %q; add it there", in.FromCheckpoint)
		}
		if f.Has(key + ".default") {
			text, err := typed(textfile.Lookup(top, "inputs", name, "default"))
			if err == nil {
				_, err = in.parse(text)
			}
			f.Check(key+".default", err)
			in.fallback = &text
			d.Inputs[name] = in
		}
	}
	for _, name := range f.Keys("checkpoint.values") {
		checkName(f, "checkpoint.values."+name, name)
	}
}

func checkName(f *shape.File, key, name string) {
	if name == "" || name[0] < 'a' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		f.Problem(key, "a name starts with a lower-case letter and has only those, digits and _")
	}
}

// typed writes a value or a list of them as --input takes it.
func typed(node *yaml.Node) (string, error) {
	var list []string
	switch {
	case node.Kind == yaml.ScalarNode:
		return node.Value, nil
	case node.Decode(&list) != nil:
		return "", errors.New("expected a value or a list of values")
	}
	return strings.Join(list, ","), nil
}

// parse checks a value and returns it in its one spelling, so that equal values give the same key.
func (in input) parse(text string) (string, error) {
	if len(text) > MaxInput {
		return "", fmt.Errorf("the value is over the limit of %d KiB; pass a file's name instead", MaxInput>>10)
	}
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return "", errors.New("the value is not UTF-8 text")
	}
	parts := []string{text}
	switch folded := strings.ToLower(strings.TrimSpace(width.Fold.String(text))); in.Type {
	case "integer":
		number, err := strconv.Atoi(folded)
		switch {
		case err != nil:
			return "", fmt.Errorf("%.60q is not an integer", text)
		case in.Minimum != nil && number < *in.Minimum:
			return "", fmt.Errorf("%d is below the minimum of %d", number, *in.Minimum)
		case in.Maximum != nil && number > *in.Maximum:
			return "", fmt.Errorf("%d is above the maximum of %d", number, *in.Maximum)
		}
		parts[0] = strconv.Itoa(number)
	case "boolean":
		if parts[0] = folded; folded != "true" && folded != "false" {
			return "", fmt.Errorf("%.60q is not a boolean; write true or false", text)
		}
	case "list":
		parts = elements(text)
	}
	for _, part := range parts {
		if allowed := shape.Strings(in.Enum); len(allowed) > 0 && !slices.Contains(allowed, part) {
			return "", fmt.Errorf("%.60q is not allowed; use one of: %s", part, strings.Join(allowed, ", "))
		}
	}
	return strings.Join(parts, ","), nil
}

func elements(list string) []string {
	parts := []string{}
	for part := range strings.SplitSeq(list, ",") {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return parts
}

// free reports whether whoever runs the job can make the value any text.
func (in input) free() bool {
	return (in.Type == "string" || in.Type == "list") && len(in.Enum) == 0 && !in.GitRevision
}

// recorded returns a parsed value as the run's record shows it.
func (in input) recorded(text string) json.RawMessage {
	switch in.Type {
	case "string":
		return textfile.CompactJSON(redact.String(text))
	case "list":
		return textfile.CompactJSON(elements(redact.String(text)))
	}
	return json.RawMessage(text)
}

// resolveInputs returns the inputs that have a value: the given one, else the checkpoint's, HEAD or the default.
func (d *definition) resolveInputs(p *config.Project, pairs []string, checkpoint map[string]string) (map[string]string, error) {
	names := d.file.Keys("inputs")
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		switch _, twice := values[name]; {
		case !ok:
			return nil, fmt.Errorf("--input %.60q: write name=value", pair)
		case !slices.Contains(names, name):
			return nil, fmt.Errorf("%s has no input %q; %s", d.ID, name, shape.Suggest(name, names))
		case twice:
			return nil, fmt.Errorf("--input %s is given twice; join the values of a list with commas", name)
		}
		values[name] = value
	}
	for _, name := range names {
		in := d.Inputs[name]
		text, given := values[name]
		switch saved, isSaved := checkpoint[in.FromCheckpoint]; {
		case given:
		case isSaved && strings.Contains(saved, redact.Mask):
			return nil, fmt.Errorf("the checkpoint of %s left %s out, as it looked like a secret; pass --input %[2]s=<value>", d.ID, name)
		case isSaved:
			text = saved
		case in.Resolve != "":
			text, in.GitRevision = "HEAD", true
		case in.fallback != nil:
			text = *in.fallback
		case in.Required:
			return nil, fmt.Errorf("%s needs the input %s; pass --input %[2]s=<%s>", d.ID, name, in.Type)
		default:
			continue
		}
		text, err := in.parse(text)
		if err == nil && in.GitRevision {
			text, err = revision(p, text)
		}
		if err != nil {
			return nil, fmt.Errorf("input %s of %s: %w", name, d.ID, err)
		}
		values[name] = text
	}
	return values, nil
}

func revision(p *config.Project, name string) (string, error) {
	// Without ^{object}, git takes any full-length id on trust.
	id, err := git.In(p.Root).Run("rev-parse", "--quiet", "--verify", "--end-of-options", name+"^{object}")
	if err != nil || strings.HasPrefix(id, "^") {
		return "", fmt.Errorf("%.60q is not a revision of the project's repository; pass one with --input", name)
	}
	return id, nil
}
