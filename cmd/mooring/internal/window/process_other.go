//go:build !linux && !darwin && !windows

package window

import "syscall"

func (w *Window) describe() (isRunning bool) { return syscall.Kill(w.PID, 0) == nil }
