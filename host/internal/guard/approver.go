package guard

import (
	"context"

	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/claims"
	"github.com/mooring/mooring/sdk"
)

// approverOf returns who is asked about a request. The directions, if any, tell the caller where it waits.
func (g *Guard) approverOf(r *request.Request, bySelf bool) (_ sdk.Approver, directions string) {
	switch who := r.Who; {
	case bySelf:
		return who.SelfApprover, ""
	case who.Approver != nil && who.Defers: // Such a caller need never come back, and so must not hold the turn.
		return who.Approver, ""
	case who.Approver != nil:
		return inTurn{who.Approver, who.Run.Approvals.Turn}, ""
	case who.Run.Person != nil: // The operator's commands are of no use on another machine.
		return g.Approver, ""
	}
	return g.Approver, g.Directions
}

// approvesOwn reports whether one grant both allows a request and lets its caller approve it. So the right to approve
// one's calls to one server never extends to another grant's.
func approvesOwn(r *request.Request) bool {
	if r.Who.SelfApprover == nil {
		return false
	}
	rights, s := r.View().Rights().SelfApproving(), r.View().Server(r.Server)
	switch {
	case !s.Usable() || !rights.AllowsServer(r.Server):
		return false
	case r.Tool != nil && !rights.AllowsTool(&s.Catalog.Policy, r.Tool):
		return false
	case r.Allow != nil:
		return r.Allow(s.Catalog.For(rights)) == nil
	}
	return r.Tool != nil || rights.Offers(&s.Catalog.Policy, r.Method)
}

// SubjectName returns the readable name in a caller's claims, or "".
func (g *Guard) SubjectName(who request.Identity) string {
	var nameClaim string
	if oidc := g.config().OIDC; oidc != nil {
		nameClaim = oidc.NameClaim
	}
	return claims.Parse(who.Claims).Name(nameClaim)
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
