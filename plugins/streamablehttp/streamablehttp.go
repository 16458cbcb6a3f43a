// Package streamablehttp is the transport plugin for MCP's Streamable HTTP, in
// every revision from 2025-03-26 on. It has no settings.
package streamablehttp

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/plugins/internal/mcphttp"
	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/serve"
)

// Plugin returns the plugin.
func Plugin() serve.Plugin { return serve.Plugin{Name: "streamablehttp", Transport: &transport{}} }

// Main serves the plugin and exits.
func Main() { serve.Main(Plugin()) }

const (
	sessionHeader = "Mcp-Session-Id"
	// firstSessionless is the revision that dropped sessions, the GET stream
	// and resumption. Revisions are dates, so they compare as text.
	firstSessionless = "2026-07-28"
	goodbyeWait      = 2 * time.Second
)

type transport struct{}

func (*transport) Connect(ctx context.Context, link *sdk.Link) (sdk.Conn, error) {
	if link.Server.URL == "" {
		return nil, errors.New("the streamablehttp transport needs a url")
	}
	client, err := link.HTTPClient()
	if err != nil {
		return nil, err
	}
	c := &conn{url: link.Server.URL, limit: link.MaxMessageBytes, client: client, inbox: make(chan received)}
	c.streamWait = defaultStreamWait
	c.ctx, c.cancel = context.WithCancel(ctx)
	return c, nil
}

type conn struct {
	url    string
	limit  int
	client *http.Client
	inbox  chan received // what belongs to no exchange

	ctx        context.Context // ends at Close
	cancel     context.CancelFunc
	background sync.WaitGroup
	listening  sync.Once
	// opening is closed once the server has answered the first GET, or after streamWait.
	opening    atomic.Pointer[<-chan struct{}]
	streamWait time.Duration

	mu      sync.Mutex
	session session
}

// A session is what a request without a frame must say about itself.
type session struct{ id, version string }

type received struct {
	payload []byte
	err     error
}

func (*conn) Traits() sdk.Traits { return sdk.Traits{Exchanges: true, UsesHeaders: true} }

func (c *conn) Read(ctx context.Context) ([]byte, error) {
	select {
	case r := <-c.inbox:
		return r.payload, r.err
	case <-c.ctx.Done():
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// hand passes r to Read, and returns false if the connection closes first.
func (c *conn) hand(r received) bool {
	select {
	case c.inbox <- r:
		return true
	case <-c.ctx.Done():
		return false
	}
}

func (c *conn) Close() error {
	c.mu.Lock()
	c.cancel()
	s := c.session
	c.mu.Unlock()
	c.background.Wait()
	defer c.client.CloseIdleConnections()
	if s.id == "" {
		return nil
	}
	// Ending the session is a courtesy, which a server is free to refuse.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), goodbyeWait)
	defer cancel()
	if resp, err := c.request(ctx, http.MethodDelete, s, ""); err == nil {
		_ = resp.Body.Close()
	}
	return nil
}

// spawn runs f in a goroutine that Close waits for. After Close it runs f itself,
// which then has nothing to wait for.
func (c *conn) spawn(f func()) {
	c.mu.Lock()
	open := c.ctx.Err() == nil
	if open {
		c.background.Go(f)
	}
	c.mu.Unlock()
	if !open {
		f()
	}
}

// sessionFor returns the session that frame belongs to.
func (c *conn) sessionFor(frame sdk.Frame) session {
	if frame.Method == "initialize" || frame.ProtocolVersion >= firstSessionless {
		return session{version: frame.ProtocolVersion}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if frame.ProtocolVersion != "" {
		c.session.version = frame.ProtocolVersion
	}
	return c.session
}

func (c *conn) startSession(id string) session {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = session{id: id}
	return c.session
}

// request sends a GET or DELETE.
func (c *conn) request(ctx context.Context, method string, s session, lastEventID string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", mcphttp.EventStream)
	for name, value := range map[string]string{
		sessionHeader: s.id, mcphttp.VersionHeader: s.version, "Last-Event-ID": lastEventID,
	} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	return mcphttp.Do(c.client, req, s.id != "")
}
