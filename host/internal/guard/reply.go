package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

// CheckResult returns what the policies let the caller have of a result. It may be result itself.
func (g *Guard) CheckResult(ctx context.Context, r *request.Request, result []byte) ([]byte, error) {
	if g.policies == nil {
		return result, nil
	}
	call := g.describe(r)
	for _, p := range g.policies {
		shown := result
		verdict, o := g.ask(ctx, r, p, func(ctx context.Context, p sdk.Policy) (sdk.Verdict, error) {
			return p.CheckResult(ctx, call, shown)
		})
		if verdict.Ask && !verdict.Deny {
			reason := "The call has run. Allowing it now passes on its result. " + o.Reason
			_, err := g.askPerson(ctx, r, []request.Objection{{Rule: o.Rule, Reason: reason}})
			verdict.Deny = err != nil
		}
		if verdict.Deny {
			r.Settled.Verdicts.Note(o.Rule)
			err := fmt.Errorf("the call to %s ran, and %s withheld its result: %s", r.Name, o.Source(), o.Reason)
			err = request.Because(err, "", "%s withheld its result", o.Source())
			return nil, sdk.Tag(err, failure.ErrDenied, failure.ErrWithheld)
		} else if len(verdict.Replacement) > 0 {
			result = verdict.Replacement
		}
	}
	return result, nil
}

// CheckFailure returns what the policies let the caller have of the error of a request that was sent.
func (g *Guard) CheckFailure(ctx context.Context, r *request.Request, failed error) error {
	if g.policies == nil {
		return failed
	}
	refusal, refused := errors.AsType[*jsonrpc.Error](failure.Public(failed, g.redactor(r)))
	if !refused {
		return g.withoutQuotes(r, failed)
	}
	sent, _ := json.Marshal(refusal) // It was read from JSON.
	checked, err := g.CheckResult(ctx, r, sent)
	if err != nil {
		return err
	} else if bytes.Equal(checked, sent) {
		return failed
	}
	refusal = &jsonrpc.Error{Code: jsonrpc.CodeInternalError}
	_ = rawjson.Decode(checked, refusal) // What is odd in it is left out.
	return failure.Of(r.Server, sdk.Tag(refusal, failure.ErrRefused))
}

// redactor masks the host's secrets, and the keys that the caller has entered.
func (g *Guard) redactor(r *request.Request) *redact.Redactor {
	return g.Dialer.Redactor.For(r.Who.Subject())
}

// withoutQuotes moves to the log what an error quotes of an HTTP response or a child's output,
// since no policy has seen that.
func (g *Guard) withoutQuotes(r *request.Request, failed error) error {
	text := redact.WithoutOutput(failed)
	if text == failed.Error() {
		return failed
	}
	g.Dialer.Log.Warn("a call failed", "server", r.Server, "error", g.redactor(r).Error(failed))
	return sdk.Tag(errors.New(text+"; what the server said is in Mooring's log"), failed)
}
