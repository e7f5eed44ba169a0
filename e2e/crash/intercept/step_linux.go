package intercept

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Step is something that a process is about to do in the bed.
type Step struct {
	// Program is "dojo", "git" with its verb, or the name of another program. For Exec it is the git that is to start.
	Program string
	Op      Op
	// Path is from the bed's root. For Exec it is the folder that git is to run in.
	Path string
	// Thread is the id to send a signal to the process by, and Dojo is the id of the dojo that it descends from.
	Thread, Dojo int
}

func (s Step) String() string { return fmt.Sprintf("%s: %s %s", s.Program, s.Op, s.Path) }

// ByGit reports whether the step is git's.
func (s Step) ByGit() bool { return strings.HasPrefix(s.Program, "git ") }

// describe does not count what happens outside the bed or changes nothing, nor the start of anything but the real git.
func (l *listener) describe(n notification) (step Step, counts bool) {
	c, t := l.calls[n.number], thread(n.thread)
	step = Step{Op: c.op, Thread: int(t), Dojo: l.dojo}
	var path string
	if c.path != none {
		path = t.text(n.args[c.path])
	}
	if c.op == Exec {
		if filepath.Base(path) != "git" || strings.HasPrefix(path, l.root) {
			return step, false
		}
		step.Program, path = program(t.list(n.args[1])), ""
	}
	if !filepath.IsAbs(path) {
		from := "cwd"
		if c.fd != none && int32(n.args[c.fd]) != unix.AT_FDCWD {
			from = fmt.Sprint("fd/", int32(n.args[c.fd]))
		}
		dir, _ := os.Readlink(t.file(from))
		path = filepath.Join(dir, path)
	}
	if step.Path, counts = strings.CutPrefix(path, l.root+"/"); !counts {
		return step, false
	}
	if c.op == Mkdir || c.op == Remove {
		if _, err := os.Lstat(path); (err == nil) == (c.op == Mkdir) {
			return step, false
		}
	}
	if c.op != Exec {
		argv, _ := os.ReadFile(t.file("cmdline"))
		step.Program = program(strings.Split(string(argv), "\x00"))
	}
	return step, true
}

func program(argv []string) string {
	for i := 1; i < len(argv) && filepath.Base(argv[0]) == "git"; i++ {
		if argv[i-1] != "-c" && !strings.HasPrefix(argv[i], "-") {
			return "git " + argv[i]
		}
	}
	return filepath.Base(append(argv, "")[0])
}

// thread reads from a stopped thread. One that has been killed yields empty values.
type thread int

func (t thread) file(name string) string { return fmt.Sprintf("/proc/%d/%s", t, name) }

func (t thread) read(address uint64, into []byte) {
	local := unix.Iovec{Base: &into[0]}
	local.SetLen(len(into))
	_, _ = unix.ProcessVMReadv(int(t), []unix.Iovec{local}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(into)}}, 0)
}

func (t thread) text(address uint64) string {
	var buffer [512]byte
	t.read(address, buffer[:])
	return unix.ByteSliceToString(buffer[:])
}

func (t thread) list(address uint64) (texts []string) {
	var pointers [512]byte
	t.read(address, pointers[:])
	for rest := pointers[:]; len(rest) > 0 && binary.NativeEndian.Uint64(rest) != 0; rest = rest[8:] {
		texts = append(texts, t.text(binary.NativeEndian.Uint64(rest)))
	}
	return texts
}
