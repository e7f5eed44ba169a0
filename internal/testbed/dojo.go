package testbed

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

const (
	binaryVariable = "TESTBED_DOJO"
	// patience bounds every wait. It is only reached by a test that would otherwise hang.
	patience = 2 * time.Minute
	// Killed is the exit code of a dojo that got SIGKILL.
	Killed = 128 + int(syscall.SIGKILL)
)

// Main is a test package's TestMain: testbed.Main(m, cli.Main). The test binary doubles as the dojo on the PATH, so
// nothing is built twice, and the test cache, -race and -cover all see dojo's code.
func Main(m testscript.TestingM, dojo func() int) {
	testscript.Main(located{m}, map[string]func(){"dojo": func() {
		if os.Getenv("DOJO_PID") == "" {
			_ = os.Setenv("DOJO_PID", strconv.Itoa(os.Getpid()))
		}
		os.Exit(dojo())
	}})
}

// located notes where testscript put the binary, so that no test can run an installed dojo by mistake.
type located struct{ testscript.TestingM }

func (l located) Run() int {
	_ = os.Setenv(binaryVariable, filepath.Join(filepath.SplitList(os.Getenv("PATH"))[0], "dojo"))
	return l.TestingM.Run()
}

// Process is a dojo that has started. It leads a session of its own, with no terminal.
type Process struct {
	*exec.Cmd
	bed            *Bed
	stdout, stderr bytes.Buffer
}

// Result is what a dojo printed and how it ended. Code is 128 plus the signal's number if one ended it.
type Result struct {
	Code           int
	Stdout, Stderr string
	process        *Process
}

// Start starts dojo in the project's checkout.
func (b *Bed) Start(args ...string) *Process {
	b.T.Helper()
	return b.StartIn("project", args...)
}

// StartIn starts dojo in a folder of the bed.
func (b *Bed) StartIn(dir string, args ...string) *Process {
	b.T.Helper()
	if b.Binary == "" {
		b.T.Fatalf("the package's TestMain must call testbed.Main")
	}
	p := &Process{Cmd: b.Command(dir, b.Binary, args...), bed: b}
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	p.WaitDelay = time.Second // the children of a killed dojo may keep its output open
	b.must(p.Start())
	return p
}

// Finish waits for the process to end.
func (p *Process) Finish() Result {
	p.bed.T.Helper()
	// SIGQUIT makes a Go program say where it is stuck.
	limit := time.AfterFunc(patience, func() { _ = p.Process.Signal(syscall.SIGQUIT) })
	_ = p.Wait()
	if !limit.Stop() {
		p.bed.T.Fatalf("%s did not end:\n%s%s", p, &p.stdout, &p.stderr)
	}
	return Result{ExitCode(p.ProcessState), p.stdout.String(), p.stderr.String(), p}
}

// ExitCode returns a process's exit code as a shell reports it.
func ExitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

// Dojo runs dojo in the project's checkout.
func (b *Bed) Dojo(args ...string) Result {
	b.T.Helper()
	return b.Start(args...).Finish()
}

// Run is `dojo exec run` for one item.
func (b *Bed) Run(item string, flags ...string) Result {
	b.T.Helper()
	return b.Dojo(append([]string{"exec", "run", "--register", item}, flags...)...)
}

// JSON runs a command with --json, which must succeed, and decodes what it prints.
func (b *Bed) JSON(into any, args ...string) {
	b.T.Helper()
	b.must(json.Unmarshal([]byte(b.Dojo(append(args, "--json")...).Exits(0).Stdout), into))
}

// Exits fails the test unless dojo ended with the code.
func (r Result) Exits(code int) Result {
	r.process.bed.T.Helper()
	if r.Code != code {
		r.process.bed.T.Fatalf("%s: exit %d, want %d\n%s%s", r.process, r.Code, code, r.Stdout, r.Stderr)
	}
	return r
}

// Says fails the test unless dojo printed each text, on either stream.
func (r Result) Says(texts ...string) Result {
	r.process.bed.T.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.process.bed.T.Fatalf("%s did not say %q:\n%s%s", r.process, text, r.Stdout, r.Stderr)
		}
	}
	return r
}
