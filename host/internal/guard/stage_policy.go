package guard

import (
	"bytes"
	"context"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/sdk"
)

// policyStage has each policy see a request once for each config, as the policies before it have left it.
type policyStage struct{ guard *Guard }

func (stage policyStage) Check(r *request.Request, _ *fleet.Status) (request.Wait, error) {
	if r.Method == catalog.SignIn || r.Settled.CheckedUnder == stage.guard.generation {
		return nil, nil
	}
	return func(ctx context.Context) error { return decide(r, stage.consult(ctx, r)) }, nil
}

func (stage policyStage) consult(ctx context.Context, r *request.Request) error {
	g := stage.guard
	var asks []request.Objection
	for _, p := range g.policies {
		call := g.describe(r)
		verdict, o := g.ask(ctx, r, p, func(ctx context.Context, p sdk.Policy) (sdk.Verdict, error) {
			return p.CheckCall(ctx, call)
		})
		replaced := len(verdict.Replacement) > 0 && !bytes.Equal(verdict.Replacement, r.Arguments)
		switch {
		case ctx.Err() != nil:
			return failure.Unavailable(r.Server, g.redactor(r).Error(context.Cause(ctx)))
		case verdict.Deny:
			return deny(r, o)
		case replaced && r.Method != protocol.CallTool:
			o.Reason = "It would replace the params of " + r.Method + ", which cannot be done."
			return deny(r, o)
		case replaced:
			replaceArguments(r, verdict.Replacement)
		}
		if verdict.Ask {
			asks = append(asks, o)
		}
	}
	r.Settled.CheckedUnder, r.Settled.PolicyAsks = g.generation, asks
	return nil
}

// replaceArguments undoes every judgement and approval of the old arguments.
func replaceArguments(r *request.Request, arguments []byte) {
	r.Arguments, r.Params = arguments, r.Params.With("arguments", arguments)
	r.Settled.Decision, r.Settled.MatchedUnder = request.Refused, 0
	r.Settled.Verdicts.Revoke()
}
