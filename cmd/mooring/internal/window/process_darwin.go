package window

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// zombie is SZOMB of sys/proc.h.
const zombie = 5

func (w *Window) describe() (isRunning bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", w.PID)
	if err != nil {
		return false
	}
	w.Program = unix.ByteSliceToString(info.Proc.P_comm[:])
	w.Start = strconv.FormatInt(info.Proc.P_starttime.Nano(), 10)
	return info.Proc.P_stat != zombie
}
