package testbed

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// Processes returns the ids of the live processes that were started in this bed. It finds them only on Linux.
func (b *Bed) Processes() []int {
	variable := []byte("\x00BED=" + b.Root + "\x00")
	environments, _ := filepath.Glob("/proc/[0-9]*/environ")
	var pids []int
	for _, file := range environments {
		if env, _ := os.ReadFile(file); bytes.Contains(append([]byte{0}, env...), variable) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// KillAll ends every process of the bed at once, as a power cut would.
func (b *Bed) KillAll() {
	for pids := b.Processes(); len(pids) > 0; pids = b.Processes() {
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	}
}

// Settle waits for the children of a killed dojo to finish.
func (b *Bed) Settle() {
	b.T.Helper()
	b.Until("every process has ended", func() bool { return len(b.Processes()) == 0 })
}

// Await waits for a file, such as one that a script makes with mark.
func (b *Bed) Await(path string) {
	b.T.Helper()
	b.Until(path+" exists", func() bool { return b.Exists(path) })
}

// Until waits for a condition.
func (b *Bed) Until(what string, holds func() bool) {
	b.T.Helper()
	for deadline := time.Now().Add(patience / 4); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.T.Fatalf("gave up waiting until %s", what)
		}
	}
}
