package gateway

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// listChanged has the notification for each list that the host says has changed.
var listChanged = map[string]string{
	"tools":     protocol.ToolsChanged,
	"resources": protocol.ResourcesChanged,
	"prompts":   protocol.PromptsChanged,
}

// A listener is one subscriptions/listen of a modern client.
type listener struct {
	client *client
	reply  *reply
	// name is the one that the client gives itself.
	name string
	// wanted is what the client has asked to be told, and tag is the _meta that ties a message to its request.
	wanted, tag rawjson.Object

	// gate keeps notifications after the acknowledgement, and before the response.
	gate sync.RWMutex
	over bool
}

// listen serves a modern client's subscription, and returns when that is over.
func listen(ctx context.Context, c *client, r *request) (result, *jsonrpc.Error) {
	ctx, cancel := c.endpoint.whileAdmitted(ctx)
	defer cancel()
	defer c.run().Hold()()
	wanted := r.Fields.Object("notifications")
	if wanted.Get("taskIds") != nil && !r.can.Tasks {
		return result{}, missingTasks.refusal(missingTasks.reason)
	}
	uris, err := rawjson.ParseArray(wanted.Get("resourceSubscriptions"))
	if len(uris) > maxSubscriptions || errors.Is(err, rawjson.ErrTooWide) {
		const text = "a client may subscribe to %d resources at most"
		return result{}, failf(jsonrpc.CodeInvalidParams, text, maxSubscriptions)
	}
	meta := rawjson.Object{{Key: protocol.MetaSubscription, Value: r.ID}}
	l := &listener{client: c, reply: &r.reply, name: r.clientName(), wanted: wanted}
	l.tag = rawjson.Object{{Key: "_meta", Value: meta.Bytes()}}

	seen := c.tools(r.can.listKind())
	l.begin(ctx, uris)
	c.watchTools(ctx, seen, func(*toolList) { l.changed("tools") })
	l.end()
	return result{fields: l.tag}, nil
}

// begin listens at the host until ctx ends, and tells the client what it has agreed to.
func (l *listener) begin(ctx context.Context, uris [][]byte) {
	l.gate.Lock()
	defer l.gate.Unlock()
	at := l.client.place.Load()
	uris, stop := l.listenHere(ctx, uris)
	go l.followMoves(ctx, at, uris, stop)

	var agreed rawjson.Object
	for _, key := range []string{"toolsListChanged", "resourcesListChanged", "promptsListChanged"} {
		if l.wanted.True(key) {
			agreed = agreed.With(key, []byte("true"))
		}
	}
	if uris != nil {
		agreed = agreed.With("resourceSubscriptions", rawjson.Array(uris))
	}
	l.reply.send(notification(protocol.Acknowledged, l.tag.With("notifications", agreed.Bytes())))
}

// followMoves follows the client from one project to the next, until ctx ends. stop ends the listening in the first.
func (l *listener) followMoves(ctx context.Context, at *place, uris [][]byte, stop func()) {
	for at.awaitLeaving(ctx) {
		stop()
		at = l.client.place.Load()
		_, stop = l.listenHere(ctx, uris)
		l.changed("resources")
		l.changed("prompts")
	}
	stop()
}

// listenHere listens in the client's present project, and returns those of the URIs that it could subscribe to.
func (l *listener) listenHere(ctx context.Context, uris [][]byte) (subscribed [][]byte, stop func()) {
	stops := []func(){l.client.run().Tools().Listen(l.changed)}
	for _, uri := range uris {
		if stop, err := l.client.subscribeTo(ctx, l.name, rawjson.String(uri), l.notify); err == nil {
			subscribed, stops = append(subscribed, uri), append(stops, stop)
		}
	}
	return subscribed, func() {
		for _, stop := range stops {
			stop()
		}
	}
}

func (l *listener) changed(list string) {
	if l.wanted.True(list + "ListChanged") {
		l.notify(listChanged[list], nil)
	}
}

func (l *listener) notify(method string, params rawjson.Object) {
	l.gate.RLock()
	defer l.gate.RUnlock()
	if !l.over {
		l.reply.send(notification(method, slices.Concat(l.tag, params)))
	}
}

// end returns once no notification is being sent, and none will be.
func (l *listener) end() {
	l.gate.Lock()
	defer l.gate.Unlock()
	l.over = true
}
