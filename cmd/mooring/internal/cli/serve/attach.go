package serve

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/cmd/mooring/internal/ownworker"
	"github.com/mooring/mooring/cmd/mooring/internal/relay"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/state/layers"
	"github.com/mooring/mooring/sdk"
)

// A worker is looked for at this interval, for this long.
const (
	workerInterval = 50 * time.Millisecond
	workerWait     = 2 * time.Second
)

// After this many workers have gone within this time, the process stops looking for one and serves alone.
const maxWorkersGone, workersGoneWithin = 5, 10 * time.Second

// A stream is what serve --stdio speaks MCP on.
type stream struct {
	io.Reader
	io.Writer
}

// An attachment finds the workers of one serve --stdio.
type attachment struct {
	env   *command.Env
	flags daemon.Flags
	// last is the most recent worker, and lastPlace its place.
	last      control.Process
	lastPlace control.Place
	// gone has the times at which workers have lately gone.
	gone []time.Time
	// startFailure is why a worker has just failed to start, so that the next try need not wait for the same.
	startFailure error
	// own is set once this process runs the servers itself.
	own *ownDaemon
}

// relay carries standard input and output to a worker, and then to each worker that follows.
func (at *attachment) relay(ctx context.Context, worker relay.Worker) error {
	agent := stream{at.env.Stdin, at.env.Stdout}
	err := relay.Run(ctx, worker, relay.Options{Agent: agent, Next: at.next, Drain: at.flags.Drain})
	if at.own != nil {
		return at.own.stop()
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// findWithoutConfig attaches an entry of one server to a worker that has the config as it is on disk. It does not
// parse the config, which would cost each of an agent's entries memory for all the others. If it returns nil,
// the longer way says what is wrong.
func (at *attachment) findWithoutConfig(ctx context.Context) relay.Worker {
	places, err := at.env.Config.Places()
	if err != nil || at.flags.Server == "" || filepath.Ext(places.Main) != ".hcl" || configfile.IsInUseAbove(places) {
		return nil
	}
	worker, isAbsent := at.dialRunning(ctx, places)
	// A person who types the command may have to be asked for trust, so only an agent's entry goes on.
	if isAbsent && at.flags.Agent != "" && isRegular(places.Main) {
		if at.startFailure = ownworker.Start(ctx, places); at.startFailure == nil {
			worker, _ = at.dialRunning(ctx, places)
		}
	}
	return worker
}

// dialRunning returns the first worker that takes this client, or else whether none is running.
func (at *attachment) dialRunning(ctx context.Context, places layers.Places) (_ relay.Worker, isAbsent bool) {
	isAbsent = true
	for _, client := range control.Shareable(places) {
		worker, err := at.dial(ctx, client, places)
		if err == nil {
			return worker, false
		}
		isAbsent = isAbsent && errors.Is(err, control.ErrAbsent)
	}
	return nil, isAbsent
}

// find attaches to the worker that a person has started, or else to that of this build, which it starts if it must.
func (at *attachment) find(ctx context.Context, cfg *config.Config) (relay.Worker, error) {
	worker, err := at.dialByHand(ctx, cfg)
	if !source.NoWorkerTook(at.env, err) {
		return worker, err
	}
	places, err := at.env.Config.Places()
	if err != nil || places.IsNamed && !isRegular(places.Main) || cfg.ProjectDir != "" {
		return nil, control.ErrAbsent // A process in another folder would not read that config alike.
	}
	for starts := 0; ; starts++ {
		client, err := control.OfThisBuild(places)
		if err != nil {
			return nil, cannotStart(err)
		}
		client.Stamp = control.StampOf(cfg) // The lock may have changed since the last try.
		worker, err = at.dial(ctx, client, places)
		// A worker that was just leaving is followed by another, which a second client may have started already.
		// So only a worker that has refused twice, and still listens, is taken at its word.
		isRefused := starts > 0 && !errors.Is(err, control.ErrAbsent)
		if !control.IsUntaken(err) || isRefused && client.IsListening() {
			return worker, err
		} else if starts == maxStarts {
			return nil, cannotStart(errors.New("it ends at once"))
		}
		if err := at.startWorker(ctx, places); err != nil {
			return nil, cmp.Or(context.Cause(ctx), cannotStart(err))
		}
	}
}

const maxStarts = 3

func (at *attachment) startWorker(ctx context.Context, places layers.Places) error {
	if failure := at.startFailure; failure != nil {
		at.startFailure = nil
		return failure
	}
	return ownworker.Start(ctx, places)
}

func cannotStart(cause error) error {
	const text = "no worker could start, so this process starts the servers: "
	return sdk.Tag(errors.New(text+cause.Error()), control.ErrMismatch)
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (at *attachment) dialByHand(ctx context.Context, cfg *config.Config) (relay.Worker, error) {
	places, err := at.env.Config.Places()
	if err != nil {
		return nil, err
	}
	client := control.ByHand(places)
	client.Stamp = control.StampOf(cfg)
	return at.dial(ctx, client, places)
}

func (at *attachment) dial(ctx context.Context, client control.Client, places layers.Places) (relay.Worker, error) {
	req := at.flags.Attachment()
	req.Layers = places
	conn, resp, err := client.Open(ctx, req)
	if err == nil && resp.Process.PID == at.last.PID && resp.Process.Started.Equal(at.last.Started) {
		err = control.Mismatch("it has dropped this client once")
	}
	if err != nil {
		if conn != nil {
			_ = conn.Close()
		}
		return nil, err
	}
	at.last, at.lastPlace = resp.Process, client.Place
	at.env.Stderr.Note("Sharing the sessions of the worker, process %d", resp.Process.PID)
	return conn, nil
}

// next does what a new serve --stdio would. It first gives a worker that was started by hand the time to
// come back, and a config that is being saved the time to become whole.
func (at *attachment) next(ctx context.Context) (relay.Worker, error) {
	if at.own != nil {
		return nil, io.EOF // The daemon's stop method returns the cause.
	}
	at.env.Stderr.Note("The worker has gone")
	at.flags.Resumed = true
	at.gone = slices.DeleteFunc(append(at.gone, time.Now()), func(t time.Time) bool {
		return time.Since(t) > workersGoneWithin
	})
	for deadline := time.Now().Add(workerWait); ; {
		isLate := !time.Now().Before(deadline)
		cfg, err := configSource{&at.env.Config}.Read(nil)
		switch {
		case err == nil && (isLate || at.lastPlace.HasBuild()):
			return at.findOrCarryOnAlone(ctx, cfg)
		case isLate:
			return nil, err
		case err == nil:
			if worker, err := at.dialByHand(ctx, cfg); err == nil {
				return worker, nil
			}
		}
		if err := async.Sleep(ctx, workerInterval); err != nil {
			return nil, err
		}
	}
}

func (at *attachment) findOrCarryOnAlone(ctx context.Context, cfg *config.Config) (relay.Worker, error) {
	if len(at.gone) < maxWorkersGone {
		if worker, err := at.find(ctx, cfg); !source.NoWorkerTook(at.env, err) {
			return worker, err
		}
	}
	return at.carryOnAlone(ctx, cfg)
}

func (at *attachment) carryOnAlone(ctx context.Context, cfg *config.Config) (relay.Worker, error) {
	if err := at.env.RefuseLoop(cfg); err != nil {
		return nil, err
	}
	at.env.Stderr.Note("No worker has taken over, so this process starts the servers")
	at.flags.Watch = true
	requests, toDaemon := io.Pipe()
	fromDaemon, responses := io.Pipe()
	ctx, cancel := context.WithCancel(ctx)
	own := &ownDaemon{responses: fromDaemon, requests: toDaemon, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(own.done)
		defer responses.Close()
		own.err = runDaemon(ctx, at.env, cfg, at.flags, stream{requests, responses}, nil)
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
