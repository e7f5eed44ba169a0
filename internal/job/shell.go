package job

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script turns a command's template into shell text and the variables that it reads. A placeholder becomes a quoted
// reference to a variable, so the shell never parses a value and never splits one.
func (v variables) script(template string) (script string, env []string, err error) {
	found, err := v.placeholders(template)
	if err != nil || len(found) == 0 {
		return template, nil, err
	}
	// Letters of the same length let the parser see each placeholder as a word, at its own offset.
	masked := []byte(template)
	for _, p := range found {
		copy(masked[p.start:], strings.Repeat("x", p.end-p.start))
	}
	file, err := parseShell(string(masked))
	if err != nil {
		return "", nil, err
	}
	var edits []edit
	var references []placeholder
	for _, p := range found {
		at := locate(file, p)
		if at.inComment() {
			continue
		}
		more, err := at.rewrite(p, template)
		if err != nil {
			return "", nil, fmt.Errorf("{{%s}} %w", p.name, err)
		}
		edits, references = append(edits, more...), append(references, p)
		env = append(env, p.envName()+"="+p.text)
	}
	slices.Sort(env)
	// Two placeholders in one here-document ask for the same changes to it.
	slices.SortFunc(edits, func(a, b edit) int { return a.start - b.start })
	script = splice(template, slices.Compact(edits))
	return script, slices.Compact(env), verify(script, template, references)
}

// parseShell reads bash, which /bin/sh is on some systems, since that has more places that evaluate their text.
func parseShell(script string) (*syntax.File, error) {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("not a valid shell command, at %w", err)
	}
	return file, nil
}

func (p placeholder) envName() string {
	return "DOJO_" + strings.ToUpper(strings.ReplaceAll(p.name, ".", "_"))
}

// trail is the nodes from a script's top down to one of them.
type trail []syntax.Node

// walk calls visit with the trail to every node.
func walk(file *syntax.File, visit func(trail)) {
	var at trail
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			at = at[:len(at)-1]
		} else {
			at = append(at, node)
			visit(at)
		}
		return true
	})
}

// locate finds the text that a placeholder is part of.
func locate(file *syntax.File, p placeholder) (found trail) {
	walk(file, func(at trail) {
		switch node := at.up(0).(type) {
		case *syntax.Lit, *syntax.SglQuoted, *syntax.Comment:
			if start, end := span(node); found == nil && start <= p.start && p.end <= end {
				found = slices.Clone(at)
			}
		}
	})
	return found
}

func span(node syntax.Node) (start, end int) {
	return int(node.Pos().Offset()), int(node.End().Offset()) //nolint:gosec // a script is far below 2 GiB
}

// up returns the node n levels above the last, or nil.
func (t trail) up(n int) syntax.Node {
	if n >= len(t) {
		return nil
	}
	return t[len(t)-1-n]
}

func (t trail) inComment() bool {
	_, ok := t.up(0).(*syntax.Comment)
	return ok
}

// hereDocument returns the redirection if the last node is directly in its body.
func (t trail) hereDocument() *syntax.Redirect {
	if redirect, ok := t.up(2).(*syntax.Redirect); ok && redirect.Hdoc != nil && syntax.Node(redirect.Hdoc) == t.up(1) {
		return redirect
	}
	return nil
}

func (t trail) inDoubleQuotes() bool {
	_, ok := t.up(1).(*syntax.DblQuoted)
	return ok
}

// inArithmetic reports whether the last node is an operand in $((...)), where quotes are an error.
func (t trail) inArithmetic() bool {
	switch t.up(2).(type) {
	case *syntax.ArithmExp, *syntax.BinaryArithm, *syntax.UnaryArithm, *syntax.ParenArithm:
		return true
	}
	return false
}

// unsplit reports whether an expansion in this place gives exactly one word.
func (t trail) unsplit() bool {
	return t.inDoubleQuotes() || t.hereDocument() != nil || t.inArithmetic()
}

var errUnsafe = errors.New("cannot be passed safely where it stands; " +
	"assign it to a variable on a line of its own, and use that in double quotes")

// rewrite returns the edits that put the variable in the placeholder's place.
func (t trail) rewrite(p placeholder, template string) ([]edit, error) {
	if err := t.refusal(p); err != nil {
		return nil, err
	}
	reference := "${" + p.envName() + "}"
	single, inSingle := t.up(0).(*syntax.SglQuoted)
	switch document := t.hereDocument(); {
	case document != nil:
		edits, err := unquote(document, template)
		return append(edits, edit{p.start, p.end, reference}), err
	case inSingle && single.Dollar:
		return nil, errUnsafe
	case inSingle:
		reference = `'"` + reference + `"'`
	case !t.inDoubleQuotes() && !t.inArithmetic():
		reference = `"` + reference + `"`
	}
	return []edit{{p.start, p.end, reference}}, nil
}

// unquote makes a here-document with a quoted delimiter expand variables, and keeps the rest of its text as it is.
func unquote(document *syntax.Redirect, template string) ([]edit, error) {
	start, end := span(document.Word)
	delimiter := strings.NewReplacer(`'`, "", `"`, "", `\`, "").Replace(template[start:end])
	if len(delimiter) == end-start {
		return nil, nil
	}
	if quoted, err := syntax.Quote(delimiter, syntax.LangBash); err != nil || quoted != delimiter {
		return nil, errors.New("is in a here-document with an unusual delimiter; use a plain word such as EOF")
	}
	edits := []edit{{start, end, delimiter}}
	start, end = span(document.Hdoc)
	for i := start; i < min(end, len(template)); i++ {
		if strings.IndexByte("$`\\", template[i]) >= 0 {
			edits = append(edits, edit{i, i + 1, `\` + template[i:i+1]})
		}
	}
	return edits, nil
}

// verify reads the finished script again, and wants every reference to be an expansion that is not split. A
// backslash or a dollar sign just before a placeholder, for one, would have made it something else.
func verify(script, template string, references []placeholder) error {
	quoted := map[string]int{}
	if file, err := parseShell(script); err == nil {
		walk(file, func(at trail) {
			if use, ok := at.up(0).(*syntax.ParamExp); ok && use.Param != nil && at.unsplit() {
				quoted[use.Param.Value]++
			}
		})
	}
	for _, p := range references {
		if quoted[p.envName()]--; quoted[p.envName()] < 0 {
			return fmt.Errorf("%s %w", template[p.start:p.end], errUnsafe)
		}
	}
	return nil
}
