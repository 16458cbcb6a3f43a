package content

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/uri"
	"github.com/mooring/mooring/internal/secret/redact"
)

// Subscriptions are those that a host keeps open at its servers, each for any number of subscribers.
type Subscriptions struct {
	Life     *async.Life
	Redactor *redact.Redactor

	mu sync.Mutex
	// open is keyed by instance, and then by the server's URI.
	open map[*fleet.Instance]map[string]*subscription
}

type subscription struct {
	instance       *fleet.Instance
	target, normal string
	// subscribers is guarded by the mutex of Subscriptions. Once it is empty, the subscription is ending.
	subscribers map[*subscriber]bool
	end         context.CancelFunc
	// settled is closed when it has first begun, or has failed to with err.
	settled chan struct{}
	err     error
	// ended is closed when the server has been told of its end.
	ended chan struct{}
}

// A Subscriber takes the updates of one subscription. Its functions are called on one goroutine at a time.
type Subscriber struct {
	// MayKnow takes the URI of a resource that has changed, as its server spells it.
	MayKnow func(address string) bool
	// Updated then gets that URI as the subscriber spells it.
	Updated func(uri string)
}

type subscriber struct {
	Subscriber
	request *request.Request
	outbox  async.Outbox
	stopped atomic.Bool
}

func (s *subscriber) tell(shown, address string) {
	if s.MayKnow(address) && !s.stopped.Load() {
		s.Updated(shown)
	}
}

// Add tells a subscriber when the target of an admitted request, or a resource below it, changes.
// ctx bounds only the start.
func (all *Subscriptions) Add(ctx context.Context, r *request.Request, to Subscriber) (stop func(), err error) {
	me := &subscriber{Subscriber: to, request: r}
	me.outbox.Limit = 16 << 10
	me.outbox.Dropped = func(int) { me.tell(r.Asked, r.Target) }
	sub := all.join(r.Held(), me)
	leave := sync.OnceFunc(func() { all.leave(sub, me) })
	select {
	case <-sub.settled:
		err = sub.err
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	if err != nil {
		leave()
		return nil, failure.Of(r.Server, failure.Classify(err))
	}
	return leave, nil
}

func (all *Subscriptions) join(in *fleet.Instance, me *subscriber) *subscription {
	target := me.request.Target
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.open == nil {
		all.open = map[*fleet.Instance]map[string]*subscription{}
	}
	if all.open[in] == nil {
		all.open[in] = map[string]*subscription{}
	}
	before := all.open[in][target]
	if before != nil && len(before.subscribers) > 0 {
		before.subscribers[me] = true
		return before
	}
	ctx, end := context.WithCancel(all.Life)
	sub := &subscription{
		instance:    in,
		target:      target,
		normal:      uri.Normal(target),
		subscribers: map[*subscriber]bool{me: true},
		end:         end,
		settled:     make(chan struct{}),
		ended:       make(chan struct{}),
	}
	all.open[in][target] = sub
	all.Life.Go(func() {
		if before != nil { // Otherwise its unsubscribing could end this one.
			<-before.ended
		}
		sub.keepOpen(ctx, func() { all.Updated(in, target) })
		all.forget(sub)
	})
	return sub
}

func (all *Subscriptions) leave(sub *subscription, me *subscriber) {
	me.stopped.Store(true)
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(sub.subscribers, me)
	if len(sub.subscribers) == 0 {
		sub.end()
	}
}

func (all *Subscriptions) forget(sub *subscription) {
	all.mu.Lock()
	defer all.mu.Unlock()
	close(sub.ended)
	open := all.open[sub.instance]
	if open[sub.target] == sub {
		delete(open, sub.target)
	}
	if len(open) == 0 {
		delete(all.open, sub.instance)
	}
}

// Updated tells the subscribers to a resource, if the entry in force allows that resource. It does not block.
func (all *Subscriptions) Updated(in *fleet.Instance, address string) {
	s := in.Now()
	if s == nil || len(address) > maxURIBytes || s.Catalog.AllowResource(address) != nil {
		return
	}
	exact, below := all.to(in, uri.Normal(address))
	put := func(to *subscriber, shown string) {
		if to.request.View().Includes(s) {
			to.outbox.Put(len(shown), func() { to.tell(shown, address) })
		}
	}
	for _, to := range exact {
		put(to, to.request.Asked)
	}
	for _, to := range below {
		switch {
		case all.Redactor.For(in.Key().Subject).Contains([]byte(address)):
			put(to, to.request.Asked)
		case to.request.Qualified():
			put(to, uri.Qualify(in.Name(), address))
		default:
			put(to, uri.WithScheme(address))
		}
	}
}

// to returns the subscribers to a URI, and those to a folder that it lies in.
func (all *Subscriptions) to(in *fleet.Instance, normal string) (exact, below []*subscriber) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, sub := range all.open[in] {
		rest, within := strings.CutPrefix(normal, sub.normal)
		if within && rest == "" {
			exact = slices.AppendSeq(exact, maps.Keys(sub.subscribers))
		} else if within && (strings.HasSuffix(sub.normal, "/") || strings.ContainsAny(rest[:1], "/#?")) {
			below = slices.AppendSeq(below, maps.Keys(sub.subscribers))
		}
	}
	return exact, below
}
