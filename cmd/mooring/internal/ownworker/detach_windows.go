package ownworker

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached leaves the agent's console. The worker gets a hidden one, so that its children open no window.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
