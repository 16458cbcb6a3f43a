package daemon

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// A worker is the daemon as its socket sees it. It is a [control.Worker].
type worker struct {
	daemon *Daemon
	stop   func()
	// occupancy is nil unless the worker has started by itself.
	occupancy *occupancy

	mu       sync.Mutex
	attached []*control.Request
}

func (w *worker) Reload(ctx context.Context) (host.Changes, error) { return w.daemon.reload(ctx) }

func (w *worker) Stop() { w.stop() }

// mismatch says why the worker cannot serve a command, or returns "".
func (w *worker) mismatch(req control.Request, stamp control.Stamp) string {
	d := w.daemon
	identity, cfg := d.access.Load().identity, d.config.Load()
	switch {
	case identity == nil:
		return "it is reloading"
	case req.Only != "" && !req.Resumed && !MayBeEntry(cfg, req.Only, req.Agent):
		return "it has no such server"
	case stamp == control.Stamp{}:
		onDisk, err := d.source.Read(nil)
		if err != nil {
			return "the config is not valid"
		}
		stamp = control.StampOf(onDisk)
	}
	claim := control.Claim{Stamp: stamp, Environ: req.Environ, Covers: selectionOf(req)}
	return identity.Difference(cfg, claim, d.flags.Place)
}

// catchUp takes up an edit to the config now, if the worker would soon do so by itself.
func (w *worker) catchUp(ctx context.Context) {
	if d := w.daemon; d.flags.Watch {
		d.reloading.Lock()
		defer d.reloading.Unlock()
		if d.changed() {
			_, _ = d.reloadAndLog(ctx, byItself) // It has reported its failure, and the command then finds a mismatch.
		}
	}
}

func (w *worker) Admit(ctx context.Context, req control.Request, stamp control.Stamp) (leave func(), err error) {
	if w.mismatch(req, stamp) != "" {
		w.catchUp(ctx)
		if reason := w.mismatch(req, stamp); reason != "" {
			return nil, control.Mismatch(reason)
		}
	}
	if w.occupancy == nil {
		return func() {}, nil
	}
	leave, ok := w.occupancy.enter(req.Op == control.Attach)
	if !ok {
		return nil, control.Mismatch("it is stopping")
	}
	if err = w.startWanted(ctx, req); err == nil && req.Op == control.Attach {
		err = w.awaitShared(ctx, req)
	}
	if err != nil {
		leave()
		return nil, err
	}
	return leave, nil
}

// startWanted sends a client elsewhere if the reload that starts its servers is refused for the sake of other servers.
func (w *worker) startWanted(ctx context.Context, req control.Request) error {
	d := w.daemon
	d.reloading.Lock()
	defer d.reloading.Unlock()
	forget := d.demand.add(req, d.config.Load())
	if forget == nil {
		return nil
	}
	if _, err := d.reloadLocked(ctx, byItself); err != nil {
		forget()
		return control.Mismatch("it cannot reload; see: mooring logs")
	}
	return nil
}

// awaitShared waits for the shared servers of a stream, as the stream's own host would while it opens.
// It fails if a required one is down, unless the agent is connected already.
func (w *worker) awaitShared(ctx context.Context, req control.Request) error {
	covers := selectionOf(req)
	opts := host.RunOptions{BestEffort: true}
	opts.Servers = func(s *config.Server) bool { return s.Scope == config.ScopeShared && covers(s) }
	run, err := w.daemon.host.NewRun(opts)
	if err != nil {
		return err
	}
	briefly, cancel := context.WithTimeout(ctx, req.StartWait)
	defer cancel()
	var connecting sync.WaitGroup
	for _, s := range run.Servers() { // A failure is in the server's report.
		if s.Required && s.State != host.StateIdle {
			connecting.Go(func() { _ = run.Connect(ctx, s.Name, nil) })
		} else if s.State == host.StateConnecting && s.Tools == nil {
			connecting.Go(func() { _ = run.Connect(briefly, s.Name, nil) })
		}
	}
	connecting.Wait()
	opts.BestEffort = req.Resumed
	_, err = w.daemon.host.NewRun(opts)
	return err
}

func (w *worker) Attach(ctx context.Context, req control.Request, stream io.ReadWriter) {
	w.update(func() { w.attached = append(w.attached, &req) })
	defer w.update(func() {
		w.attached = slices.DeleteFunc(w.attached, func(other *control.Request) bool { return other == &req })
	})
	w.daemon.serveStream(ctx, req, stream)
}

func (w *worker) Attached() (all []control.Request) {
	w.update(func() {
		for _, req := range w.attached {
			all = append(all, *req)
		}
	})
	return all
}

func (w *worker) update(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}
