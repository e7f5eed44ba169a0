// Package e2e tests dojo from outside. Each file in testdata tells one user's story; commands_test.go has the words
// that these scripts add to testscript's.
package e2e

import (
	"flag"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"dojo/internal/cli"
	"dojo/internal/testbed"
)

var scripts = flag.String("scripts", "testdata", "the folder of the scripts to run")

func TestMain(m *testing.M) { testbed.Main(m, cli.Main) }

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: *scripts, Setup: setup, Cmds: commands(), RequireUniqueNames: true})
}

// story is the state of one script.
type story struct {
	*testbed.Bed
	ts *testscript.TestScript
	// before is what `remember` saw.
	before string
}

type storyKey struct{}

func setup(env *testscript.Env) error {
	bed := testbed.At(setupT{env.T().(testing.TB), env}, env.WorkDir)
	item := testbed.Item{ID: testbed.ItemID}
	env.Values[storyKey{}] = &story{Bed: bed}
	bed.Env = append(bed.Env, "ITEM="+item.ID, "ITEM_FILE="+testbed.Register+"/"+item.Stem()+".md",
		"REGISTER="+testbed.Register, "EXECUTION="+testbed.Execution, "TASK="+bed.Path(testbed.TaskDir(item.ID)))
	env.Vars = append(env.Vars, bed.Env...)
	return nil
}

// setupT ends a bed's processes before testscript removes their folder.
type setupT struct {
	testing.TB
	env *testscript.Env
}

func (t setupT) Cleanup(f func()) { t.env.Defer(f) }

// lineT reports a bed's failure at the script's line.
type lineT struct{ *testscript.TestScript }

func (lineT) Helper()            {}
func (t lineT) Cleanup(f func()) { t.Defer(f) }
