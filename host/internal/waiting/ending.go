package waiting

import (
	"context"
	"errors"

	"github.com/mooring/mooring/sdk"
)

func endingOfCall(call sdk.Approval, d sdk.Decision) (_ sdk.Ending, summary string) {
	switch {
	case !d.Allow:
		return sdk.Denied, "Denied."
	case d.ForRun && call.Reason == "":
		return sdk.AllowedForRun, "Allowed for this run."
	}
	return sdk.Allowed, "Allowed once."
}

// endingOfElicitation takes the reason for which the answer does not fit its form, or nil.
func endingOfElicitation(a sdk.Answer, misfit error) (_ sdk.Ending, summary string) {
	switch {
	case misfit != nil:
		return sdk.Failed, "Not sent, and the server was told that you declined: " + misfit.Error() + "."
	case a.Action == sdk.Accept:
		return sdk.Accepted, "Sent."
	case a.Action == sdk.Decline:
		return sdk.Declined, "Declined."
	}
	return sdk.Cancelled, "Cancelled."
}

// unanswered takes a context that has ended.
func unanswered(ctx context.Context) reply {
	r := reply{err: context.Cause(ctx), ending: sdk.Cancelled, summary: "The agent cancelled the call, or has gone."}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		r.ending, r.summary = sdk.Expired, "Nobody answered in time."
	}
	return r
}

// unanswerable takes the last view's failure, and keeps who that view tried to ask.
func unanswerable(last reply) reply {
	return reply{
		decision: sdk.Decision{By: last.decision.By},
		err:      last.err,
		ending:   sdk.Failed,
		summary:  "Nobody could be asked, so it was refused.",
	}
}
