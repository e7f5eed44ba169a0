package intercept

import "golang.org/x/sys/unix"

// Op is a kind of step.
type Op string

// The steps that are intercepted.
const (
	Exec   Op = "exec"
	Create Op = "create"
	Write  Op = "write"
	Sync   Op = "sync"
	Mkdir  Op = "mkdir"
	Link   Op = "link"
	Rename Op = "rename"
	Remove Op = "remove"
)

// none stands for an argument that a system call does not have.
const none = -1

// call says which arguments of a system call hold the descriptor and the path that it writes to.
type call struct {
	op       Op
	fd, path int
}

func calls() map[uint32]call {
	all := olderCalls()
	all[unix.SYS_EXECVE] = call{Exec, none, 0}
	all[unix.SYS_OPENAT] = call{Create, 0, 1}
	all[unix.SYS_WRITE] = call{Write, 0, none}
	all[unix.SYS_PWRITE64] = call{Write, 0, none}
	all[unix.SYS_FSYNC] = call{Sync, 0, none}
	all[unix.SYS_MKDIRAT] = call{Mkdir, 0, 1}
	all[unix.SYS_LINKAT] = call{Link, 2, 3}
	all[unix.SYS_SYMLINKAT] = call{Link, 1, 2}
	all[unix.SYS_RENAMEAT] = call{Rename, 2, 3}
	all[unix.SYS_RENAMEAT2] = call{Rename, 2, 3}
	all[unix.SYS_UNLINKAT] = call{Remove, 0, 1}
	return all
}

// filter is the program that the kernel runs on each system call. Of the calls to openat it reports only those that
// may make a file.
func filter() []unix.SockFilter {
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		ifEqual = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		ifSet   = unix.BPF_JMP | unix.BPF_JSET | unix.BPF_K
		// The offsets of the call's number and of its third argument.
		number, flags = 0, 32
	)
	allow := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW}
	report := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_USER_NOTIF}
	program := []unix.SockFilter{
		{Code: load, K: number},
		{Code: ifEqual, K: unix.SYS_OPENAT, Jf: 4},
		{Code: load, K: flags},
		{Code: ifSet, K: unix.O_CREAT, Jf: 1},
		report,
		allow,
	}
	for nr := range calls() {
		program = append(program, unix.SockFilter{Code: ifEqual, K: nr, Jf: 1}, report)
	}
	return append(program, allow)
}
