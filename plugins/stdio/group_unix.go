//go:build unix

package stdio

import (
	"cmp"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A group is a server's process group.
type group struct{ pgid int }

// startGroup starts cmd in a new session, where it cannot take the terminal or
// hear its Ctrl-C.
func startGroup(cmd *exec.Cmd) (group, error) {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	cmd.SysProcAttr.Setsid = true
	if err := spawn(cmd); err != nil {
		return group{}, err
	}
	return group{cmd.Process.Pid}, nil
}

func (g group) id() int    { return g.pgid }
func (g group) terminate() { g.signal(syscall.SIGTERM) }
func (g group) kill()      { g.signal(syscall.SIGKILL) }

// signal reports whether the group has a member.
func (g group) signal(sig syscall.Signal) bool { return syscall.Kill(-g.pgid, sig) == nil }

// sweep ends the members that outlived the leader. They are not our children, so
// the only way to see them go is to look.
func (g group) sweep() {
	if !g.signal(syscall.SIGTERM) {
		return
	}
	deadline := time.Now().Add(sweepWait)
	for pause := time.Millisecond; time.Now().Before(deadline); pause = min(2*pause, 32*time.Millisecond) {
		time.Sleep(pause)
		if !g.signal(0) {
			return
		}
	}
	g.kill()
}

// readReady reads what a pipe holds now, whatever its deadline.
func readReady(pipe *os.File, b []byte) (n int) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), b) })
	}
	return max(n, 0)
}
