package gateway

import (
	"context"
	"errors"
	"sync"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A notifier sends a notification to a client.
type notifier func(method string, params rawjson.Object)

// subscribeTo calls notify with each update of a resource, until stop is called. name is the client's own.
func (c *client) subscribeTo(ctx context.Context, name, uri string, notify notifier) (stop func(), _ error) {
	e := c.endpoint
	if !e.subscriptionSlots.TryAcquire(1) {
		return nil, errSubscriptions
	}
	caller := host.Caller{Name: e.callerName(), Client: name, Address: addressIn(ctx), Claims: claimsIn(ctx)}
	unsubscribe, err := c.run().Tools().As(caller).Subscribe(ctx, uri, func(updated string) {
		notify(protocol.ResourceUpdated, rawjson.Object{{Key: "uri", Value: rawjson.Quote(updated)}})
	})
	if err != nil {
		e.subscriptionSlots.Release(1)
		return nil, err
	}
	end := sync.OnceFunc(func() {
		unsubscribe()
		e.subscriptionSlots.Release(1)
	})
	unwatch := context.AfterFunc(e.open, end)
	return func() {
		unwatch()
		end()
	}, nil
}

func subscribe(ctx context.Context, c *client, r *request) (result, *jsonrpc.Error) {
	if err := c.keepSubscribed(ctx, r.Fields.String("uri")); err != nil {
		return result{}, c.translator(r).protocolError(err)
	}
	return result{}, nil
}

// keepSubscribed makes a legacy client's subscription, unless it has that already.
func (c *client) keepSubscribed(ctx context.Context, uri string) error {
	if _, subscribed := c.subscribed.Get(uri); subscribed {
		return nil
	}
	stop, err := c.subscribeTo(ctx, c.declared.Load().Client, uri, c.notify)
	if err == nil && !c.subscribed.Put(uri, stop) {
		stop()
	}
	return err
}

func unsubscribe(_ context.Context, c *client, r *request) (result, *jsonrpc.Error) {
	uri := r.Fields.String("uri")
	c.lapsed.Take(uri)
	if stop, ok := c.subscribed.Take(uri); ok {
		stop()
	}
	return result{}, nil
}

// suspendSubscriptions ends a legacy client's subscriptions until [client.resumeSubscriptions].
func (c *client) suspendSubscriptions() {
	for uri, stop := range c.subscribed.TakeAll() {
		stop()
		if c.lapsed.Len() < maxSubscriptions {
			c.lapsed.Put(uri, struct{}{})
		}
	}
}

// resumeSubscriptions takes up the subscriptions that have lapsed, and reports each resource as updated, since an
// update may have been missed. If a resource's server fails, it tries again until ctx ends.
func (c *client) resumeSubscriptions(ctx context.Context) {
	for {
		for uri := range c.lapsed.TakeAll() {
			if err := c.keepSubscribed(ctx, uri); err == nil {
				c.notify(protocol.ResourceUpdated, rawjson.Object{{Key: "uri", Value: rawjson.Quote(uri)}})
			} else if !errors.Is(err, host.ErrNotFound) {
				c.lapsed.Put(uri, struct{}{})
			}
		}
		if c.lapsed.Len() == 0 || async.Sleep(ctx, subscriptionGrace) != nil {
			return
		}
	}
}

// resubscribe moves a legacy client's subscriptions to a project. It gives way to the next move.
func (c *client) resubscribe(at *place) {
	ctx, cancel := context.WithCancel(c.endpoint.open)
	defer cancel()
	go func() {
		at.awaitLeaving(ctx)
		cancel()
	}()
	c.roots.resubscribing.Lock()
	defer c.roots.resubscribing.Unlock()
	if at == c.place.Load() {
		c.suspendSubscriptions()
		c.resumeSubscriptions(ctx)
	}
}
