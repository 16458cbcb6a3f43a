//go:build !windows

package ownworker

import "syscall"

// detached leaves the agent's session, and so its terminal and the signals for its process group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
