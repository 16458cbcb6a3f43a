package window

import (
	"strconv"

	"golang.org/x/sys/windows"
)

func (w *Window) describe() (isRunning bool) {
	const rights = windows.PROCESS_QUERY_LIMITED_INFORMATION | windows.SYNCHRONIZE
	process, err := windows.OpenProcess(rights, false, uint32(w.PID))
	if err != nil {
		return false
	}
	defer func() { _ = windows.CloseHandle(process) }()
	var created, exited, inKernel, inUser windows.Filetime
	if windows.GetProcessTimes(process, &created, &exited, &inKernel, &inUser) == nil {
		w.Start = strconv.FormatInt(created.Nanoseconds(), 10)
	}
	event, _ := windows.WaitForSingleObject(process, 0)
	return event != windows.WAIT_OBJECT_0
}
