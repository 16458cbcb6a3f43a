// Package sandbox starts a program inside an [sdk.Sandbox], with no container and no privilege. It needs
// Linux 5.15. A sandbox that the system cannot enforce is an error, which says what to change.
//
// A process can confine only itself. So the calling program is run again as a shim, which confines
// itself and then becomes the command. The shim takes over before main, so a program needs no set-up.
//
//	What        How
//	files       Landlock. Mounts add a temporary folder, read-only paths, and covers on hidden folders.
//	hosts       A network with only loopback, whose DNS and listeners are served by the calling process.
//	sockets     Landlock, or else the calling process makes each connection for the command.
//	processes   Landlock and seccomp, or a PID namespace.
package sandbox

import (
	"context"
	"os/exec"

	"github.com/mooring/mooring/sdk"
)

// Options are all optional.
type Options struct {
	// Proxy is the way to the allowed hosts.
	Proxy sdk.Proxy
	// Contact is told of each refusal before the command meets it, and once of each host that the
	// command reaches. It may be called concurrently.
	Contact func(sdk.Contact)
	// Log is told why an allowed host could not be reached. It may be called concurrently.
	Log func(line string)
	// Listens means that the command must be able to make a Unix socket, in a folder that it can write.
	Listens bool
	// Start takes the place of [exec.Cmd.Start]. It may be called a second time, for another Cmd.
	Start func(*exec.Cmd) error
}

// A Process is a command that runs in its sandbox.
type Process struct {
	// Cmd has been started. Wait for it with [Process.Wait].
	Cmd *exec.Cmd
	// stops end what serves the sandbox.
	stops []func()
}

// Start starts a command, and returns once it runs inside the sandbox. Of cmd it uses Path, Args, Env, Dir,
// the three streams, SysProcAttr and WaitDelay. A nil Env is an empty one. ctx bounds only the start.
func Start(ctx context.Context, cmd *exec.Cmd, sandbox *sdk.Sandbox, opts Options) (*Process, error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	if opts.Contact == nil {
		opts.Contact = func(sdk.Contact) {}
	}
	if opts.Log == nil {
		opts.Log = func(string) {}
	}
	if opts.Start == nil {
		opts.Start = (*exec.Cmd).Start
	}
	return start(ctx, cmd, sandbox, opts)
}

// Wait is [exec.Cmd.Wait]. Once it has returned, no function of the [Options] is called again.
func (p *Process) Wait() error {
	defer p.release()
	return p.Cmd.Wait()
}

func (p *Process) release() {
	for _, stop := range p.stops {
		stop()
	}
}

// Run is [Start] and Wait. It kills the command if ctx ends first.
func Run(ctx context.Context, cmd *exec.Cmd, sandbox *sdk.Sandbox, opts Options) error {
	p, err := Start(ctx, cmd, sandbox, opts)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = p.Cmd.Process.Kill() })()
	return p.Wait()
}
