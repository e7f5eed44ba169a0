package intercept

import "golang.org/x/sys/unix"

// olderCalls are those that take a path alone.
func olderCalls() map[uint32]call {
	return map[uint32]call{
		unix.SYS_MKDIR:   {Mkdir, none, 0},
		unix.SYS_LINK:    {Link, none, 1},
		unix.SYS_SYMLINK: {Link, none, 1},
		unix.SYS_RENAME:  {Rename, none, 1},
		unix.SYS_UNLINK:  {Remove, none, 0},
		unix.SYS_RMDIR:   {Remove, none, 0},
	}
}
