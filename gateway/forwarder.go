package gateway

import (
	"context"

	"go.opentelemetry.io/otel/propagation"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/plugin/login"
)

// A forwarder takes one request to the host, and brings its outcome back. It has three ways to do so:
//
//   - call waits on the request's own goroutine, which is the common case.
//   - callInRounds is for a modern client that may be asked for input, which it gives by calling again.
//   - callPending lets the call outlast its request, as a parked call or as a task.
//
// Its methods take it by value, so that the common case does not allocate it.
type forwarder struct {
	client *client
	req    *request
	send   sender
	// can is what the client may be asked during this request.
	can capabilities
	// run is the client's run in the project that the request is for.
	run *host.Run
	// project is set once a modern client has given its roots for the request.
	project *string
	// brought is set if the request has an approval that another replica has asked for.
	brought *broughtAnswer
}

// forward returns the method that makes its request with send.
func forward(send sender) respondFunc {
	return func(ctx context.Context, c *client, r *request) (result, *jsonrpc.Error) {
		f := forwarder{client: c, req: r, send: send, can: r.can, run: c.run()}
		fields, err := f.forward(withTrace(ctx, r))
		return result{fields: fields}, err
	}
}

func (f forwarder) forward(ctx context.Context) (rawjson.Object, *jsonrpc.Error) {
	r := f.req
	switch {
	case !r.modern && r.Method == protocol.CallTool && r.Fields.Get("task") != nil:
		return f.callPending(ctx, f.run.Tools(), true) // A legacy client asks for a task itself.
	case !r.modern:
	case !protocol.Lookup(r.Method).Interactive:
		f.can = capabilities{}
	case f.can != capabilities{} || r.Fields.Get("requestState") != nil:
		return f.callInRounds(ctx)
	}
	return f.call(ctx)
}

func (f forwarder) call(ctx context.Context) (rawjson.Object, *jsonrpc.Error) {
	c, r := f.client, f.req
	if !c.endpoint.gateway.beginCall() {
		return nil, busy(errStopping)
	}
	defer c.endpoint.gateway.endCall()
	a := &asker{can: f.can, modern: r.modern, ask: func(ctx context.Context, q question) (rawjson.Object, error) {
		return c.ask(ctx, r.reply.send, q)
	}}
	caller := f.caller(a, r.reply.send)
	if r.progressToken() != nil {
		caller.Progress = func(p host.Progress) { r.reply.progress(r.progressToken(), p) }
	}
	outcome, err := f.send(ctx, f.run.Tools().As(c.endpoint.toldOfWaits(caller)), r.Fields)
	return f.translate(a, outcome, err)
}

// caller describes the client to the host. Questions go to a, and notifications to sendLog. The Approver stays
// unset where the config's approver is to be asked.
func (f forwarder) caller(a *asker, sendLog func(frame)) host.Caller {
	e, r, can := f.client.endpoint, f.req, a.can
	// A server's request goes to this client or to nobody, since a client can forge one in a requestState.
	caller := host.Caller{
		Name:     e.callerName(),
		Client:   r.clientName(),
		Address:  r.address,
		Claims:   r.claims,
		Elicitor: a,
		Sampler:  a.sample,
		Roots:    a.roots,
		Notify:   e.notifyTo(sendLog),
	}
	switch {
	case !e.opts.Operator:
		caller.SelfApprover = f.ownApprover(a)
	case !e.asksElsewhere(can):
		caller.Approver, a.remote = a, !e.local
	case !r.modern: // A legacy client has no requestState to forge, so the config's approver may answer for it.
		caller.Elicitor, can.Form = nil, true
	}
	if (e.opts.Operator || e.remote.subject != "") && can.URL {
		caller.Login = login.UI(a.signIn)
	}
	if r.modern {
		hasRoots := can.Roots
		caller.Defer = func(req host.InputRequest) bool { return !req.Roots || hasRoots }
		caller.Capabilities = r.meta.Get(protocol.MetaCapabilities)
		caller.LogLevel = r.meta.String(protocol.MetaLogLevel)
	} else {
		caller.Capabilities = can.asModern()
		caller.LogLevel = f.client.logLevel()
	}
	if !r.modern || caller.LogLevel != "" {
		caller.Log = e.logTo(sendLog)
	}
	return caller
}

// translate puts the outcome of the request in the form of the client's revision.
func (f forwarder) translate(a *asker, outcome host.Result, err error) (rawjson.Object, *jsonrpc.Error) {
	if outcome.Suspended != nil {
		return f.suspend(a, outcome.Suspended)
	}
	return f.client.translator(f.req).outcome(outcome, a.withApprovalLink(err), a.lacked.Load())
}

// withTrace continues the trace that a request names in its _meta, or else in its header.
func withTrace(ctx context.Context, r *request) context.Context {
	if r.meta.Get("traceparent") != nil {
		return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{
			"traceparent": r.meta.String("traceparent"),
			"tracestate":  r.meta.String("tracestate"),
		})
	}
	if r.header["Traceparent"] != nil {
		return propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(r.header))
	}
	return ctx
}
