// Package daemon is mooring serve: a host behind the worker's socket and the MCP
// endpoints, which follows its config.
package daemon

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/collector"
	"github.com/mooring/mooring/internal/state/layers"
	"github.com/mooring/mooring/internal/version"
)

// Streams are the command's.
type Streams struct {
	// Reader and Writer are standard input and output.
	io.Reader
	io.Writer
	Stderr *terminal.Output
	Log    hclog.Logger
	// Events is for mooring logs alone, and takes what Stderr has been told in other words.
	Events hclog.Logger
}

// A Source has the daemon's config as it is by now.
type Source interface {
	// Read takes [config.LayerOptions.Previous], which may be nil.
	Read(previous *config.Config) (*config.Config, error)
	Places() (layers.Places, error)
}

// A Daemon is used in the order of [Listen], HostOptions, Prepare, Serve and Close.
type Daemon struct {
	streams Streams
	flags   Flags
	source  Source
	// references returns a resolver for a config's variables and secrets, which works until done is called.
	references func(*config.Config) (_ config.Resolver, done func(), _ error)
	host       *host.Host
	gateway    *gateway.Gateway
	// socket and web are nil if it does not listen there.
	socket *control.Socket
	web    *webServer
	// isWorker means that commands share its sessions. Otherwise its socket is only for restart and approve.
	isWorker   bool
	attendance control.Attendance
	demand     demand
	// hangups and changes are the reasons to reload.
	hangups chan os.Signal
	changes <-chan change

	// reloading is held while these two are replaced.
	reloading sync.Mutex
	config    atomic.Pointer[config.Config]
	access    atomic.Pointer[access]
}

// Listen claims the daemon's addresses.
func Listen(
	ctx context.Context, cfg *config.Config, flags Flags, streams Streams,
	source Source, opts host.Options,
) (*Daemon, error) {
	d := &Daemon{streams: streams, flags: flags, source: source, hangups: make(chan os.Signal, 1)}
	d.references = func(cfg *config.Config) (config.Resolver, func(), error) {
		plugins, err := host.OpenPlugins(cfg, opts)
		if err != nil {
			return config.Resolver{}, nil, err
		}
		return plugins.References(ctx), plugins.Close, nil
	}
	first, err := d.accessFor(cfg)
	if err != nil {
		return nil, err
	}
	d.config.Store(cfg)
	d.access.Store(first)
	slack := uint64(4 << 20)
	if flags.Listen != "" { // HTTP makes more garbage for each call.
		slack = 16 << 20
	}
	collector.Pace(slack)
	signal.Notify(d.hangups, syscall.SIGHUP)
	// Without this, a write to a log that nobody has open would end the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if flags.Listen != "" {
		if d.web, err = d.listen(first); err != nil {
			return nil, err
		}
	}
	if flags.NoWorker {
		return d, nil
	} else if flags.Stdio {
		d.listenBeside()
		return d, nil
	}
	d.socket, err = control.Listen(cfg.Path, flags.Place)
	switch {
	case err == nil:
		d.isWorker = true
	case d.web == nil:
		return nil, err
	case errors.Is(err, control.ErrTaken):
		d.streams.Stderr.Note("Another worker is running for this config, so this one serves only HTTP")
		d.listenBeside()
	default:
		d.socket = nil
		d.streams.Stderr.Warn("commands cannot share these sessions, so this serves only HTTP: %v", err)
	}
	return d, nil
}

func (d *Daemon) listenBeside() {
	socket, err := control.ListenBeside(d.config.Load().Path)
	if err != nil {
		d.streams.Log.Info("mooring restart and mooring approve cannot reach this process", "error", err)
		return
	}
	d.socket = socket
}

// Close gives up the addresses.
func (d *Daemon) Close() {
	if d.socket != nil {
		d.socket.Close()
	}
	if d.web != nil {
		d.web.close()
	}
}

// HostOptions adds to opts, which have an OnChange, what the daemon needs of its host.
func (d *Daemon) HostOptions(opts host.Options) host.Options {
	opts.StartWait = max(d.flags.StartWait, time.Nanosecond)
	if others := opts.OnChange; d.web != nil {
		opts.OnCall, opts.OnChange = d.web.metrics.OnCall, func(s host.ServerReport) {
			d.web.metrics.OnChange(s)
			others(s)
		}
	}
	if d.web != nil && d.web.store != nil {
		opts.Store = d.web.store
	}
	if d.web != nil && d.web.keys.Store != nil {
		opts.PersonalKey = d.web.keys.Get
	}
	if d.flags.Stdio { // Nobody could use the others.
		opts.Servers = d.flags.Covers
	} else if d.startedByItself() {
		opts.Servers = d.demand.wants
	}
	return opts
}

func (d *Daemon) startedByItself() bool { return d.flags.Place.HasBuild() }

// Prepare fails if a run could not start on h. With --watch, it watches until ctx ends.
func (d *Daemon) Prepare(ctx context.Context, h *host.Host) (err error) {
	if _, err := h.NewRun(host.RunOptions{BestEffort: d.startedByItself() || d.flags.Resumed}); err != nil {
		return err
	}
	d.host, d.gateway = h, gateway.New(h)
	if d.web != nil {
		d.warnOfProjects()
		err = d.route()
	}
	if err == nil && d.flags.Watch {
		d.changes, err = d.watch(ctx)
	}
	return err
}

// Serve returns when ctx ends or the one client leaves, and calls have drained.
func (d *Daemon) Serve(ctx context.Context) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	calls, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	exposed := list(d.exposed())
	process := control.Process{PID: os.Getpid(), Version: version.String(), Started: time.Now()}
	if d.web != nil {
		process.Listen = d.web.url
	}

	w := &worker{daemon: d, stop: stop}
	if d.startedByItself() {
		w.occupancy = newOccupancy(d.flags.Idle, stop)
	}
	var wg sync.WaitGroup
	wg.Go(func() { d.reloadOnDemand(ctx) })
	if d.isWorker {
		d.streams.Stderr.Note("Commands on this config share its sessions, through %s", d.socket.Path)
	}
	if d.socket != nil {
		server := &control.Server{Host: d.host, Process: process, Attendance: &d.attendance, Worker: w}
		wg.Go(func() { server.Serve(calls, d.socket) })
		context.AfterFunc(ctx, d.socket.Close)
	}
	if d.web != nil {
		d.streams.Stderr.Note("MCP at %s, exposing %s", d.web.url, exposed)
		if p := d.web.provider.Load(); p != nil {
			d.streams.Stderr.Note("People sign in at %s, to use %s", p.Issuer, p.Resource)
		}
		wg.Go(func() {
			defer stop()
			err = d.web.serve(ctx, calls)
		})
	}
	if d.flags.Stdio {
		d.streams.Stderr.Note("MCP on standard input and output, exposing %s", exposed)
		wg.Go(func() {
			defer stop()
			w.Attach(calls, d.flags.Attachment(), d.streams)
		})
	}
	<-ctx.Done()
	d.gateway.Drain()
	defer time.AfterFunc(d.flags.Drain, abort).Stop()
	wg.Wait()
	return err
}

func (d *Daemon) warnOfProjects() {
	for _, s := range d.config.Load().Servers {
		if d.flags.Covers(&s) && NeedsProject(s) {
			d.streams.Stderr.Warn(`server %q has scope = "project", so clients of --listen cannot use it`, s.Name)
		}
	}
}

func (d *Daemon) exposed() (names []string) {
	for _, s := range d.config.Load().Servers {
		if d.flags.Covers(&s) {
			names = append(names, s.Name)
		}
	}
	return names
}
