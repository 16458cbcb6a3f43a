package host

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/sdk"
)

// Suspended is a call that waits for input, and that the host keeps nothing of. Only a
// request to a modern server that needed no approval can be. See [Toolset.Resuming].
type Suspended struct {
	Requests []InputRequest
	// State is the server's, and not redacted. Keep it where nobody can read or change it.
	State json.RawMessage
}

// Resuming returns the same tools, for making again a request that was suspended, on any host with
// the same config. responses are MCP's results to its [Suspended.Requests], by their keys. The request
// meets the policy again, and starts anew if state is nil or it can no longer be suspended.
func (ts *Toolset) Resuming(state json.RawMessage, responses map[string]json.RawMessage) *Toolset {
	resuming := *ts
	resuming.state, resuming.responses = state, responses
	return &resuming
}

// maySuspend is false for a request that needed approval, whose state could be replayed in place of another's.
// It is also false once the request has marked a label or counted against a rate,
// since its next round would meet those.
func (op *operation) maySuspend() bool {
	settled := &op.Settled
	modern := settled.Session.Protocol() == protocol.Modern
	return op.Who.Defers && modern && settled.Decision == request.Allowed && !settled.LeftTrace()
}

// A deferral serves a call that can be suspended.
type deferral struct {
	op *operation
	// responses serve one round, and spent means that this has come.
	responses map[string]json.RawMessage
	spent     bool
	// requests are those that suspend the call.
	requests []InputRequest
}

// suspend reports whether the caller defers any of the requests that a server requires, and has not answered them all.
func (d *deferral) suspend(required rawjson.Object) bool {
	if d.spent {
		d.responses = nil
	}
	d.spent = true
	var deferred []InputRequest
	for _, q := range session.Questions(required) {
		req, err := d.op.readRequest(q)
		if err != nil { // Answering it fails the call.
			return false
		}
		req.Key = q.Key
		if req.deferredBy(d.op.caller()) {
			deferred = append(deferred, req.InputRequest)
		}
	}
	if slices.ContainsFunc(deferred, func(req InputRequest) bool { return !rawjson.IsObject(d.responses[req.Key]) }) {
		d.requests = deferred
	}
	return d.requests != nil
}

// answer gives a deferred request its response. A task's questions have no keys, and so go to the caller.
func (d *deferral) answer(ctx context.Context, q session.Question) (rawjson.Object, error) {
	req, err := d.op.readRequest(q)
	if err != nil {
		return nil, err
	}
	given := response(d.responses[q.Key])
	if given == nil || q.Key == "" || !req.deferredBy(d.op.caller()) {
		return d.op.supply(ctx, req, *d.op.caller())
	}
	return d.op.supply(ctx, req, Caller{Elicitor: given, Sampler: given.sample, Roots: given.roots})
}

// A response was given ahead of its request, to [Toolset.Resuming].
type response []byte

func (r response) Elicit(context.Context, sdk.Elicitation) (sdk.Answer, error) {
	fields, err := rawjson.ParseObject(r)
	return sdk.Answer{Action: sdk.Action(fields.String("action")), Content: fields.Get("content"), AsShown: true}, err
}

func (r response) sample(context.Context, SamplingRequest) (*mcp.CreateMessageWithToolsResult, error) {
	result := new(mcp.CreateMessageWithToolsResult)
	return result, rawjson.Decode(r, result)
}

func (r response) roots(context.Context) ([]*mcp.Root, error) {
	var result mcp.ListRootsResult
	err := rawjson.Decode(r, &result)
	return result.Roots, err
}
