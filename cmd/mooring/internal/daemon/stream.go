package daemon

import (
	"context"
	"io"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/window"
	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/internal/async"
)

// whenProjectDiffers returns a channel that is closed when a client's folder has gained, lost or changed
// its project's file. The client then belongs to another worker.
func whenProjectDiffers(ctx context.Context, req control.Request) <-chan struct{} {
	differs := make(chan struct{})
	go func() {
		// It takes two looks in a row, since an editor or git may remove a file just before it writes that anew.
		for differed := false; async.Sleep(ctx, lookInterval/2) == nil; {
			differsNow := req.Layers.In(req.Project).Project != req.Layers.Project
			if differed && differsNow {
				close(differs)
				return
			}
			differed = differsNow
		}
	}()
	return differs
}

// serveStream serves the agent that has started a serve --stdio, in this process or in another.
func (d *Daemon) serveStream(ctx context.Context, req control.Request, stream io.ReadWriter) {
	opts := gateway.StreamOptions{
		Name:        "stdio",
		Project:     req.Project,
		Environ:     req.Environ,
		Session:     req.Window.String(),
		Servers:     selectionOf(req),
		Search:      req.Search,
		Only:        req.Only,
		Room:        roomOf(req.Agent),
		Operator:    true,
		HasApprover: func() bool { return d.config.Load().Approver != nil || d.attendance.HasAnybody() },
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if req.Layers.Main != "" && !req.Layers.IsNamed {
		opts.Leave = whenProjectDiffers(ctx, req)
	}
	cfg := d.config.Load()
	if store, err := window.OpenStore(req.Window, cfg.Path); err == nil {
		opts.Store = store
	} else if req.Resumed || req.Only != "" { // The agent may have seen any label, on this stream or on another.
		opts.Seen = cfg.Labels()
	}
	if err := d.gateway.ServeStream(ctx, opts, stream); err != nil {
		d.streams.Stderr.Warn("%v", err)
	}
}
