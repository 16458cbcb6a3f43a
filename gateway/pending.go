package gateway

import (
	"context"
	"sync/atomic"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A pendingCall may outlast the request that began it. It runs on its own goroutine, which ends with the call.
type pendingCall struct {
	gateway   *Gateway
	cancel    context.CancelFunc
	progress  chan host.Progress
	questions chan openQuestion
	// changes has the latest state of the call's task, once the call has become one.
	changes chan host.Task
	// logTo is nil while there is no way to the client.
	logTo atomic.Pointer[func(frame)]
	done  chan struct{}
	asker *asker
	// result and err are valid once done is closed.
	result host.Result
	err    error

	// waiting is the question that the call is parked on.
	waiting openQuestion
}

type openQuestion struct {
	question
	// ctx ends when no answer is wanted any more.
	ctx    context.Context
	answer chan answer
}

type answer struct {
	result rawjson.Object
	err    error
}

// callPending makes the request with tools, and follows it. With mayBeTask, the call becomes a task if its server
// makes it one.
func (f forwarder) callPending(
	ctx context.Context, tools *host.Toolset, mayBeTask bool,
) (rawjson.Object, *jsonrpc.Error) {
	r, gateway := f.req, f.client.endpoint.gateway
	if !gateway.beginCall() {
		return nil, busy(errStopping)
	}
	call := &pendingCall{
		gateway:   gateway,
		progress:  make(chan host.Progress, 32),
		questions: make(chan openQuestion),
		changes:   make(chan host.Task, 1),
		done:      make(chan struct{}),
	}
	calling, cancel := context.WithCancel(context.WithoutCancel(ctx))
	call.cancel = cancel
	call.asker = &asker{can: f.can, modern: r.modern, ask: call.ask}
	call.logTo.Store(new(r.reply.send))
	caller := f.caller(call.asker, call.log)
	if r.progressToken() != nil {
		caller.Progress = call.report
	}
	if mayBeTask {
		caller.Task, caller.TaskTTL = call.change, protocol.Milliseconds(r.Fields.Object("task").Get("ttl"))
	}
	forget := r.forget // The call keeps the request's arguments, so their bytes count until the call ends.
	r.forget = func() {}
	caller = f.client.endpoint.toldOfWaits(caller)
	go func() {
		defer close(call.done)
		defer forget()
		call.result, call.err = f.send(calling, tools.As(caller), r.Fields)
	}()
	return f.follow(ctx, call)
}

// follow waits until the call is over, has become a task, or has a question for a modern client.
func (f forwarder) follow(ctx context.Context, call *pendingCall) (rawjson.Object, *jsonrpc.Error) {
	r := f.req
	defer context.AfterFunc(ctx, call.cancel)()
	call.logTo.Store(new(r.reply.send))
	for {
		select {
		case p := <-call.progress:
			r.reply.progress(r.progressToken(), p)
		case reported := <-call.changes:
			return f.makeTask(call, reported), nil
		case q := <-call.questions:
			switch {
			case len(call.changes) > 0: // The task came first, and the question belongs to it.
				return f.makeTask(call, <-call.changes, q), nil
			case r.modern:
				return f.park(call, q), nil
			}
			go f.put(q)
		case <-call.done:
			return f.conclude(call)
		}
	}
}

// conclude answers the request with a call that is over.
func (f forwarder) conclude(call *pendingCall) (rawjson.Object, *jsonrpc.Error) {
	r := f.req
	for len(call.progress) > 0 {
		r.reply.progress(r.progressToken(), <-call.progress)
	}
	if len(call.changes) > 0 {
		return f.makeTask(call, <-call.changes), nil
	}
	if !r.modern && call.err == nil { // A legacy client has asked for a task, and takes nothing else.
		return f.makeTask(call, host.Task{}), nil
	}
	call.finish()
	if !r.modern {
		return nil, f.client.translator(r).protocolError(call.asker.withApprovalLink(call.err))
	}
	return f.translate(call.asker, call.result, call.err)
}

// put asks a legacy client.
func (f forwarder) put(q openQuestion) {
	result, err := f.client.ask(q.ctx, f.req.reply.send, q.question)
	q.answer <- answer{result, err}
}

// finish cancels the call unless it is over, and waits for it. It is called once for each call.
func (call *pendingCall) finish() {
	call.cancel()
	<-call.done
	call.gateway.endCall()
}

// report drops progress that the client is not there to take.
func (call *pendingCall) report(p host.Progress) {
	select {
	case call.progress <- p:
	default:
	}
}

func (call *pendingCall) log(f frame) {
	if send := call.logTo.Load(); send != nil {
		(*send)(f)
	}
}

// change replaces a state that nobody has taken yet. It is called on one goroutine, so the send cannot block.
func (call *pendingCall) change(t host.Task) {
	select {
	case <-call.changes:
	default:
	}
	call.changes <- t
}

func (call *pendingCall) ask(ctx context.Context, q question) (rawjson.Object, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	open := openQuestion{q, ctx, make(chan answer, 1)}
	for questions := call.questions; ; {
		select {
		case questions <- open:
			questions = nil
		case a := <-open.answer:
			return a.result, a.err
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
