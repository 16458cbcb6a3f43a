package session

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/internal/clock"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// Call makes a request on a caller's behalf, and supplies the input that the
// server asks for on the way.
func (s *Session) Call(ctx context.Context, caller Caller, req Request) (Result, error) {
	if err := s.calls.begin(); err != nil {
		return Result{}, err
	}
	defer s.calls.end()
	s.ledger.serve(caller.Person)
	s.audience.noteCaller(ctx, caller.ID)
	s.questions.awaitRoots(ctx)
	s.audience.raiseLogLevel(ctx, caller)
	signs, refusedBefore := s.requests.signs.Load(), s.conn.refusals.count.Load()
	result, err := s.requests.exchange(ctx, caller, req)
	if err == nil && (req.AsTask || req.TaskIfRequired) {
		result, err = s.requests.awaitTask(ctx, caller, req, result)
	}
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	_, late := errors.AsType[clock.Timeout](err)
	switch {
	case refused && refusal.Code == mcp.CodeURLElicitationRequired && !s.conn.modern():
		showRequired(ctx, caller, refusal)
		err = fmt.Errorf("%w; call again once that is done in the browser", err)
	case late:
		s.requests.noteTimeout(signs)
		s.conn.reportFailure(err)
	case ModernRefusal(err): // The headers may follow an outdated schema.
		s.feed.requestListing()
	}
	return s.conn.blameSandbox(result, err, refusedBefore)
}

// showRequired puts before the caller the addresses that a server wants visited first.
func showRequired(ctx context.Context, caller Caller, refusal *jsonrpc.Error) {
	const most = 4
	data, _ := rawjson.ParseObject(refusal.Data)
	required, _ := rawjson.ParseArray(data.Get("elicitations"))
	for _, raw := range required[:min(len(required), most)] {
		params, _ := rawjson.ParseObject(raw)
		_, _ = ask(ctx, caller, Question{Method: protocol.Elicit, Params: params.With("mode", rawjson.Quote("url"))})
	}
}
