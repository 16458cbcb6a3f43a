package dial

import (
	"cmp"
	"context"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/plugin/wire"
)

// StartPlugins does all of [Server.Connect] that leaves the server alone. The plugins stay for a while, unused.
func (d *Server) StartPlugins(ctx context.Context) error {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	c, err := d.Resolver().Connection(ctx, d.Entry)
	if err != nil || c.Err != nil || d.Entry.IsInProcess() {
		return cmp.Or(err, c.Err)
	}
	transport, err := d.Dialer.Start(ctx, wire.Transport, c.Transport)
	if err != nil {
		return err
	}
	transport.Release()
	if d.Entry.Auth == nil {
		return nil
	}
	auth, err := d.Dialer.startAuth(ctx, c.Auth, d.Entry.Scope)
	if err == nil {
		auth.Release()
	}
	return err
}

// TrySession opens a session, lists its tools and closes it. Some servers look at credentials only after the handshake.
func (d *Server) TrySession(ctx context.Context) error {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	end := func(s *session.Session) {
		s.Retire()
		s.Close()
	}
	connection, err := d.Connect(ctx, nil, end)
	if err != nil {
		return err
	}
	defer end(connection.Session)
	_, err = connection.Session.List(ctx, nil)
	return err
}

func (d *Server) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return clock.WithTimeout(ctx, clock.Timeout{Setting: "connect_timeout", After: d.Entry.ConnectTimeout})
}
