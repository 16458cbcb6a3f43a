package host

import (
	"context"
	"crypto/rand"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mooring/mooring/host/internal/record"
)

// CallRecord describes a finished call, or another request.
// It holds no secret, and no argument unless Err quotes one.
type CallRecord struct {
	Time     time.Time
	Duration time.Duration
	// ID is unique to it, also among hosts. Its approvals, its progress and its policies have the same.
	ID string
	// Caller, Client and Subject are those of its [Caller]. Project is the folder that this names, if it has one.
	Caller, Client, Subject, Project string
	// Server and RemoteTool are empty if Tool is not in the tool set. The two
	// tools of a run that searches have no Server.
	Server, Tool, RemoteTool string
	// Method is tools/call for a tool. Any other request has no Tool, and its
	// Target is the server's own URI or name for what it is about.
	Method, Target string
	// Decision is "allowed" without asking, "approved", "approved_for_run",
	// "denied", or "refused" for a call that was invalid or not in the policy.
	Decision string
	// Rule names the one that denied it, asked about it, or else logged it.
	// For a policy, it is "policy:" and the plugin.
	Rule string
	// Outcome is "ok", "tool_error", "server_error", "unknown" or "not_sent". It is "withheld" if the reply
	// failed the lock, a digest or a policy, and "input_required" if the server asked for input and did not
	// get it in this call.
	Outcome string
	// Cause says why it was denied, was refused or has failed, and quotes no argument. ApprovedBy says who was asked.
	Cause, ApprovedBy string
	// Err is the error that the caller gets. A tool that ran and failed has none.
	Err error `json:"-"`
	// Context is the one that the call was made with, for its values and with its span. It may have ended.
	Context context.Context `json:"-"`
}

// NoteAsking is for the stage that waits for a person.
func (op *operation) NoteAsking() { op.record.Asking(op.host.state.Load().recorder) }

// observe gives the request its id, and starts its record and its span. finish ends both. It takes the error
// as it arose, and as the caller gets it.
func (op *operation) observe(ctx context.Context) (_ context.Context, finish func(_ Result, err, shown error)) {
	h := op.host
	op.ID, op.Record = rand.Text(), op
	op.record = h.state.Load().recorder.Begin(&op.Request)
	op.record.IsHosts = op.tools.run.isSearchTool(op.Name)
	var span trace.Span
	if h.opts.TracerProvider != nil {
		ctx, span = op.startSpan(ctx)
	}
	return ctx, func(result Result, err, shown error) {
		recorder := h.state.Load().recorder
		if span == nil && h.opts.OnCall == nil && !op.record.IsWanted(recorder) {
			return
		}
		took := time.Since(op.record.Began)
		line := op.record.End(recorder, record.Ending{
			Err: err, Shown: shown,
			IsError: result.IsError, IsSuspended: result.Suspended != nil, ResultBytes: len(result.Raw),
		})
		finished := CallRecord{
			Time: op.record.Began, Duration: took, ID: line.ID,
			Caller: line.Caller, Client: line.Client, Subject: line.Subject, Project: line.Project,
			Server: line.Server, Tool: line.Tool, RemoteTool: line.RemoteTool, Method: line.Method, Target: line.Target,
			Decision: line.Decision, Rule: line.Rule, Outcome: string(line.Outcome),
			Cause: line.Cause, ApprovedBy: line.ApprovedBy, Err: shown, Context: ctx,
		}
		if span != nil {
			endSpan(span, finished, shown)
		}
		if h.opts.OnCall != nil {
			h.opts.OnCall(finished)
		}
	}
}
