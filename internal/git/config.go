package git

import (
	"os"
	"slices"
	"strings"
)

// Config is every setting in force, in the order that git reads them.
type Config []Setting

// Setting is one line of configuration. The section and the last part of Key are in lower case.
type Setting struct{ Scope, Key, Value string }

func readConfig(c Command) (Config, error) {
	fields, err := c.List("config", "-z", "--list", "--show-scope")
	var config Config
	for i := 0; i+1 < len(fields); i += 2 {
		key, value, valued := strings.Cut(fields[i+1], "\n")
		if !valued {
			value = "true"
		}
		config = append(config, Setting{fields[i], key, value})
	}
	return config, err
}

// ReadConfig returns the settings as they are now.
func (r *Repo) ReadConfig() (Config, error) {
	c := In(r.Root)
	c.mark = r.Mark
	return readConfig(c)
}

// Get returns the value that wins, or "".
func (c Config) Get(key string) string {
	for _, setting := range slices.Backward(c) {
		if setting.Key == key {
			return setting.Value
		}
	}
	return ""
}

// Bool reads a value as git does.
func (c Config) Bool(key string) bool {
	return !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(c.Get(key)))
}

// Distrust stops hooks from running, and the programs that the given configuration keys name. It is for a repository
// whose git state an agent has changed, and must not be called while the Repo is in use.
func (r *Repo) Distrust(keys []string) {
	r.distrusted = []string{"core.hooksPath=" + os.DevNull, "core.fsmonitor=false"}
	for _, key := range keys {
		section, _, _ := strings.Cut(key, ".")
		owner := key[:strings.LastIndex(key, ".")+1]
		switch section {
		case "filter":
			r.distrusted = append(r.distrusted, owner+"clean=", owner+"smudge=", owner+"process=", owner+"required=false")
		case "hook":
			r.distrusted = append(r.distrusted, owner+"enabled=false")
		case "merge", "gpg":
			r.distrusted = append(r.distrusted, key+"=")
		}
	}
}

// Trust undoes Distrust.
func (r *Repo) Trust() { r.distrusted = nil }
