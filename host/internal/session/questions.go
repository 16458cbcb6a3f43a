package session

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/sdk"
)

// How many of a server's requests are answered at once, and from how many bytes of them on no more are taken.
const maxAsked, maxAskedBytes = 64, 8 << 20

var errWithdrawn = errors.New("the server withdrew its request")

// questions are the requests that a legacy server makes of its client.
type questions struct {
	conn     *conn
	requests *requests
	audience *audience
	// rootsTaken is set once the server has asked for Options.Roots, and closed when it should have them.
	rootsTaken atomic.Pointer[<-chan struct{}]

	mu sync.Mutex
	// asked has what withdraws each of those that are being answered, by their ids.
	asked      map[string]context.CancelFunc
	askedBytes int
}

// answer responds to a request of so many bytes, on another goroutine.
func (qs *questions) answer(exchange uint64, m jsonrpc.Message, size int) {
	ctx, cancel := context.WithCancelCause(qs.conn.ctx)
	if !qs.open(m.ID, size, func() { cancel(errWithdrawn) }) {
		cancel(nil)
		qs.conn.opts.Log.Warn("dropped a request: too many are open, or its id is in use", "method", m.Method)
		return
	}
	var causes []*request
	if !qs.conn.modern() { // That era has no requests from servers.
		causes = qs.requests.ledger.causesOf(exchange, relatedTask(m.Fields))
	}
	answered := func() {}
	if m.Method == protocol.ListRoots && qs.conn.opts.Roots != nil {
		answered = qs.holdCallsForRoots()
	}
	qs.conn.spawn(func() {
		defer answered()
		defer cancel(nil)
		result, err := qs.askFor(ctx, causes, Question{Method: m.Method, Params: m.Fields})
		qs.close(m.ID, size)
		async.AwaitAll(ctx, qs.conn.connected)
		switch {
		case ctx.Err() != nil:
		case err != nil:
			qs.requests.posts.post("", jsonrpc.Failure(m.ID, qs.failure(err)))
		default:
			qs.requests.posts.post("", rawjson.OneLine(jsonrpc.Result(m.ID, result)))
		}
	})
}

// open reports false if there is no room for another, or its id is in use.
func (qs *questions) open(id []byte, size int, withdraw func()) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if len(qs.asked) >= maxAsked || qs.askedBytes >= maxAskedBytes || qs.asked[string(id)] != nil {
		return false
	}
	qs.asked[string(id)], qs.askedBytes = withdraw, qs.askedBytes+size
	return true
}

func (qs *questions) close(id []byte, size int) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	delete(qs.asked, string(id))
	qs.askedBytes -= size
}

// withdraw reports whether the id is that of an open question.
func (qs *questions) withdraw(id []byte) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	withdraw := qs.asked[string(id)]
	if withdraw != nil {
		withdraw()
	}
	return withdraw != nil
}

func (qs *questions) areOpen() bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	return len(qs.asked) > 0
}

// askFor asks the caller of causes, any of which may be the call that is waiting.
// So all their timeouts stop, and the question stands until the last has ended.
func (qs *questions) askFor(ctx context.Context, causes []*request, q Question) (rawjson.Object, error) {
	if q.Method == protocol.ListRoots && qs.conn.opts.Roots != nil {
		return qs.conn.opts.Roots(ctx)
	} else if q.Method == protocol.ListRoots { // A server keeps them for the whole session.
		listener, shared := qs.audience.onlyListener()
		if shared || len(causes) == 0 || listener.ID != 0 && listener.Answer != nil {
			return ask(ctx, listener, q)
		}
	}
	if len(causes) == 0 {
		return ask(ctx, Caller{}, q)
	}
	newest := newest(causes)
	asking, cancel := context.WithCancel(context.WithoutCancel(newest.ctx))
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	var ended atomic.Int64
	for _, cause := range causes {
		defer clock.Pause(cause.ctx)()
		defer context.AfterFunc(cause.ctx, func() {
			if int(ended.Add(1)) == len(causes) {
				cancel()
			}
		})()
	}
	return ask(asking, newest.caller, q)
}

// ask puts a server's request to a caller, with the call's timeout stopped.
func ask(ctx context.Context, caller Caller, q Question) (rawjson.Object, error) {
	switch {
	case q.Method == protocol.Ping:
		return nil, nil
	case q.Method != protocol.Elicit && q.Method != protocol.Sample && q.Method != protocol.ListRoots:
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "the client does not offer " + q.Method}
	case caller.Answer != nil:
		defer clock.Pause(ctx)()
		return caller.Answer(ctx, q)
	case q.Method == protocol.Elicit:
		return rawjson.Object{{Key: "action", Value: rawjson.Quote(string(sdk.Decline))}}, nil
	case q.Method == protocol.ListRoots:
		return rawjson.Object{{Key: "roots", Value: []byte("[]")}}, nil
	}
	return nil, errors.New("the request belongs to no single call, so there is nobody to answer it")
}

// Questions returns those of an input_required result, or of a task.
func Questions(required rawjson.Object) (questions []Question) {
	for _, m := range required.Object("inputRequests") {
		fields, _ := rawjson.ParseObject(m.Value)
		questions = append(questions, Question{m.Key, fields.String("method"), fields.Object("params")})
	}
	return questions
}

func (qs *questions) failure(err error) *jsonrpc.Error {
	failure := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: qs.conn.opts.Redactor.String(err.Error())}
	if coded, ok := errors.AsType[*jsonrpc.Error](err); ok {
		failure.Code = coded.Code
	}
	return failure
}
