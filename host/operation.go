package host

import (
	"context"
	"sync/atomic"

	"github.com/mooring/mooring/host/internal/login"
	"github.com/mooring/mooring/host/internal/record"
	"github.com/mooring/mooring/host/internal/request"
)

// An operation is a request together with the caller that takes its questions, its progress and its result.
type operation struct {
	request.Request
	host   *Host
	tools  *Toolset
	record record.Call
	// toolRounds counts the samplings of this request that have offered a model tools.
	toolRounds atomic.Int32
}

// newOperation takes the name of the tool or the prompt that the caller asks for, or else the method.
func (ts *Toolset) newOperation(method, name string) *operation {
	op := &operation{host: ts.run.host, tools: ts}
	op.Who, op.Method, op.Name = ts.identity(), method, name
	return op
}

func (op *operation) caller() *Caller { return &op.tools.caller }

// perform takes the request along a route, unless refusal says why it could not be put together.
// Whatever comes of it is recorded, and the error is redacted.
func (op *operation) perform(ctx context.Context, refusal error, via route, act action) (result Result, err error) {
	defer op.Release()
	op.Settled.Decision = request.Refused
	ctx, finish := op.observe(ctx)
	if err = refusal; err == nil {
		result, err = op.host.run(ctx, &op.Request, via, act)
	}
	op.LeaveSlot() // The next call need not wait for the record, and OnCall may make one.
	login.Offer(&op.Request, err)
	shown := login.PointToPage(op.Who.Run, op.Server, op.tools.run.public(err))
	finish(result, err, shown)
	return result, shown
}
