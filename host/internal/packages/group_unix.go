//go:build unix

package packages

import (
	"os"
	"syscall"
)

// ownGroup starts a process in a new session, where it cannot ask at the terminal.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }

// sweepGroup ends the members that have outlived the leader.
func sweepGroup(leader *os.Process) { killGroup(leader) }
