package inventory

import "golang.org/x/sys/unix"

func statAt(dir int, name string) (stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	return stamp{mode: uint32(st.Mode), size: st.Size, ctime: st.Ctim.Nano(), inode: st.Ino}, err
}
