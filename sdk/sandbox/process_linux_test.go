package sandbox

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		other := exec.Command("sleep", "1000")
		expect.OK(t, other.Start())
		defer func() { _, _ = other.Process.Kill(), other.Wait() }()
		for _, sandbox := range []*sdk.Sandbox{{}, {Isolated: true}} {
			p := startProbe(t, sandbox, Options{})
			p.can("signal 0", "prlimit 0")
			for _, attempt := range []string{"signal %d", "prlimit %d", "priority %d", "read /proc/%d/environ"} {
				p.cannot(fmt.Sprintf(attempt, other.Process.Pid))
			}
		}
		isolated := startProbe(t, &sdk.Sandbox{Isolated: true}, Options{})
		isolated.cannot(fmt.Sprintf("read /proc/%d/cmdline", other.Process.Pid), "read /proc/1/environ")
	})
}

func TestACommandEndsAsItWouldOutside(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		for _, sandbox := range []*sdk.Sandbox{{}, {Isolated: true}} {
			expect.Error(t, Run(t.Context(), exec.Command("sh", "-c", "exit 7"), sandbox, Options{}), nil, "exit status 7")

			output, input, err := os.Pipe()
			expect.OK(t, err)
			cmd := exec.Command("sh", "-c", `trap 'exit 3' TERM; echo; sleep 1000 & wait`)
			cmd.Stdout, cmd.SysProcAttr = input, &syscall.SysProcAttr{Setsid: true}
			p := expect.Value(Start(t.Context(), cmd, sandbox, Options{}))(t)
			expect.Value(output.Read(make([]byte, 1)))(t)
			expect.OK(t, syscall.Kill(-p.Cmd.Process.Pid, syscall.SIGTERM))
			expect.Error(t, p.Wait(), nil, "exit status 3")
			_ = syscall.Kill(-p.Cmd.Process.Pid, syscall.SIGKILL)
			_, _ = input.Close(), output.Close()
		}
	})
}

func TestNothingOutlivesAnIsolatedCommand(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		output, input, err := os.Pipe()
		expect.OK(t, err)
		defer output.Close()
		cmd := exec.Command("sh", "-c", "setsid sleep 1000 & echo; sleep 1000")
		cmd.Stdout = input
		p := expect.Value(Start(t.Context(), cmd, &sdk.Sandbox{Isolated: true}, Options{}))(t)
		expect.Value(output.Read(make([]byte, 1)))(t)
		expect.OK(t, p.Cmd.Process.Kill())
		expect.Error(t, p.Wait(), nil, "killed")
		expect.OK(t, input.Close())
		expect.Value(io.ReadAll(output))(t) // It ends only when no process has the pipe.
	})
}

func TestWhatCannotBeEnforcedDoesNotRun(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		ran := filepath.Join(t.TempDir(), "ran")
		run := func(sandbox sdk.Sandbox) error {
			sandbox.Write = append(sandbox.Write, filepath.Dir(ran))
			return Run(t.Context(), exec.Command("sh", "-c", "echo >"+ran), &sandbox, Options{})
		}
		expect.Error(t, run(sdk.Sandbox{Read: []string{ran + ".missing"}}), nil, "cannot grant "+ran+".missing")
		expect.Error(t, run(sdk.Sandbox{Hosts: []string{"https://example.com"}}), nil, "is not a host")
		pretendABI(t, 0)
		expect.Error(t, run(sdk.Sandbox{}), nil, "no Landlock", "Linux 5.15")
		_, err := os.Stat(ran)
		expect.Error(t, err, os.ErrNotExist)
	})
}

func TestWithoutNamespacesOnlyFilesAndPortsAreConfined(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		refusing := Options{Start: func(cmd *exec.Cmd) error {
			if cmd.SysProcAttr.Cloneflags != 0 {
				return &os.PathError{Op: "fork/exec", Path: cmd.Path, Err: syscall.ENOSPC}
			}
			return cmd.Start()
		}}
		needing := []*sdk.Sandbox{{Hosts: []string{"*"}}, {Isolated: true}}
		dir := folderWith(t, "work/f .ssh/key home/f")
		files := &sdk.Sandbox{Write: []string{dir}, Hidden: in(dir, "@.ssh"), Home: dir + "/home"}
		if expect.Value(landlockABI())(t) < 6 {
			needing = append(needing, files)
		} else {
			p := startProbe(t, files, refusing)
			p.can(in(dir, "write @work/new", "write $TMPDIR/f")...)
			p.cannot(in(dir, "read @.ssh/key", "sees @.ssh key")...)
		}
		for _, sandbox := range needing {
			expect.Error(t, Run(t.Context(), exec.Command("true"), sandbox, refusing), nil, "needs a user namespace")
		}
	})
}
