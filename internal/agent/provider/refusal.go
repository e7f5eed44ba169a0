package provider

import (
	"slices"
	"strings"
)

// Refusal reports whether the text has one of the programs' ways of saying that a tool call was not allowed.
func Refusal(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{
		"permission denied", "permission was denied", "permission to use", "permission to write", "permission to edit",
		"requested permission", "permission requested",
		"rejected permission", "rule which prevents", "patch rejected", "path not in workspace", "denied by policy",
		"tool_not_registered", "read-only file system",
	}, func(phrase string) bool { return strings.Contains(text, phrase) })
}
