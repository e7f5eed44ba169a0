package proc

import (
	"errors"
	"os/exec"
)

// CanConfine reports whether Cmd.Writable can be enforced on this machine.
func CanConfine() bool { return false }

func startConfined(*exec.Cmd, []string) error { return errors.ErrUnsupported }
