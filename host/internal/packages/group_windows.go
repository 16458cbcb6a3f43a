package packages

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// ownGroup starts a process without a window.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// killGroup ends the descendants too, since npm.cmd is only the parent of the process that does the work.
func killGroup(leader *os.Process) {
	kill := exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(leader.Pid))
	if kill.SysProcAttr = ownGroup(); kill.Run() != nil {
		_ = leader.Kill()
	}
}

// sweepGroup does nothing: once the leader has gone, its id may be another process's.
func sweepGroup(*os.Process) {}
