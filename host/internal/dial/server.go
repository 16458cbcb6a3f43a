package dial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/inprocess"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/host/internal/supervise"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

// A Server opens one entry's sessions, one at a time.
type Server struct {
	Dialer *Dialer
	Entry  resolve.Target
	// Resolver returns the resolver of the config in force.
	Resolver func() *resolve.Resolver
	// InProcess serves an entry that is in this process, if the program has given one.
	InProcess inprocess.Server
	// These are passed on in [session.Options].
	Roots        func(context.Context) (rawjson.Object, error)
	Log          hclog.Logger
	Capabilities []byte
	Listeners    func() []session.Caller
	Notify       func(method, uri string)
	// skipProbe is set while the server is known to die of the probe.
	skipProbe bool
}

// Connect is for [supervise.Options].
func (d *Server) Connect(
	ctx context.Context, login sdk.LoginUI, discard func(*session.Session),
) (supervise.Connection, error) {
	c, err := d.Dialer.Resolve(ctx, d.Resolver(), d.Entry)
	if err != nil {
		return supervise.Connection{}, err
	}
	open := func() (*session.Session, error) {
		s, err := d.open(ctx, c, login)
		if err != nil && s != nil {
			discard(s)
		}
		return s, err
	}

	s, err := open()
	if errors.Is(err, session.ErrProbeFatal) && !errors.Is(err, wire.ErrPluginLost) {
		d.skipProbe = true
		s, err = open()
	}
	if errors.Is(err, sdk.ErrSessionExpired) { // The server restarted during the handshake.
		s, err = open()
	}
	if d.Entry.Transport == nil && d.Entry.Protocol != protocol.Modern && suggestsSSE(err) {
		c.Transport = d.Resolver().Plugin(ctx, &config.Use{Plugin: "sse"})
		var sseErr error
		s, sseErr = open()
		switch {
		case sseErr == nil || errors.Is(sseErr, sdk.ErrLoginRequired):
			err = sseErr
		case s == nil && suggestsSSE(sseErr): // The GET was refused as the POST was.
			err = fmt.Errorf("%w; it does not speak the older SSE transport either", err)
		default:
			err = fmt.Errorf("%s; over the older SSE transport: %w", redact.WithoutOutput(err), sseErr)
		}
	}
	if suggestsWrongURL(err) {
		endpoint := resolve.Endpoint(d.Entry.Server, d.Dialer.Redactor)
		err = fmt.Errorf("%w; check that an MCP server is running at %s", err, endpoint)
	}
	if refusesCredentials(err) && d.Entry.Subject != "" && d.Entry.PersonalKeys() != nil {
		err = sdk.Tag(err, sdk.ErrLoginRequired) // The person can enter another key.
	}
	d.skipProbe = d.skipProbe && err == nil
	transport := cmp.Or(c.Transport.Spec.Name, d.Entry.TransportName())
	return supervise.Connection{Session: s, Transport: transport, Digest: c.Digest}, err
}

// suggestsSSE is true of the refusals that a server of the older transport gives a POST. A server
// that has begun a session, and lost it during the handshake, has shown that it has the newer transport.
func suggestsSSE(err error) bool {
	if session.ModernRefusal(err) || errors.Is(err, sdk.ErrSessionExpired) {
		return false
	}
	switch session.HTTPStatus(err) {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed:
		return true
	}
	return false
}

func refusesCredentials(err error) bool {
	status := session.HTTPStatus(err)
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

// suggestsWrongURL is true of an HTTP error that asks neither for credentials nor for time.
func suggestsWrongURL(err error) bool {
	switch session.HTTPStatus(err) {
	case 0, http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return false
	}
	return true
}

func (d *Server) open(ctx context.Context, c resolve.Connection, login sdk.LoginUI) (*session.Session, error) {
	opts := session.Options{
		Server:          c.Server,
		MaxMessageBytes: d.Entry.MaxMessageBytes,
		ConnectTimeout:  d.Entry.ConnectTimeout,
		Protocol:        d.Entry.Protocol,
		Capabilities:    d.Capabilities,
		HasSecrets:      d.Entry.Secrets() != nil || d.Entry.PersonalKeys() != nil,
		Roots:           d.Roots,
		Listeners:       d.Listeners,
		Notify:          d.Notify,
		Log:             d.Log,
		Redactor:        d.Dialer.Redactor.For(c.KeysOf),
		Sandbox:         d.sandboxOf(c.Server),
	}
	if d.Dialer.Identity.Name != "" {
		opts.Identity, _ = rawjson.Marshal(d.Dialer.Identity)
	}
	if d.skipProbe {
		opts.Protocol = protocol.LatestLegacy
	}
	if d.Entry.IsInProcess() {
		return inprocess.Open(ctx, d.InProcess, opts)
	}
	plugin, err := d.Dialer.Start(ctx, wire.Transport, c.Transport)
	if err != nil {
		return nil, err
	}
	if err := checkConfines(plugin.Process, c.Server); err != nil {
		plugin.Release()
		return nil, err
	}
	opts.Conn, opts.Plugin, opts.PipeSocket = plugin.Process.Conn, plugin.Process, plugin.Process.NewSocketPath()
	opts.Settings, opts.Release = plugin.Settings, plugin.Release
	if dir, err := d.Dialer.StateDir(); err == nil {
		opts.Server = plugin.For(c.Server, dir)
	}
	if d.Entry.Auth != nil {
		relay, err := d.Dialer.Relay(ctx, c, d.Entry.Scope, d.Resolver().Registry.Config)
		if err != nil {
			plugin.Release()
			return nil, err
		}
		opts.Authorize, opts.Observe = relay.Authorize, relay.Observe
		opts.Release = func() {
			relay.Close()
			plugin.Release()
		}
		signs, err := relay.Signs(ctx)
		if err != nil {
			opts.Release()
			return nil, err
		}
		if signs {
			opts.Signer = relay
		}
	}
	return session.Open(ctx, opts, login)
}
