package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

// A conn is one connection through a transport plugin, from its opening to its end.
type conn struct {
	opts Options
	// ctx ends with the connection, and running counts the goroutines that it bounds.
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	// stream is set before connected is closed.
	stream    *wire.Stream
	connected chan struct{}
	// err is set before ended is closed.
	ended chan struct{}
	err   error

	negotiated atomic.Pointer[negotiated]
	// lastID numbers the exchanges, and notified is that of the last message that expects no response.
	lastID, notified atomic.Uint64
	// authorized is set once the transport has asked for credentials, and challenged once the server has.
	authorized, challenged atomic.Bool
	output                 redact.Tail
	refusals               refusals
	failures               chan error

	mu sync.Mutex
	// expired is set once failures has been given the session's expiry.
	expired bool
}

func newConn(opts Options) *conn {
	c := &conn{opts: opts, connected: make(chan struct{}), ended: make(chan struct{}), failures: make(chan error, 1)}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.negotiated.Store(new(negotiated))
	return c
}

// connect opens the stream. It calls atEnd when a stream that has opened is over.
func (c *conn) connect(ctx context.Context, dial wire.Dial, atEnd func()) error {
	stream, err := wire.Connect(ctx, c.opts.Conn, dial)
	if err != nil {
		c.stop()
		c.running.Wait()
		defer c.opts.Release()
		return c.explain(err)
	}
	c.stream = stream
	close(c.connected)
	disown := c.opts.Plugin.Adopt(stream.Traits().ProcessGroup)
	stream.AfterEnd(func() {
		err := stream.Err()
		disown(!errors.Is(err, wire.ErrPluginLost) && !errors.Is(err, context.Canceled))
		c.stop()
		atEnd()
		c.err = c.explain(err)
		c.opts.Release()
		close(c.ended)
	})
	return nil
}

// stop ends ctx, after which no goroutine is spawned.
func (c *conn) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cancel()
}

func (c *conn) close() {
	c.stream.Close()
	<-c.ended
	c.running.Wait()
}

// spawn runs f on a goroutine that close waits for, unless the connection is over.
func (c *conn) spawn(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() == nil {
		c.running.Go(f)
	}
}

func (c *conn) traits() sdk.Traits { return c.stream.Traits() }

// version is empty until the handshake is over.
func (c *conn) version() string { return c.negotiated.Load().version }

func (c *conn) modern() bool { return c.negotiated.Load().modern() }

func (c *conn) declares(method string) bool {
	return protocol.Lookup(method).DeclaredIn(c.negotiated.Load().capabilities)
}

func (c *conn) ignoresAuth() bool { return c.opts.Authorize != nil && !c.authorized.Load() }

// timeout is the limit on a request that no caller's own limit covers.
func (c *conn) timeout() clock.Timeout {
	return clock.Timeout{Setting: "connect_timeout", After: c.opts.ConnectTimeout}
}

// log takes a line of the server's output.
func (c *conn) log(line string) {
	c.output.Add(line)
	if c.opts.Log.IsInfo() {
		c.opts.Log.Info(c.opts.Redactor.Excerpt(line, 2000))
	}
}

// reportFailure replaces the last failure, unless that was the expiry: a retired session
// that passed its check would never be replaced.
func (c *conn) reportFailure(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.expired {
		c.expired = errors.Is(err, sdk.ErrSessionExpired)
		pushLatest(c.failures, err)
	}
}
