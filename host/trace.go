package host

import (
	"context"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/state/audit"
)

// startSpan names the span for a known tool only, since any other name is a model's free text.
func (op *operation) startSpan(ctx context.Context) (context.Context, trace.Span) {
	name := protocol.CallTool
	if !op.IsCall() {
		name = op.Method
	} else if op.Tool != nil || op.tools.run.isSearchTool(op.Name) {
		name += " " + op.Name
	}
	tracer := op.host.opts.TracerProvider.Tracer("github.com/mooring/mooring/host")
	return tracer.Start(ctx, name, trace.WithSpanKind(trace.SpanKindClient))
}

// traceSending describes the connection in ctx's span, and returns a function that adds a request's id.
func (op *operation) traceSending(ctx context.Context, s *fleet.Status) func(id uint64) {
	span := trace.SpanFromContext(ctx)
	if !span.IsRecording() {
		return nil
	}
	span.SetAttributes(attribute.String("mcp.protocol.version", op.Settled.Session.Protocol()))
	switch s.Config.TransportName() {
	case "stdio":
		span.SetAttributes(attribute.String("network.transport", "pipe"))
	case "streamablehttp", "sse":
		span.SetAttributes(attribute.String("network.transport", "tcp"))
		span.SetAttributes(attribute.String("network.protocol.name", "http"))
		span.SetAttributes(addressAttributes(resolve.Endpoint(*s.Config, op.host.redactor))...)
	}
	return func(id uint64) {
		span.SetAttributes(attribute.String("jsonrpc.request.id", strconv.FormatUint(id, 10)))
	}
}

// addressAttributes returns none if a secret stands in the address, or a reference, which may be one.
func addressAttributes(endpoint string) []attribute.KeyValue {
	u, err := url.Parse(endpoint)
	if err != nil || u.Hostname() == "" || strings.Contains(u.Host, redact.Mask) {
		return nil
	}
	port, err := strconv.Atoi(u.Port())
	if err != nil {
		port = map[string]int{"http": 80, "https": 443}[u.Scheme]
	}
	return []attribute.KeyValue{attribute.String("server.address", u.Hostname()), attribute.Int("server.port", port)}
}

// endSpan records no error text, which could quote an argument.
func endSpan(span trace.Span, r CallRecord, err error) {
	if r.Method == protocol.CallTool {
		span.SetAttributes(attribute.String("gen_ai.operation.name", "execute_tool"))
		span.SetAttributes(attribute.String("gen_ai.tool.name", r.RemoteTool))
	}
	span.SetAttributes(
		attribute.String("mcp.method.name", r.Method),
		attribute.String("mooring.server", r.Server),
		attribute.String("mooring.caller", r.Caller),
		attribute.String("mooring.decision", r.Decision),
		attribute.String("mooring.outcome", r.Outcome),
	)
	if err != nil || audit.Outcome(r.Outcome) == audit.ToolError {
		span.SetAttributes(errorAttributes(r, err)...)
		span.SetStatus(codes.Error, r.Outcome)
	}
	span.End()
}

func errorAttributes(r CallRecord, err error) []attribute.KeyValue {
	const errorType = attribute.Key("error.type")
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		code := strconv.FormatInt(refusal.Code, 10)
		return []attribute.KeyValue{errorType.String(code), attribute.String("rpc.response.status_code", code)}
	}
	kind := r.Outcome
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		kind = "timeout"
	case errors.Is(err, context.Canceled):
		kind = "cancelled"
	case errors.Is(err, ErrDenied):
		kind = "denied"
	case request.Decision(r.Decision) == request.Refused:
		kind = "refused"
	}
	return []attribute.KeyValue{errorType.String(kind)}
}

// traceMeta returns ctx's trace context as members of _meta. Baggage is left out:
// it is the caller's own data, and the server is a third party.
func traceMeta(ctx context.Context) rawjson.Object {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return nil
	}
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	var meta rawjson.Object
	for key, value := range carrier {
		meta = meta.With(key, rawjson.Quote(value))
	}
	return meta
}
