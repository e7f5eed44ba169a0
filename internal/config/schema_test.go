package config_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"dojo/internal/config"
)

// An independent validator, given the printed schema, must judge a file's shape as Load does.
func TestSchemasAgreeWithLoad(t *testing.T) {
	for _, c := range []struct {
		schema, file, text string
		valid              bool
	}{
		{"config", shared, everything()[shared], true},
		{"dojo", own, everything()[own], true},
		{"exec-defaults", defaults, everything()[defaults], true},
		{"members", members, everything()[members], true},
		{"local", local, `{"version": 1, "projects": {"shop": {"repos": [{"name": "api", "path": "/x"}]}}}`, true},
		{"dojo", own, "checks:\nrepos: {api: }\nlanguage:", true},
		{"config", shared, `{"version": 2, "projects": {"shop": {}}}`, false},
		{"config", shared, `{"version": 1, "projects": null}`, false},
		{"config", shared, shop(`"repos": [{"name": "api", "path": "x", "more": 1}]`), false},
		{"config", shared, shop(`"repos": [{"name": "API", "path": "x"}]`), false},
		{"dojo", own, "other: 1", false},
		{"dojo", own, "check_concurrency: 0", false},
		{"dojo", own, "agent_timeout: soon", false},
		{"dojo", own, "checks: {a: {dir: x}}", false},
		{"exec-defaults", defaults, "routing: {tough: {}}", false},
		{"members", members, "members: [{nickname: a, type: robot}]", false},
	} {
		printed, err := json.Marshal(config.Schema(c.schema))
		document, parseErr := jsonschema.UnmarshalJSON(bytes.NewReader(printed))
		compiler := jsonschema.NewCompiler()
		var value any
		if err := errors.Join(err, parseErr, compiler.AddResource("schema", document), yaml.Unmarshal([]byte(c.text), &value)); err != nil {
			t.Fatal(err)
		}
		bySchema := compiler.MustCompile("schema").Validate(value)
		_, byLoad := config.Load(config.Options{Dir: write(t, project(t, everything()), files{c.file: c.text})})
		if (bySchema == nil) != c.valid || (byLoad == nil) != c.valid {
			t.Errorf("%s: want valid=%v; the schema says %v, and Load %v", c.text, c.valid, bySchema, byLoad)
		}
	}
}
