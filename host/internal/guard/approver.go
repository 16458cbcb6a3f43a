package guard

import (
	"context"

	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/sdk"
)

// approverOf returns who is asked about a request. The directions, if any, tell the caller where it waits.
func (g *Guard) approverOf(r *request.Request) (_ sdk.Approver, directions string) {
	switch who := r.Who; {
	case who.Approver != nil && who.Defers: // Such a caller need never come back, and so must not hold the turn.
		return who.Approver, ""
	case who.Approver != nil:
		return inTurn{who.Approver, who.Run.Approvals.Turn}, ""
	case who.Run.Person != nil: // The operator's commands are of no use on another machine.
		return g.Approver, ""
	}
	return g.Approver, g.Directions
}

// inTurn asks a caller's own approver one question at a time, since it may have only one prompt.
type inTurn struct {
	approver sdk.Approver
	turn     chan struct{}
}

func (a inTurn) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	select {
	case a.turn <- struct{}{}:
		defer func() { <-a.turn }()
		return a.approver.Approve(ctx, call)
	case <-ctx.Done():
		return sdk.Decision{}, context.Cause(ctx)
	}
}
