package redact

import (
	"os"
	"slices"
	"strings"
	"unicode"
)

// withoutEnvironment masks the secrets that dojo's children inherit, whatever their shape.
func withoutEnvironment(s string) string {
	var values []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value = strings.TrimSpace(value); len(value) >= 8 && strings.Contains(s, value) && secretVariable(name, value) {
			values = append(values, value)
		}
	}
	// A secret that begins with another must go first, or its end would stay.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	for _, value := range values {
		s = strings.ReplaceAll(s, value, Mask)
	}
	return s
}

func secretVariable(name, value string) bool {
	words := strings.Split(strings.ToUpper(name), "_")
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "SOCK", "NAME", "USER", "HELPER", "ENABLED", "TYPE", "MODE":
		return false
	}
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") || (strings.HasPrefix(value, "/") && exists(value)) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		return endsWith(word, "TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "APIKEY") ||
			slices.Contains([]string{"KEY", "PASS", "PAT", "AUTH", "COOKIE"}, word) || (word == "PWD" && len(words) > 1)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func endsWith(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

// random tells a generated value from words and identifiers: it has digits among its letters, or is one long run.
func random(value string) bool {
	if len(value) >= 6 && strings.ContainsFunc(value, unicode.IsDigit) && strings.ContainsFunc(value, unicode.IsLetter) {
		return true
	}
	runs := strings.FieldsFunc(value, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsPunct(r) || r == ' ' })
	return slices.ContainsFunc(runs, func(run string) bool { return len(run) >= 20 })
}
