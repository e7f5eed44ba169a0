//go:build agents && linux

// Package agents tests dojo with the real agent programs, which talk to a scripted model. Run it with .ci/agents.
package agents

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"dojo/internal/cli"
	"dojo/internal/testbed"
)

const (
	// programsVariable names the folder that ./install printed. No other agent program is ever on the PATH.
	programsVariable = "DOJO_TEST_AGENTS"
	isolatedVariable = "DOJO_TEST_ISOLATED"
)

func TestMain(m *testing.M) { testbed.Main(isolated{m}, cli.Main) }

// isolated runs the tests in a network namespace that has only loopback, so that no program can reach a real service.
type isolated struct{ *testing.M }

func (m isolated) Run() int {
	var err error
	switch {
	case os.Getenv(programsVariable) == "":
		err = fmt.Errorf("%s is not set; run these tests with .ci/agents", programsVariable)
	case os.Getenv(isolatedVariable) == "":
		err = runAgainIsolated()
	default:
		if err = raiseLoopback(); err == nil {
			return m.M.Run()
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func runAgainIsolated() error {
	cmd := exec.Command(os.Args[0], os.Args[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), isolatedVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	return cmd.Run()
}

func raiseLoopback() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, other := range interfaces {
		if other.Flags&net.FlagUp != 0 {
			return fmt.Errorf("this is no new network namespace: %s is up", other.Name)
		}
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
