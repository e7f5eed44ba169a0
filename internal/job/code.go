package job

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// refusal says why a placeholder may not stand where it does: quoting cannot be trusted there, or the value would be
// run however it is quoted.
func (t trail) refusal(p placeholder) error {
	switch t.up(1).(type) {
	case *syntax.Word, *syntax.DblQuoted:
	default:
		return errUnsafe // it is part of a name
	}
	for i, node := range t {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			if node.Backquotes {
				return errors.New("is between backquotes; write $(...) instead")
			}
		case *syntax.ParamExp:
			return errUnsafe
		case *syntax.Redirect:
			if node.Hdoc != nil && t[i+1] == syntax.Node(node.Word) {
				return errUnsafe
			}
		}
		if !p.free {
			continue
		}
		if use := t.evaluated(i); use != "" {
			return fmt.Errorf("would be run as code, as %s; pass it as an argument, as in "+
				`sh -c 'echo "$1"' sh {{%s}}, or limit the input with enum or type: integer`, use, p.name)
		}
	}
	return nil
}

// evaluated says how the trail's ith node would run the text at the trail's end, if it would.
func (t trail) evaluated(i int) string {
	switch node := t[i].(type) {
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return "arithmetic"
	case *syntax.BinaryTest:
		if strings.HasPrefix(node.Op.String(), "-") {
			return "arithmetic"
		}
	case *syntax.Assign:
		if node.Naked || t[i+1] != syntax.Node(node.Value) {
			return "a variable's name or index"
		}
	case *syntax.CallExpr:
		if arg := slices.IndexFunc(node.Args, func(w *syntax.Word) bool { return t[i+1] == syntax.Node(w) }); arg >= 0 {
			return codeArgument(literals(node.Args), arg)
		}
	case *syntax.Stmt:
		if redirect, ok := t[i+1].(*syntax.Redirect); ok && strings.HasPrefix(redirect.Op.String(), "<") && runsInput(node) {
			return "the script of an interpreter"
		}
	case *syntax.BinaryCmd:
		if (node.Op == syntax.Pipe || node.Op == syntax.PipeAll) && t[i+1] == syntax.Node(node.X) && runsInput(node.Y) {
			return "the script of an interpreter"
		}
	}
	return ""
}

// literals returns the words as far as they are known before the command runs; the rest of each is left out.
func literals(words []*syntax.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		syntax.Walk(word, func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.Lit:
				texts[i] += strings.ReplaceAll(node.Value, `\`, "")
			case *syntax.SglQuoted:
				texts[i] += node.Value
			case *syntax.Word, *syntax.DblQuoted:
				return true
			}
			return false
		})
	}
	return texts
}

// commandAt returns the place of the program's name, after wrappers such as env and their options.
func commandAt(args []string) int {
	wrapped := false
	for i, arg := range args {
		switch name := path.Base(arg); {
		case slices.Contains([]string{"builtin", "command", "env", "exec", "nice", "nohup", "sudo", "timeout", "xargs"}, name):
			wrapped = true
		case !wrapped || arg == "" || !strings.ContainsAny(arg[:1], "-0123456789") && !strings.Contains(arg, "="):
			return i
		}
	}
	return len(args)
}

// scriptOptions returns the letters of the options with which an interpreter takes its script as an argument.
func scriptOptions(program string) string {
	switch strings.TrimRight(path.Base(program), "0123456789.") {
	case "sh", "bash", "dash", "ksh", "zsh", "python":
		return "c"
	case "node":
		return "ep"
	case "perl", "ruby":
		return "eE"
	}
	return ""
}

// codeArgument says how a command would run its nth word, if it would.
func codeArgument(args []string, n int) string {
	command := commandAt(args)
	if n < command {
		return ""
	}
	switch name := args[command]; {
	case n == command:
		return "the command's name"
	case name == "eval", name == "trap", name == "alias", n == command+1 && (name == "." || name == "source"):
		return "an argument of " + name
	}
	// An interpreter may also be an argument itself, as after `find -exec` or `docker run`.
	for i := n - 1; i >= command; i-- {
		letters := scriptOptions(args[i])
		if letters == "" {
			continue
		}
		between := args[i+1 : n]
		option := slices.IndexFunc(between, func(arg string) bool {
			short := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
			return short && strings.ContainsAny(arg, letters) || arg == "--eval" || arg == "--print"
		})
		hasScript := slices.ContainsFunc(between[option+1:], isOperand)
		if !hasScript && (option >= 0 && !namesFile(between[:option]) || i == command && option < 0 && !slices.Contains(between, "-")) {
			return "the script of " + args[i]
		}
	}
	return ""
}

func isOperand(arg string) bool { return !strings.HasPrefix(arg, "-") }

// namesFile tells `python tool.py -c x`, where the option is the tool's, from `bash -o pipefail -c x`.
func namesFile(args []string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return arg == "-m" || strings.ContainsAny(arg, "./") })
}

// runsInput reports whether a statement is an interpreter that reads its script from standard input.
func runsInput(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok {
		return false
	}
	args := literals(call.Args)
	command := commandAt(args)
	if command == len(args) || scriptOptions(args[command]) == "" || slices.Contains(args[:command], "xargs") {
		return false
	}
	rest := args[command+1:]
	if i := slices.IndexFunc(rest, isOperand); i >= 0 {
		return slices.Contains(rest[:i], "-") || slices.Contains(rest[:i], "-s")
	}
	return true
}
