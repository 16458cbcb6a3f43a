package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// A desk is a folder with a config, in which a test runs the command.
type desk struct {
	t   *testing.T
	dir string
	env []string
}

func newDesk(t *testing.T, hcl string) *desk {
	d := &desk{t: t, dir: t.TempDir()}
	d.env = []string{"PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE"), "HOME=" + d.dir, "TERM=xterm", "MOORING_CONFIG=mooring.hcl"}
	d.configure(hcl)
	t.Cleanup(func() { // It runs after the agents have gone, and ends the worker that they have started.
		if sockets, _ := filepath.Glob(filepath.Join(d.dir, ".local/state/mooring/workers/*.b*.sock")); sockets != nil {
			d.exits(0, "stop")
		}
	})
	return d
}

func (d *desk) configure(hcl string) { expect.Written(d.t, filepath.Join(d.dir, "mooring.hcl"), hcl) }

func (d *desk) with(env ...string) *desk { return &desk{d.t, d.dir, slices.Concat(d.env, env)} }

// A process is the command, with no controlling terminal unless it was given one.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr *expect.Buffer
	exited         chan struct{}
}

func (d *desk) command(args ...string) *process {
	p := &process{Cmd: exec.Command("mooring", args...), t: d.t, stdout: new(expect.Buffer), stderr: new(expect.Buffer), exited: make(chan struct{})}
	p.Dir, p.Env, p.Stdout, p.Stderr = d.dir, d.env, p.stdout, p.stderr
	p.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return p
}

func (p *process) start() *process {
	p.t.Helper()
	expect.OK(p.t, p.Start())
	go func() {
		defer close(p.exited)
		_ = p.Wait()
	}()
	p.t.Cleanup(func() {
		below := await.Descendants(p.Process.Pid)
		_ = p.Process.Kill()
		await.Gone(p.t, below)
	})
	return p
}

func (p *process) exits(code int) *process {
	p.t.Helper()
	await.Next(p.t, p.exited)
	if got := p.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%v exited with %d, want %d:\n%s%s", p.Args, got, code, p.stdout, p.stderr)
	}
	return p
}

func (d *desk) exits(code int, args ...string) *process {
	d.t.Helper()
	return d.command(args...).start().exits(code)
}

// says waits for text on standard error or the terminal.
func (p *process) says(text string) *process {
	p.t.Helper()
	defer func() {
		if p.t.Failed() {
			p.t.Logf("%v said:\n%s", p.Args, p.stderr)
		}
	}()
	await.Until(p.t, "mooring says "+text, func() bool { return strings.Contains(p.stderr.String(), text) })
	return p
}

func TestNothingOutlivesTheCommand(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 130} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			s := testserver.Start(t, testserver.Stdio, "-stubborn")
			temporary := expect.Value(os.MkdirTemp("", ""))(t) //nolint:usetesting // A long one would not be used for sockets.
			defer os.RemoveAll(temporary)
			p := newDesk(t, s.Entry("s")).with("TMPDIR="+temporary).command("call", "s_wait").start()
			s.Await("waiting", 1)
			below := await.Descendants(p.Process.Pid)
			expect.Contains(t, fmt.Sprint(below), "mooring-plugin-stdio", "--testserver ", "--testserver-sleeper")
			left := func() int { return len(expect.Value(os.ReadDir(temporary))(t)) }
			expect.Equal(t, left(), 1)

			expect.OK(t, syscall.Kill(-p.Process.Pid, signal))
			p.exits(code)
			await.Gone(t, below)
			expect.Equal(t, left(), 0)
		})
	}
}
