package inventory

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// statAt is most of a walk's time, so it allocates nothing and does not tell the scheduler about each short call.
func statAt(dir int, name string) (stamp, error) {
	var buffer [unix.NAME_MAX + 1]byte
	path := append(append(buffer[:0], name...), 0)
	var st unix.Statx_t
	const wanted = unix.STATX_TYPE | unix.STATX_MODE | unix.STATX_SIZE | unix.STATX_CTIME | unix.STATX_INO
	_, _, errno := unix.RawSyscall6(unix.SYS_STATX, uintptr(dir), uintptr(unsafe.Pointer(&path[0])), unix.AT_SYMLINK_NOFOLLOW, wanted, uintptr(unsafe.Pointer(&st)), 0)
	if errno != 0 {
		return stamp{}, errno
	}
	return stamp{mode: uint32(st.Mode), size: int64(st.Size), ctime: st.Ctime.Sec*1e9 + int64(st.Ctime.Nsec), inode: st.Ino}, nil
}
