package proc

import (
	"os"
	"os/exec"
	"path/filepath"
)

// Locate returns the file that would run for a program's name.
func Locate(name string) (string, bool) {
	path, err := exec.LookPath(name)
	return path, err == nil
}

// WorkingDirs lists the folders that processes are working in, where the system tells (Linux).
func WorkingDirs() []string {
	entries, _ := os.ReadDir("/proc")
	var dirs []string
	for _, entry := range entries {
		if name := entry.Name(); name[0] >= '0' && name[0] <= '9' {
			if dir, err := os.Readlink(filepath.Join("/proc", name, "cwd")); err == nil {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}
