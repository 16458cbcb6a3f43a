package window

import (
	"fmt"
	"os"
	"strings"
)

// These count the fields of /proc/PID/stat that follow the program's name.
const stateField, startField = 0, 19

func (w *Window) describe() (isRunning bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", w.PID))
	begin, end := strings.IndexByte(string(stat), '('), strings.LastIndexByte(string(stat), ')')
	fields := strings.Fields(string(stat[end+1:]))
	if begin < 0 || len(fields) <= startField {
		return false
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // The start is counted from the boot.
	w.Program, w.Start = string(stat[begin+1:end]), strings.TrimSpace(string(boot))+"."+fields[startField]
	return fields[stateField] != "Z"
}
