package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/cmd/mooring/internal/relay"
	"github.com/mooring/mooring/internal/async"
)

// The next worker is looked for at this interval, for this long.
const (
	workerInterval = 50 * time.Millisecond
	workerWait     = 2 * time.Second
)

// A stream is what serve --stdio speaks MCP on.
type stream struct {
	io.Reader
	io.Writer
}

// An attachment finds the workers of one serve --stdio.
type attachment struct {
	env   *command.Env
	flags daemon.Flags
	// last is the most recent worker.
	last control.Process
	// own is set once this process runs the servers itself.
	own *ownDaemon
}

// attach relays standard input and output to a matching worker, and then to each worker that follows.
func attach(ctx context.Context, env *command.Env, file control.ConfigFile, f daemon.Flags) error {
	at := &attachment{env: env, flags: f}
	worker, err := at.dial(ctx, file)
	if err != nil {
		return err
	}
	err = relay.Run(ctx, worker, relay.Options{Agent: stream{env.Stdin, env.Stdout}, Next: at.next, Drain: f.Drain})
	if at.own != nil {
		return at.own.stop()
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (at *attachment) dial(ctx context.Context, file control.ConfigFile) (relay.Worker, error) {
	client := control.Client{ConfigPath: file.Config.Path, Identity: file.Identity}
	req := at.flags.Attachment()
	req.Project, req.Environ = source.WorkingDir(), os.Environ()
	conn, resp, err := client.Open(ctx, req)
	if err == nil && resp.Process.PID == at.last.PID && resp.Process.Started.Equal(at.last.Started) {
		err = fmt.Errorf("%w: it has dropped this client once", control.ErrMismatch)
	}
	if err != nil {
		if conn != nil {
			_ = conn.Close()
		}
		return nil, err
	}
	at.last = resp.Process
	at.env.Stderr.Note("Sharing the sessions of the worker, process %d", resp.Process.PID)
	return conn, nil
}

// next does what a new serve --stdio would, except that it gives a worker time to come.
func (at *attachment) next(ctx context.Context) (relay.Worker, error) {
	if at.own != nil {
		return nil, io.EOF // The daemon's stop method returns the cause.
	}
	at.env.Stderr.Note("The worker has gone")
	at.flags.Resumed = true
	deadline := time.Now().Add(workerWait)
	for {
		file, err := readAgain(at.env)
		if err == nil {
			err = checkFlags(at.flags, file.Config)
		}
		var worker relay.Worker
		if err == nil {
			worker, err = at.dial(ctx, file)
		}
		switch {
		case err == nil:
			return worker, nil
		case time.Now().Before(deadline):
		case source.NoWorkerTook(at.env, err):
			return at.carryOnAlone(ctx, file)
		default:
			return nil, err
		}
		if err := async.Sleep(ctx, workerInterval); err != nil {
			return nil, err
		}
	}
}

func (at *attachment) carryOnAlone(ctx context.Context, file control.ConfigFile) (relay.Worker, error) {
	if err := at.env.RefuseLoop(file.Config); err != nil {
		return nil, err
	}
	at.env.Stderr.Note("No worker has taken over, so this process starts the servers")
	requests, toDaemon := io.Pipe()
	fromDaemon, responses := io.Pipe()
	ctx, cancel := context.WithCancel(ctx)
	own := &ownDaemon{responses: fromDaemon, requests: toDaemon, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(own.done)
		defer responses.Close()
		own.err = runDaemon(ctx, at.env, file, at.flags, stream{requests, responses})
	}()
	at.own = own
	return own, nil
}

// An ownDaemon is a worker in this process.
type ownDaemon struct {
	requests  *io.PipeWriter
	responses *io.PipeReader
	cancel    context.CancelFunc
	// err is valid once done is closed.
	done chan struct{}
	err  error
}

func (d *ownDaemon) Read(p []byte) (int, error) { return d.responses.Read(p) }

func (d *ownDaemon) Write(p []byte) (int, error) { return d.requests.Write(p) }

func (d *ownDaemon) CloseWrite() error { return d.requests.Close() }

func (d *ownDaemon) Close() error { return errors.Join(d.responses.Close(), d.requests.Close()) }

func (d *ownDaemon) stop() error {
	d.cancel()
	<-d.done
	return d.err
}
