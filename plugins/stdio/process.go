package stdio

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/sandbox"
)

// How long each step of stopping a server waits, at most. The longest path is
// eofWait, termWait, then sweepWait and killWait, which must stay under the
// four seconds that Close is allowed.
const (
	eofWait   = 1500 * time.Millisecond
	termWait  = time.Second
	sweepWait = 750 * time.Millisecond
	killWait  = 250 * time.Millisecond
)

// A process is a running server, with all that it has started.
type process struct {
	group          group
	stdin          *os.File
	stdout, stderr *output
	// stdinIsGone is set once stdin has been closed at the server's exit, or has another owner.
	stdinIsGone atomic.Bool

	exited chan struct{} // closed once status is set
	status error
	swept  chan struct{} // closed once the rest of the group is gone too
}

func startProcess(ctx context.Context, link *sdk.Link) (*process, error) {
	command := link.Server.Command
	path, err := findCommand(command)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: path,
		Args: append([]string{command.Path}, command.Args...),
		Env:  append([]string{}, command.Env...), // nil would mean ours
		Dir:  command.Dir,
	}
	p := &process{exited: make(chan struct{}), swept: make(chan struct{})}
	if err := p.start(ctx, cmd, link); err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", command.Path, err)
	}
	return p, nil
}

// start gives cmd pipes that are ours to close. Those of package exec would be
// closed by Wait, with output still in them.
func (p *process) start(ctx context.Context, cmd *exec.Cmd, link *sdk.Link) error {
	inR, inW, inErr := os.Pipe()
	outR, outW, outErr := os.Pipe()
	errR, errW, errErr := os.Pipe()
	defer closeAll(inR, outW, errW)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, errW
	var wait func() error
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		cmd, wait, err = p.launch(ctx, cmd, link)
	}
	if err != nil {
		closeAll(inW, outR, errR)
		return err
	}
	p.stdin, p.stdout, p.stderr = inW, &output{file: outR}, &output{file: errR}
	go p.supervise(cmd, wait)
	return nil
}

// launch starts a command, in its sandbox if it has one. It returns what runs, and the way to wait for that.
func (p *process) launch(ctx context.Context, cmd *exec.Cmd, link *sdk.Link) (*exec.Cmd, func() error, error) {
	start := func(cmd *exec.Cmd) (err error) {
		if p.group, err = startGroup(cmd); errors.Is(err, fs.ErrNotExist) { // The file was there a moment ago.
			return errors.New("its interpreter does not exist: check its #! line")
		}
		return withoutPath(err)
	}
	if link.Server.Command.Sandbox == nil {
		return cmd, cmd.Wait, start(cmd)
	}
	opts := sandbox.Options{Proxy: link.Server.Proxy, Contact: link.Contact, Log: link.Log, Start: start}
	confined, err := sandbox.Start(ctx, cmd, link.Server.Command.Sandbox, opts)
	if err != nil {
		return nil, nil, err
	}
	return confined.Cmd, confined.Wait, nil
}

// supervise waits for the server, and then clears away what it left behind.
func (p *process) supervise(cmd *exec.Cmd, wait func() error) {
	defer close(p.swept)
	awaitExit(cmd.Process.Pid)
	switch err := wait(); {
	case cmd.ProcessState == nil:
		p.status = fmt.Errorf("the server was lost: %w", err)
	case cmd.ProcessState.Exited():
		p.status = fmt.Errorf("the server exited with status %d", cmd.ProcessState.ExitCode())
	default:
		p.status = fmt.Errorf("the server exited on %s", cmd.ProcessState)
	}
	if p.releaseStdin() {
		closeAll(p.stdin) // or a descendant might take a frame
	}
	close(p.exited)
	p.group.sweep()
	p.stdout.expectEnd()
	p.stderr.expectEnd()
}

// releaseStdin reports true to the one caller who may close stdin or pass it on.
func (p *process) releaseStdin() bool { return !p.stdinIsGone.Swap(true) }

// stop asks the server to leave, ever less politely.
func (p *process) stop() {
	closeAll(p.stdin)
	if !closedWithin(p.exited, eofWait) {
		p.group.terminate()
		if !closedWithin(p.exited, termWait) {
			p.group.kill()
		}
	}
	closedWithin(p.swept, sweepWait+killWait)
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func closedWithin(c <-chan struct{}, limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-c:
		return true
	case <-timer.C:
		return false
	}
}

// closeAll accepts files that are nil or already closed.
func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

func withoutPath(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
