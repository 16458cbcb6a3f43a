package host

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/sdk"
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
	// Rule names the one that denied it or asked about it. For a policy, it is "policy:" and the plugin.
	Rule string
	// Outcome is "ok", "tool_error", "server_error", "unknown" or "not_sent". It is "withheld" if the reply
	// failed the lock, a digest or a policy, and "input_required" if the server asked for input and did not
	// get it in this call.
	Outcome string
	// Err is the error that the caller gets. A tool that ran and failed has none.
	Err error `json:"-"`
	// Context is the one that the call was made with, for its values and with its span. It may have ended.
	Context context.Context `json:"-"`
}

type outcome string

const (
	outcomeOK            outcome = "ok"
	outcomeToolError     outcome = "tool_error"
	outcomeServerError   outcome = "server_error"
	outcomeUnknown       outcome = "unknown"
	outcomeNotSent       outcome = "not_sent"
	outcomeWithheld      outcome = "withheld"
	outcomeInputRequired outcome = "input_required"
)

// observe gives the request its id, and starts its span. finish ends the span, and writes the audit line.
func (op *operation) observe(ctx context.Context) (_ context.Context, finish func(Result, error)) {
	h := op.host
	op.ID = rand.Text()
	began, before := time.Now(), h.state.Load()
	var span trace.Span
	if h.opts.TracerProvider != nil {
		ctx, span = op.startSpan(ctx)
	}
	return ctx, func(result Result, err error) {
		st := h.state.Load()
		if st.guard.Audit == nil { // A call that began under an audit log ends in it.
			st = before
		}
		if span == nil && st.guard.Audit == nil && h.opts.OnCall == nil {
			return
		}
		record := op.record(began, outcomeOf(op.Settled.Decision, result, err))
		if span != nil {
			endSpan(span, record, err)
		}
		if st.guard.Audit != nil {
			op.audit(st, record, err)
		}
		if h.opts.OnCall != nil {
			record.Context, record.Err = ctx, err
			h.opts.OnCall(record)
		}
	}
}

func (op *operation) record(began time.Time, o outcome) CallRecord {
	redactor := op.host.redactor
	r := CallRecord{
		Time:     began,
		Duration: time.Since(began),
		ID:       op.ID,
		Caller:   op.Who.Name,
		Client:   redactor.Excerpt(op.Who.Client, 200),
		Subject:  op.Who.Subject(),
		Project:  op.View().Project(),
		Method:   protocol.CallTool,
		Decision: string(op.Settled.Decision),
		Rule:     op.Settled.Verdicts.Last(),
		Outcome:  string(o),
	}
	if held := op.Held(); held != nil {
		r.Project = cmp.Or(held.Key().Project, r.Project)
	}
	switch {
	case !op.IsCall():
		r.Server, r.Method, r.Target = op.Server, op.Method, redactor.Excerpt(op.Target, 2000)
	case op.Tool != nil:
		r.Server, r.Tool, r.RemoteTool = op.Server, op.Name, redactor.String(op.Tool.Name)
	case op.tools.run.isSearchTool(op.Name):
		r.Tool, r.RemoteTool = op.Name, op.Name
	default:
		r.Tool = redactor.Excerpt(op.Name, 200)
	}
	return r
}

func outcomeOf(decision request.Decision, result Result, err error) outcome {
	switch {
	case result.Suspended != nil:
		return outcomeInputRequired
	case result.IsError:
		return outcomeToolError
	case err == nil:
		return outcomeOK
	case errors.Is(err, failure.ErrWithheld):
		return outcomeWithheld
	case errors.Is(err, ErrOutcomeUnknown):
		return outcomeUnknown
	case decision == request.Denied, decision == request.Refused:
		return outcomeNotSent
	case errors.Is(err, ErrUnavailable), errors.Is(err, sdk.ErrNotDelivered):
		return outcomeNotSent
	case errors.Is(err, ErrDenied):
		return outcomeInputRequired
	}
	return outcomeServerError
}

func (op *operation) audit(st *state, r CallRecord, err error) {
	line := audit.Line{
		Time: r.Time.UTC(), Caller: r.Caller, Server: r.Server, Tool: r.Tool, RemoteTool: r.RemoteTool,
		Decision: r.Decision, DurationMS: float64(r.Duration.Microseconds()) / 1000, Outcome: r.Outcome,
		ID: r.ID, Rule: r.Rule, Subject: r.Subject, Project: r.Project, Client: r.Client,
		Method: r.Method, Target: r.Target,
	}
	if st.generation.Config.Audit.Arguments { // The error is logged only with them, because it may quote them.
		line.Arguments = op.host.redactor.StrippedJSON(op.Arguments)
		if err != nil {
			line.Error = err.Error()
		}
	}
	if err := st.guard.Audit.Write(line, outcome(r.Outcome) != outcomeNotSent); err != nil {
		op.host.log.Error("calls are denied until one can be recorded", "error", err)
	}
}
