package shim

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// beInit starts the command as a child, and stays as the first process of its PID namespace. As that process itself,
// the command would be deaf to SIGTERM, and would have to reap orphans. It returns only if it fails.
func beInit(channel *os.File, o Orders, handover []int) (stage byte, err error) {
	// This process is not confined, so the command must not be able to trace it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return notConfined, err
	}
	// A signal to the process group reaches the command by itself.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)

	var pid int
	done := make(chan struct{})
	go func() { // Its thread is confined, and ends with it.
		defer close(done)
		if stage, err = notConfined, confineThread(o, handover); err == nil {
			stage = notStarted
			pid, err = syscall.ForkExec(o.Path, o.Args, &syscall.ProcAttr{Env: o.Env, Files: []uintptr{0, 1, 2}})
		}
	}()
	if <-done; err == nil {
		closeAll([]*os.File{channel, os.Stdin, os.Stdout, os.Stderr})
		os.Exit(reapUntil(pid))
	}
	return stage, err
}

// reapUntil returns the status with which a child has ended, as a shell gives it.
func reapUntil(pid int) int {
	for {
		var status unix.WaitStatus
		switch ended, err := unix.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return 1
		case ended == pid && status.Signaled():
			return 128 + int(status.Signal())
		case ended == pid:
			return status.ExitStatus()
		}
	}
}
