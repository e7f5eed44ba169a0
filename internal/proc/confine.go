package proc

import "os/exec"

// start starts cmd, confined where c asks for it.
func (c Cmd) start(cmd *exec.Cmd) error {
	if c.Writable == nil {
		return cmd.Start()
	}
	return startConfined(cmd, c.Writable)
}
