package gateway

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A channel takes what a legacy client is sent outside any request.
type channel struct {
	mu sync.Mutex
	// send is nil while the client has no stream for such messages.
	send atomic.Pointer[func(frame)]
	// stop ends the client's listening at the host.
	stop func()
}

// notify sends a notification outside any request. It is dropped if the client has no channel.
func (c *client) notify(method string, params rawjson.Object) {
	c.sendOutside(notification(method, params))
}

func (c *client) sendOutside(f frame) {
	if send := c.channel.send.Load(); send != nil {
		(*send)(f)
	}
}

// openChannel has send take what is for the client until closeChannel is called, or until it is replaced.
func (c *client) openChannel(send func(frame)) (closeChannel func()) {
	c.channel.send.Store(&send)
	return func() {
		if c.channel.send.CompareAndSwap(&send, nil) {
			c.listenAgain()
		}
	}
}

// listenAgain tells the host what the client now wants, which is nothing if it has no channel.
func (c *client) listenAgain() {
	c.channel.mu.Lock()
	defer c.channel.mu.Unlock()
	if stop := c.channel.stop; stop != nil {
		defer stop()
	}
	c.channel.stop = nil
	if c.channel.send.Load() == nil {
		return
	}
	a := c.askerOutside(*c.declared.Load())
	caller := host.Caller{Roots: a.roots, Log: c.endpoint.logTo(c.sendOutside), LogLevel: c.logLevel()}
	caller.Notify = c.endpoint.notifyTo(c.sendOutside)
	c.channel.stop = c.run().Tools().As(caller).Listen(func(list string) { c.notify(listChanged[list], nil) })
}

// askerOutside puts questions to a legacy client through its channel.
func (c *client) askerOutside(can capabilities) *asker {
	return &asker{can: can, ask: func(ctx context.Context, q question) (rawjson.Object, error) {
		return c.ask(ctx, c.sendOutside, q)
	}}
}

// announceChanges tells a legacy client of each change to the tools since c.listed, which must be set.
func (c *client) announceChanges(ctx context.Context, send func(frame)) {
	c.watchTools(ctx, c.listed.Load(), func(next *toolList) {
		c.listed.Store(next)
		send(notification(protocol.ToolsChanged, nil))
	})
}
