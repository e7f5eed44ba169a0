package job

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func withInput(text string) variables {
	return variables{"inputs.v": {text, true}, "inputs.n": {text: "-4"}}
}

// places are commands that print, around the value, what their two other strings say.
var places = [][3]string{
	{`printf '[%s]' {{inputs.v}}`, "[", "]"},
	{`printf '[%s]' a{{ inputs.v }}b`, "[a", "b]"},
	{`printf '[%s]' "a {{inputs.v}} $((1+1))"`, "[a ", " 2]"},
	{`printf '[%s]' 'a $b {{inputs.v}} "c"'`, "[a $b ", ` "c"]`},
	{`printf '[%s]' "$(printf '<%s>' {{inputs.v}})"`, "[<", ">]"},
	{`printf '[%s]' "$(printf '<%s>' "{{inputs.v}}")"`, "[<", ">]"},
	{`v={{inputs.v}}; export w={{inputs.v}}; [ "$v" = "$w" ] && printf '[%s]' "$v"`, "[", "]"},
	{`for v in {{inputs.v}}; do printf '[%s]' "$v"; done # not {{inputs.v}}, it's a comment`, "[", "]"},
	{`case {{inputs.v}} in {{inputs.v}}) printf '[%s]' {{inputs.v}} ;; esac`, "[", "]"},
	{`sh -c 'printf "[%s]" "$1"' sh {{inputs.v}}`, "[", "]"},
	{`env A={{inputs.v}} sh -c 'printf "[%s]" "$A"'`, "[", "]"},
	{"printf '日本語 %s %s' $(({{inputs.n}} * 2)) \\\n {{inputs.v}}", "日本語 -8 ", ""},
	{"cat <<EOF\n'{{inputs.v}}' \"$((1+1))\"\nEOF", "'", "' \"2\"\n"},
	{"cat <<-EOF\n\t[{{inputs.v}}]\n\tEOF\n", "[", "]\n"},
	{"cat <<EOF\n$(printf '<%s>' {{inputs.v}})\nEOF", "<", ">\n"},
	{"cat <<'EOF' | cat\n$a `b` \\\n{{inputs.n}} \\{{inputs.v}}$\nEOF\necho $((1+1))", "$a `b` \\\n-4 \\", "$\n2\n"},
	{"cat <<A; cat <<\\B\n$((1+1))\nA\n$b {{inputs.v}}\nB", "2\n$b ", "\n"},
}

func FuzzAValueStaysOneArgument(f *testing.F) {
	for _, value := range []string{"", "a  b\t*", "'; touch x; '\"; touch x; \"$(touch x) `touch x` \\", "\nEOF\ntouch x\n{{inputs.n}}"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
			t.Skip("refused as an input")
		}
		dir := t.TempDir()
		for _, place := range places {
			script, env, err := withInput(value).script(place[0])
			if err != nil {
				t.Fatalf("%s: %v", place[0], err)
			}
			for _, shell := range []string{"sh", "bash"} {
				cmd := exec.Command(shell, "-eu", "-c", script)
				cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH")}, env...)
				if got, err := cmd.CombinedOutput(); err != nil || string(got) != place[1]+value+place[2] {
					t.Errorf("%s -c %q printed %q (%v) for %q", shell, script, got, err, value)
				}
			}
		}
		if made, _ := os.ReadDir(dir); len(made) > 0 {
			t.Errorf("the value %q ran and made %v", value, made)
		}
	})
}

var refused = map[string]string{
	`{{inputs.v}} now`:                           "the command's name",
	`A=b env -i C=d timeout 5 "{{inputs.v}}"`:    "the command's name",
	`$(echo {{inputs.v}})`:                       "the command's name",
	`eval "echo {{inputs.v}}"`:                   "argument of eval",
	`trap 'rm {{inputs.v}}' EXIT`:                "argument of trap",
	`. {{inputs.v}}`:                             "argument of .",
	`sh -c 'echo {{inputs.v}}'`:                  "script of sh",
	`/bin/bash -o pipefail -ec "a {{inputs.v}}"`: "script of /bin/bash",
	`sh {{inputs.v}}`:                            "script of sh",
	`find . -exec sh -c "a {{inputs.v}}" \;`:     "script of sh",
	`python3 -c "print('{{inputs.v}}')"`:         "script of python3",
	`echo {{inputs.v}} | cat | sh`:               "script of an interpreter",
	"bash -e <<EOF\necho {{inputs.v}}\nEOF":      "script of an interpreter",
	"python3 - a <<'EOF'\n{{inputs.v}}\nEOF":     "script of an interpreter",
	`echo $(( {{inputs.v}} + 1 ))`:               "arithmetic",
	`[[ {{inputs.v}} -eq 1 ]]`:                   "arithmetic",
	"echo `echo {{inputs.v}}`":                   "backquotes",
	`echo "${A:-{{inputs.v}}}"`:                  "cannot be passed safely",
	`echo \{{inputs.v}} \{{inputs.v}}`:           "cannot be passed safely",
	`echo "\{{inputs.v}}"`:                       "cannot be passed safely",
	`echo ${{inputs.v}}`:                         "cannot be passed safely",
	`echo $'{{inputs.v}}'`:                       "cannot be passed safely",
	`{{inputs.v}}=1`:                             "cannot be passed safely",
	"cat <<{{inputs.v}}\na\n{{inputs.v}}":        "cannot be passed safely",
	`echo "{{inputs.v}}`:                         "not a valid shell command",
	`echo {{inputs.w}}`:                          `did you mean "inputs.`,
}

func TestAPlaceThatWouldRunTheValueIsRefused(t *testing.T) {
	for template, want := range refused {
		if script, _, err := withInput("a").script(template); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want an error with %q", template, script, err, want)
		}
	}
}

func TestArgumentsOfScriptsAreAccepted(t *testing.T) {
	for _, template := range []string{
		`python3 tool.py -c {{inputs.v}}`, `sh "$SCRIPT" {{inputs.v}}`, `node tool.js -e {{inputs.v}}`,
		`echo {{inputs.v}} | python3 tool.py`, `echo {{inputs.v}} | sh -c cat`, `eval "echo {{inputs.n}}"`,
		`apt-cache show bash {{inputs.v}}`, `docker inspect -f '{{.Id}}' {{inputs.v}} >"out-{{inputs.v}}"`,
		`"$TOOL" {{inputs.v}}`, `sh tool.sh <{{inputs.v}}`, `[[ {{inputs.v}} == a* ]]`,
	} {
		if _, _, err := withInput("a").script(template); err != nil {
			t.Errorf("%s: %v", template, err)
		}
	}
}

// The templates are never run: the fuzzer could write any command.
func FuzzTemplates(f *testing.F) {
	for _, place := range places {
		f.Add(place[0], "{{inputs.n}}")
	}
	for template := range refused {
		f.Add(template, "'")
	}
	f.Fuzz(func(t *testing.T, template, value string) {
		script, env, err := withInput(value).script(template)
		other, _, otherErr := withInput("other").script(template)
		if script != other || (err == nil) != (otherErr == nil) {
			t.Fatalf("the value changed the script: %q, %q", script, other)
		}
		if err != nil {
			return
		}
		for _, variable := range env {
			if !slices.Contains([]string{"DOJO_INPUTS_V=" + value, "DOJO_INPUTS_N=-4"}, variable) {
				t.Fatalf("unexpected variable %q", variable)
			}
		}
		marked, _ := withInput("\x00v\x00").expand(template)
		text, _ := withInput(value).expand(template)
		if !strings.Contains(template, "\x00") && text != strings.ReplaceAll(marked, "\x00v\x00", value) {
			t.Fatalf("%q was expanded again in %q", value, text)
		}
	})
}
