package check

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// definitions lists the files, from the repository's root, that say what a command run in dir does. A file need not
// exist: adding a GNUmakefile changes `make test` as surely as editing the Makefile.
func definitions(argv []string, dir string) []string {
	files := slices.DeleteFunc(under(dir, definingFiles(argv)...), func(file string) bool { return !filepath.IsLocal(file) || file == "." })
	slices.Sort(files)
	return slices.Compact(files)
}

// unknown stands for a shell word whose value depends on the environment. Being absolute, it names no file of ours.
const unknown = "/"

func definingFiles(argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	var files []string
	if strings.Contains(argv[0], "/") {
		files = append(files, argv[0])
	}
	return append(files, readBy(path.Base(argv[0]), argv[1:])...)
}

// readBy knows where the usual task runners and interpreters get their instructions.
func readBy(program string, args []string) []string {
	switch program {
	case "npm", "pnpm", "bun":
		return under(option(args, "--prefix", "-C", "--dir", "--cwd"), "package.json", ".npmrc")
	case "yarn":
		return under(option(args, "--cwd"), "package.json", ".npmrc", ".yarnrc", ".yarnrc.yml")
	case "cargo":
		return []string{".cargo/config", ".cargo/config.toml"} // they can name a program that runs the tests
	case "make", "gmake":
		return taskFile(option(args, "-C", "--directory"), option(args, "-f", "--file", "--makefile"), "GNUmakefile", "makefile", "Makefile")
	case "just":
		return taskFile("", option(args, "-f", "--justfile"), "justfile", "Justfile", ".justfile")
	case "task":
		return taskFile(option(args, "-d", "--dir"), option(args, "-t", "--taskfile"), "Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")
	case "tox":
		return taskFile("", option(args, "-c", "--conf"), "tox.ini", "tox.toml")
	case "nox":
		return taskFile("", option(args, "-f", "--noxfile"), "noxfile.py")
	case "rake":
		return taskFile("", option(args, "-f", "--rakefile"), "Rakefile")
	case "composer":
		return []string{"composer.json"}
	case "env", "exec", "npx", "nice", "timeout", "uv", "poetry", "pipenv", "bundle":
		if i := slices.IndexFunc(args, startsCommand); i >= 0 {
			return definingFiles(args[i:])
		}
	case "sh", "bash", "zsh", "dash", "ksh", ".", "source":
		return shellFiles(args)
	case "python", "python3", "node", "tsx", "ruby", "perl", "php":
		// With one of these options the files that follow are the code under test.
		if i := slices.IndexFunc(args, isOperand); i >= 0 && !hasAny(args[:i], "-m", "-c", "-e", "-p", "-r", "--eval", "--check", "--test") {
			return []string{args[i]}
		}
	}
	return nil
}

func shellFiles(args []string) []string {
	inline := false
	for i, arg := range args {
		switch {
		case !isOperand(arg):
			inline = inline || (!strings.HasPrefix(arg, "--") && strings.Contains(arg, "c"))
			if arg == "-n" {
				return nil // a syntax check of the code under test
			}
		case i > 0 && !isOperand(args[i-1]) && strings.HasSuffix(args[i-1], "o"): // the pipefail of -o pipefail
		case inline:
			return scriptFiles(arg)
		default:
			return []string{arg}
		}
	}
	return nil
}

// scriptFiles follows the commands of shell text that the owner wrote.
func scriptFiles(script string) []string {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil
	}
	var files []string
	dir := ""
	syntax.Walk(parsed, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			argv := literals(call.Args)
			if len(argv) == 2 && argv[0] == "cd" {
				dir = under(dir, argv[1])[0]
			}
			files = append(files, under(dir, definingFiles(argv)...)...)
		}
		return true
	})
	return files
}

func literals(words []*syntax.Word) []string {
	argv := make([]string, len(words))
	for i, word := range words {
		var err error
		if argv[i], err = expand.Literal(&expand.Config{NoUnset: true}, word); err != nil {
			argv[i] = unknown
		}
	}
	return argv
}

func taskFile(dir, chosen string, usual ...string) []string {
	if chosen != "" {
		return under(dir, chosen)
	}
	return under(dir, usual...)
}

func under(dir string, files ...string) []string {
	for i, file := range files {
		if !path.IsAbs(file) {
			files[i] = path.Join(dir, file)
		}
	}
	return files
}

// option returns the value of the first of the named options, or "".
func option(args []string, names ...string) string {
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case !slices.Contains(names, name):
		case joined:
			return value
		case i+1 < len(args):
			return args[i+1]
		}
	}
	return ""
}

func hasAny(args []string, names ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(names, arg) })
}

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

// startsCommand skips a wrapper's own options, variables, durations and verb.
func startsCommand(arg string) bool {
	return isOperand(arg) && !strings.Contains(arg, "=") && arg != "run" && arg != "exec" && strings.TrimLeft(arg, "0123456789") == arg
}
