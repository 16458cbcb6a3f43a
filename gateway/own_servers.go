package gateway

import (
	"cmp"
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// rootsPatience is how long a server waits for the roots of a client that cannot be asked yet. A server
// may need them for its handshake, which that client is waiting for. It then gets none, and is told when they come.
const rootsPatience = 2 * time.Second

// ownServers is what a client needs for its own instances of the servers with scope "session".
type ownServers struct {
	// lists take the place of the endpoint's, which other clients share.
	lists lists
	// reachable is closed once the client's roots can be had.
	reachable chan struct{}

	mu sync.Mutex
	// offered is what the client had declared when its session began. It is nil until then.
	offered []byte
	// given are the roots that a modern client gave with its last call.
	given []*mcp.Root
	// owed means that a server was given no roots because the client could not be asked.
	owed bool
}

// lists returns where the client's lists are kept.
func (c *client) lists() *lists {
	if c.own.hasBegun() && c.run().UsesSession("") {
		return &c.own.lists
	}
	return &c.endpoint.lists
}

func (own *ownServers) hasBegun() bool {
	own.mu.Lock()
	defer own.mu.Unlock()
	return own.offered != nil
}

// beginSession makes the client a session of the host's, unless it is one already. With anew, a
// client that now declares other capabilities gets another session.
func (c *client) beginSession(can capabilities, anew bool) {
	c.own.mu.Lock()
	defer c.own.mu.Unlock()
	hadSession := c.own.offered != nil
	if hadSession && (!anew || string(can.offered()) == string(c.own.offered)) {
		return
	}
	c.own.offered = can.offered()
	opts := c.endpoint.sessionOptions()
	if opts.Capabilities = c.own.offered; can.Roots {
		opts.Roots = c.rootsForOwnServers
	}
	if hadSession {
		c.run().EndSession()
	}
	c.moveToSession(host.NewSession(opts))
}

func (e *endpoint) sessionOptions() host.SessionOptions {
	return host.SessionOptions{Name: cmp.Or(e.opts.Session, e.opts.Name), Environ: e.opts.Environ}
}

// rootsForOwnServers answers a server whether or not a call is running.
func (c *client) rootsForOwnServers(ctx context.Context) ([]*mcp.Root, error) {
	select {
	case <-c.own.reachable:
	case <-time.After(rootsPatience):
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	can := *c.declared.Load()
	c.own.mu.Lock()
	given, canAsk := c.own.given, can.Roots && c.own.isReachable() && c.channel.send.Load() != nil
	c.own.owed = c.own.owed || !canAsk && given == nil
	c.own.mu.Unlock()
	if !canAsk {
		return given, nil
	}
	return c.askerOutside(can).roots(ctx)
}

func (own *ownServers) isReachable() bool {
	select {
	case <-own.reachable:
		return true
	default:
		return false
	}
}

// becameReachable is called when a legacy client has finished its handshake, or has opened its channel.
func (c *client) becameReachable() {
	if c.channel.send.Load() != nil && c.own.noteRoots(nil) {
		go c.run().RootsChanged(c.endpoint.open)
	}
}

// takeRoots takes the result of roots/list that a modern client has given with a call.
func (c *client) takeRoots(ctx context.Context, result rawjson.Object) {
	listed := mcp.ListRootsResult{Roots: []*mcp.Root{}}
	_ = rawjson.Decode(result.Bytes(), &listed) // What is odd in it is left out.
	if c.own.noteRoots(listed.Roots) {
		c.run().RootsChanged(ctx)
	}
}

// noteRoots reports whether a server may hold other roots than the client's. A legacy client gives nil.
func (own *ownServers) noteRoots(given []*mcp.Root) (changed bool) {
	own.mu.Lock()
	defer own.mu.Unlock()
	changed = own.owed || own.given != nil && !reflect.DeepEqual(own.given, given)
	own.given, own.owed = given, false
	if !own.isReachable() {
		close(own.reachable)
	}
	return changed
}
