package gateway

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A client is one connection or session, and one run of the host's.
type client struct {
	endpoint *endpoint
	place    atomic.Pointer[place]
	roots    rootsState
	own      ownServers
	// declared is what a legacy client said in initialize.
	declared atomic.Pointer[capabilities]
	// listed is the list of tools that a legacy client knows, if it has asked for one.
	listed atomic.Pointer[toolList]
	// afterList, if set, is called each time that a legacy client has asked for the tools.
	afterList func()
	// Only a legacy client has a channel, a log level and subscriptions that outlast a request.
	channel channel
	level   atomic.Pointer[string]
	// subscribed has the function that ends each subscription, by its URI.
	subscribed async.Table[string, func()]
	// lapsed has the URIs whose subscriptions were given up while the client's session was unused.
	lapsed async.Table[string, struct{}]

	// running has the client's requests by their ids, and asked has the gateway's requests to the client.
	running async.Table[string, context.CancelFunc]
	asked   async.Table[string, chan jsonrpc.Message]
}

func (e *endpoint) newClient() *client { return e.newClientOn(e.first.Fork(host.Caller{})) }

func (e *endpoint) newClientOn(run *host.Run) *client {
	c, first := &client{endpoint: e}, &place{run: run}
	if e.local {
		first.left = make(chan struct{})
	}
	c.own.reachable = make(chan struct{})
	c.place.Store(first)
	c.declared.Store(new(capabilities))
	return c
}

// handleOneWay handles a message that needs no response, and reports whether it was one.
func (c *client) handleOneWay(m jsonrpc.Message) bool {
	switch {
	case m.Method == "":
		if id := rawjson.String(m.ID); !c.deliver(id, m) {
			c.endpoint.relay(id, m)
		}
	case m.ID != nil:
		return false
	case m.Method == protocol.Initialized:
		c.becameReachable()
		c.listenAgain()
	case m.Method == protocol.RootsChanged:
		go c.run().RootsChanged(c.endpoint.open)
		c.rootsChanged()
		c.listenAgain()
		if c.endpoint.local && c.roots.following.CompareAndSwap(false, true) {
			go c.keepFollowingRoots()
		}
	case m.Method == protocol.Cancelled:
		if cancel, ok := c.running.Get(string(m.Fields.Get("requestId"))); ok {
			cancel()
		}
	}
	return true
}

// deliver reports false unless one of the gateway's requests here waits for the response.
func (c *client) deliver(id string, response jsonrpc.Message) bool {
	waiter, isWaiting := c.asked.Take(id)
	if isWaiting {
		waiter <- response
	}
	return isWaiting
}

// begin lets the client cancel a request by its id, until finish is called.
func (c *client) begin(ctx context.Context, id []byte) (_ context.Context, finish func(), _ *jsonrpc.Error) {
	ctx, cancel := context.WithCancel(ctx)
	if !c.running.Put(string(id), cancel) {
		cancel()
		return nil, nil, failf(jsonrpc.CodeInvalidRequest, "a request with this id is still running")
	}
	return ctx, func() {
		c.running.Take(string(id))
		cancel()
	}, nil
}

// ask sends a request to a legacy client, and waits for its result. It sends on
// another goroutine, so that a client which does not read cannot keep it past ctx.
func (c *client) ask(ctx context.Context, send func(frame), q question) (rawjson.Object, error) {
	if c.endpoint.backlog.full() {
		return nil, errors.New("the client is not reading")
	}
	id, waiter := rand.Text(), make(chan jsonrpc.Message, 1) // Another replica may be asking too.
	if q.approval != "" && c.endpoint.remote.store != nil {
		id = relayedPrefix + id
		defer c.awaitRelayed(ctx, id)()
	}
	c.asked.Put(id, waiter)
	withdrawn := make(chan bool, 1)
	go func() {
		send(newFrame(jsonrpc.Request(rawjson.Quote(id), q.method, q.params)))
		if <-withdrawn {
			send(notification(protocol.Cancelled, rawjson.Object{{Key: "requestId", Value: rawjson.Quote(id)}}))
		}
	}()
	select {
	case m := <-waiter:
		withdrawn <- false
		if m.Error != nil {
			return nil, m.Error
		}
		return m.Fields, nil
	case <-ctx.Done():
		c.asked.Take(id)
		withdrawn <- true
		return nil, context.Cause(ctx)
	}
}
