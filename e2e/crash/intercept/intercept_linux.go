package intercept

import (
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"dojo/internal/testbed"
)

const socketVariable = "INTERCEPT_SOCKET"

// Main is the TestMain of a package that calls [Start].
func Main(m *testing.M, dojo func() int) {
	if socket := os.Getenv(socketVariable); socket != "" {
		fmt.Fprintln(os.Stderr, "intercept:", enter(socket))
		os.Exit(1)
	}
	testbed.Main(m, dojo)
}

// enter installs the filter, hands its listener to the test, and starts this program again under it.
func enter(socket string) error {
	runtime.LockOSThread()
	conn, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err = errors.Join(err, os.Unsetenv(socketVariable), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return err
	}
	program := filter()
	// Without WAIT_KILLABLE_RECV, each of the Go runtime's signals would make a step be reported again.
	listener, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER,
		unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	message, rights := "ok", unix.UnixRights(int(listener))
	if errno != 0 {
		message, rights = errno.Error(), nil
	}
	if err := unix.Sendmsg(conn, []byte(message), rights, &unix.SockaddrUnix{Name: socket}, 0); err != nil || errno != 0 {
		return errors.Join(err, errno)
	}
	return syscall.Exec(os.Args[0], os.Args, os.Environ())
}

// Decide is called before each step, from many goroutines. The step waits for it, and fails unless it returns 0.
type Decide func(Step) syscall.Errno

// Start is the bed's StartIn under interception, which lasts until the last descendant has ended. It skips the test
// where the kernel does not offer that.
func Start(bed *testbed.Bed, dir string, decide Decide, args ...string) *testbed.Process {
	bed.T.Helper()
	socket := &net.UnixAddr{Net: "unixgram", Name: bed.Path("intercept")}
	conn, err := net.ListenUnixgram(socket.Net, socket)
	if err != nil {
		bed.T.Fatalf("%v", err)
	}
	defer os.Remove(socket.Name)
	defer conn.Close()
	watched := *bed
	watched.Env = append(slices.Clone(bed.Env), socketVariable+"="+socket.Name)
	process := watched.StartIn(dir, args...)

	message, control := make([]byte, 100), make([]byte, unix.CmsgSpace(4))
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	length, controlLength, _, _, err := conn.ReadMsgUnix(message, control)
	if err != nil {
		bed.T.Fatalf("no word from dojo: %v: %s", err, process.Finish().Stderr)
	}
	headers, _ := unix.ParseSocketControlMessage(control[:controlLength])
	if len(headers) == 0 {
		bed.T.(interface{ Skipf(string, ...any) }).Skipf("seccomp cannot report system calls here: %s", message[:length])
	}
	fds, err := unix.ParseUnixRights(&headers[0])
	if err != nil {
		bed.T.Fatalf("%v", err)
	}
	l := &listener{file: os.NewFile(uintptr(fds[0]), "seccomp"), root: bed.Root, dojo: process.Process.Pid, calls: calls()}
	bed.T.Cleanup(func() { l.ended.Store(true) })
	go l.serve(decide)
	return process
}

type listener struct {
	file  *os.File
	root  string
	dojo  int
	calls map[uint32]call
	ended atomic.Bool
}

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type (
	notification struct {
		id              uint64
		thread, _       uint32
		number, _, _, _ uint32
		args            [6]uint64
	}
	response struct {
		id, _ uint64
		errno int32
		flags uint32
	}
)

func (l *listener) serve(decide Decide) {
	defer l.file.Close()
	poll := []unix.PollFd{{Fd: int32(l.file.Fd()), Events: unix.POLLIN}}
	for !l.ended.Load() && poll[0].Revents&unix.POLLHUP == 0 {
		var n notification
		if _, err := unix.Poll(poll, 500); err != nil || poll[0].Revents&unix.POLLIN == 0 || !l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) {
			continue
		}
		step, counts := l.describe(n)
		if !counts {
			l.answer(n, 0)
			continue
		}
		go func() { l.answer(n, decide(step)) }()
	}
}

func (l *listener) answer(n notification, errno syscall.Errno) {
	r := response{id: n.id, errno: -int32(errno)}
	if errno == 0 {
		r.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	// The answer is refused only if the process has been killed meanwhile.
	l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&r))
}

func (l *listener) ioctl(request uintptr, data unsafe.Pointer) (done bool) {
	raw, _ := l.file.SyscallConn()
	_ = raw.Control(func(fd uintptr) {
		errno := unix.EINTR
		for errno == unix.EINTR {
			_, _, errno = unix.Syscall(unix.SYS_IOCTL, fd, request, uintptr(data))
		}
		done = errno == 0
	})
	return done
}
