package launch

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"
)

// child is go-plugin's runner for one process. Unlike the stock runner it gives
// the plugin a pipe for stdin, whose end tells it that the host is gone, and it
// does not wait for output that a grandchild holds open.
type child struct {
	spec         Spec
	output       *output
	handshakeEnv []string
	socketDir    string

	lifeline       *os.File
	stdout, stderr pipe
	exited         chan struct{}
	// state is valid once exited is closed.
	state *os.ProcessState

	mu       sync.Mutex
	process  *os.Process
	startErr error
	killed   bool
}

func newChild(spec Spec, output *output) *child {
	return &child{spec: spec, output: output, exited: make(chan struct{})}
}

func (c *child) Start(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.killed {
		return context.Canceled
	}
	c.startErr = c.start()
	return c.startErr
}

func (c *child) start() error {
	stdin, lifeline, inErr := os.Pipe()
	stdout, theirStdout, outErr := os.Pipe()
	stderr, theirStderr, errErr := os.Pipe()
	c.lifeline, c.stdout.File, c.stderr.File = lifeline, stdout, stderr
	defer closeAll(stdin, theirStdout, theirStderr)
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		return err
	}
	cmd := &exec.Cmd{
		Path:        c.spec.Path,
		Args:        append([]string{c.spec.Path}, c.spec.Args...),
		Env:         slices.Concat(c.spec.Env, c.handshakeEnv),
		Stdin:       stdin,
		Stdout:      theirStdout,
		Stderr:      theirStderr,
		SysProcAttr: processAttributes(c.spec.Foreground),
	}
	if c.spec.Bundled {
		cmd.Args[0] = FilePrefix + c.spec.Name
	}
	wait := cmd.Wait
	if c.spec.Sandbox != nil {
		confined, err := c.startConfined(cmd)
		if err != nil {
			return err
		}
		cmd, wait = confined.Cmd, confined.Wait
	} else if err := cmd.Start(); err != nil {
		return err
	}
	c.process = cmd.Process
	go func() {
		defer close(c.exited)
		_ = wait()
		c.state = cmd.ProcessState
		if !c.spec.Foreground {
			killGroup(cmd.Process.Pid)
		}
		c.stdout.stopWaiting()
		c.stderr.stopWaiting()
	}()
	return nil
}

func (c *child) kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.killed = true
	if c.process != nil {
		_ = c.process.Kill()
	}
}

func (c *child) cleanUp() {
	closeAll(c.lifeline, c.stdout.File, c.stderr.File)
	_ = os.RemoveAll(c.socketDir)
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// The rest is go-plugin's runner.Runner.

func (c *child) Wait(context.Context) error {
	<-c.exited
	return nil
}

// Kill leaves a process that is already exiting a moment to show its own status.
func (c *child) Kill(context.Context) error {
	select {
	case <-c.exited:
	case <-time.After(100 * time.Millisecond):
		c.kill()
	}
	return nil
}

func (c *child) ID() string {
	if c.process == nil {
		return ""
	}
	return strconv.Itoa(c.process.Pid)
}

func (c *child) Name() string                    { return c.spec.Name }
func (c *child) Stdout() io.ReadCloser           { return &c.stdout }
func (c *child) Stderr() io.ReadCloser           { return &c.stderr }
func (c *child) Diagnose(context.Context) string { return "" }

// PluginToHost refuses TCP, except on Windows, where it has mutual TLS.
func (c *child) PluginToHost(network, address string) (string, string, error) {
	if network == "tcp" && runtime.GOOS != "windows" {
		return "", "", errOpenAddress
	}
	return network, address, nil
}

func (c *child) HostToPlugin(network, address string) (string, string, error) {
	return network, address, nil
}
