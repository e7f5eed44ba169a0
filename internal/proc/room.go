package proc

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// MakeRoom gets the process ready to have that many children at once.
func MakeRoom(children int) {
	const fewestThreads, filesPerChild = 4, 8
	// Starting a child blocks one of the runtime's few threads until the child has had a core.
	if runtime.GOMAXPROCS(0) < fewestThreads {
		runtime.GOMAXPROCS(fewestThreads)
	}
	// Linux doubles the table of open files on demand, and each time makes the caller wait for some 13 ms.
	// With a low limit on open files this fails, and the table grows as usual.
	go func() {
		if fd, err := unix.FcntlInt(uintptr(unix.Stderr), unix.F_DUPFD_CLOEXEC, children*filesPerChild); err == nil {
			_ = unix.Close(fd)
		}
	}()
}
