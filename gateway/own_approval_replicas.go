package gateway

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A balancer may take a person's answer to another replica than the one that has asked. With a store, it still counts:
//
//   - A modern client answers by calling again. The call then begins anew at that replica, with the answer. The call
//     that is parked at the first replica is never sent, since the store lets only one request use the state.
//   - A legacy client answers with a response, which that replica leaves in the store for the first.

const (
	// relayedPrefix begins the id of each request whose response may come through the store.
	relayedPrefix = "approval-"
	relayLifetime = time.Hour
	// maxRelayedBytes is far more than the answer to an approval has.
	maxRelayedBytes = 4 << 10
	// unanswered is in the store while a replica waits for a response.
	unanswered = "null"
)

// A broughtAnswer is one that a modern client has sent with its call.
type broughtAnswer struct {
	// key is that of the call which the person was asked about.
	key    string
	result rawjson.Object
	taken  atomic.Bool
}

// take returns the answer once, and only for the call that the person has seen. b may be nil.
func (b *broughtAnswer) take(key string) (rawjson.Object, bool) {
	if b == nil || b.key != key || b.taken.Swap(true) {
		return nil, false
	}
	return b.result, true
}

// storeKey keeps one person's rows from any other person.
func (e *endpoint) storeKey(id string) string {
	return "own approval 1 " + e.remote.subject + "\n" + id
}

var errSpent = errors.New("the answer in this request has been used; the call was not sent again")

// spend fails for a state that a request has used before, at any replica.
func (e *endpoint) spend(ctx context.Context, state roundState) *jsonrpc.Error {
	err := e.remote.store.Update(ctx, e.storeKey(state.Parked), 2*stateLifetime, func(old []byte) ([]byte, error) {
		if old != nil {
			return nil, errSpent
		}
		return []byte("true"), nil
	})
	if errors.Is(err, errSpent) {
		return failf(jsonrpc.CodeInvalidParams, "%v", errSpent)
	} else if err != nil {
		return failf(jsonrpc.CodeInternalError, "the answer could not be recorded, so the call was not sent; try again")
	}
	return nil
}

// awaitRelayed hands the client the response to one of the gateway's requests, if another replica gets it before stop
// is called. While the store is away, only a response to this replica counts.
func (c *client) awaitRelayed(ctx context.Context, id string) (stop func()) {
	store, key := c.endpoint.remote.store, c.endpoint.storeKey(id)
	_ = store.Update(ctx, key, relayLifetime, func([]byte) ([]byte, error) { return []byte(unanswered), nil })
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		for async.Sleep(ctx, pageInterval) == nil {
			if stored, _ := store.Get(ctx, key); rawjson.IsObject(stored) {
				result, _ := rawjson.ParseObject(stored)
				c.deliver(id, jsonrpc.Message{Fields: result})
				return
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// relay leaves a response for the replica that waits for it. It adds no row, so a client cannot fill the store.
func (e *endpoint) relay(id string, response jsonrpc.Message) {
	if e.remote.store == nil || !strings.HasPrefix(id, relayedPrefix) {
		return
	}
	result := response.Fields.Bytes()
	if response.Error != nil || len(result) > maxRelayedBytes {
		result = []byte(`{"action":"cancel"}`)
	}
	// If this fails, the call is denied when its time is over.
	_ = e.remote.store.Update(e.open, e.storeKey(id), time.Minute, func(old []byte) ([]byte, error) {
		if string(old) != unanswered {
			return old, nil
		}
		return result, nil
	})
}
