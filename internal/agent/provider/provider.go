// Package provider knows each coding agent's program: how to launch it unattended, and how to read what it prints.
package provider

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"dojo/internal/config"
)

// Confinement says what keeps a program's shell commands from writing outside their grant.
type Confinement string

// The kinds of confinement.
const (
	Unconfined Confinement = "none"
	Landlock   Confinement = "landlock"
	OwnSandbox Confinement = "sandbox"
)

// Grant is what one launch may do.
type Grant struct {
	// Dir is the working folder. Extra lists the other worktrees and the scratch folder.
	Dir   string
	Extra []string
	// Temp is a private folder that lasts as long as the launch. Caches are for build tools.
	Temp   string
	Caches []string
	// Checkouts must stay as they are.
	Checkouts []string

	Confinement Confinement
	// Commands are the only shell commands that an unconfined program may run.
	Commands []string
	ReadOnly bool

	Model string
	// Session is the conversation to continue, if any.
	Session string
}

// Invocation is a program's arguments, and what it needs around it.
type Invocation struct {
	Args, Env []string
	// Files are written before the launch, by absolute path.
	Files map[string]string
}

// Adapter is everything that differs between the programs.
type Adapter struct {
	Provider config.Provider
	Program  string
	// Install and Login tell a person what to do.
	Install, Login string
	// LoginCheck holds the arguments of a command that fails without a login. Not every program has one.
	LoginCheck []string
	// Keys are environment variables that stand in for a login.
	Keys []string

	// Sandbox is nil for a program that has no OS sandbox.
	Sandbox *Sandbox
	// State lists the folders that the program must be able to write, and StateFiles the single files.
	State      func(home string) []string
	StateFiles []string

	Launch func(Grant) Invocation
	// Input turns the prompt into standard input. Nil means as it is.
	Input func(prompt string) string
	// Extend gives a grant to the owner's own command line, whose words it gets.
	Extend func(g Grant, words []string) Invocation

	// Read takes one line of a launch's standard output. Finish, which may be nil, follows the last.
	Read   func(t *Transcript, line []byte)
	Finish func(t *Transcript, g Grant)
	// TotalTokens and TotalCost say that the counter covers the whole conversation rather than one launch.
	TotalTokens, TotalCost bool
	// ErrorLine matches the start of the program's own error messages in text mode. It may be empty.
	ErrorLine string
}

// Sandbox is a program's own OS sandbox.
type Sandbox struct {
	// Probes are commands that must succeed for the sandbox to work here. Without any it is always in force.
	Probes [][]string
}

// All returns the built-in adapters.
func All() []Adapter {
	return []Adapter{claude(), codex(), opencode(), gemini(), copilot(), antigravity()}
}

// For returns the provider's adapter. A custom provider has none.
func For(name config.Provider) (Adapter, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(a Adapter) bool { return a.Provider == name }); i >= 0 {
		return all[i], true
	}
	return Adapter{}, false
}

// LastError returns the last of the lines that is one of the program's own error messages, and what follows it.
func (a Adapter) LastError(lines []string) string {
	if a.ErrorLine == "" {
		return ""
	}
	start := regexp.MustCompile(a.ErrorLine)
	for i, line := range slices.Backward(lines) {
		if start.MatchString(line) {
			return strings.Join(lines[i:], "\n")
		}
	}
	return ""
}

// Shell writes words as a command line that a POSIX shell splits into the same words.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		var err error
		if quoted[i], err = syntax.Quote(word, syntax.LangPOSIX); err != nil {
			// Quote declines control characters, which single quotes hold well enough.
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Each puts the flag before every value.
func Each(flag string, values ...string) []string {
	var args []string
	for _, value := range values {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	return args
}

// folder is the place that the variable names, or else the usual one.
func folder(variable string, usual ...string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(usual...)
}

// addDirs is how most programs take further folders.
func addDirs(g Grant, _ []string) Invocation { return Invocation{Args: Each("--add-dir", g.Extra...)} }
