package gateway

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/conform"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/secret/redact"
)

// A translator words what the host has returned for the client of one request.
type translator struct {
	req *request
	// operator and search are those of [StreamOptions].
	operator, search bool
	// standsIn means that the endpoint is one server alone, on a stream.
	standsIn bool
}

func (c *client) translator(r *request) translator {
	opts := &c.endpoint.opts
	standsIn := c.endpoint.local && opts.Only != ""
	return translator{req: r, operator: opts.Operator, search: opts.Search, standsIn: standsIn}
}

// outcome translates a result or an error. lacked is nil unless the client could not be asked something meanwhile.
func (t translator) outcome(res host.Result, err error, lacked *missingCapability) (rawjson.Object, *jsonrpc.Error) {
	r := t.req
	switch {
	case lacked != nil && r.modern && err != nil:
		return nil, lacked.refusal(t.describe(err))
	case lacked != nil && r.modern && res.IsError:
		return nil, lacked.refusal(res.Text())
	case r.Method == protocol.CallTool && err != nil:
		return t.explain(err)
	case r.Method == protocol.CallTool:
		return conform.Result(res.Raw, r.revision()), nil
	case err != nil:
		return nil, t.protocolError(err)
	}
	fields, ttl := conform.Reply(r.Method, res.Raw, r.revision())
	if protocol.Lookup(r.Method).Capability == "resources" {
		fields = freshFor(r, ttl, fields)
	}
	if t.standsIn && r.modern && r.Method == protocol.ReadResource {
		fields = asTheServerSent(fields, res.Raw)
	}
	return fields, nil
}

// asTheServerSent puts back what a read says of its server and of caches, since an agent may give its model the whole
// result. A stream has one client, so no cache stands between that client and another.
func asTheServerSent(fields rawjson.Object, sent []byte) rawjson.Object {
	original, _ := rawjson.ParseObject(sent)
	if original.String("cacheScope") == "public" {
		fields = fields.With("cacheScope", rawjson.Quote("public"))
	}
	if identity := original.Object("_meta").Get(protocol.MetaServerInfo); rawjson.IsObject(identity) {
		fields = fields.With("_meta", fields.Object("_meta").With(protocol.MetaServerInfo, identity).Bytes())
	}
	return fields
}

// protocolError is for a failure that no model will read.
func (t translator) protocolError(err error) *jsonrpc.Error {
	r := t.req
	failure := &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: t.describe(err)}
	refusal, isMissing := refusalIn(err), errors.Is(err, host.ErrNotFound)
	switch {
	case errors.Is(err, errBusy):
		return busy(err)
	case isMissing && (r.Method == protocol.ReadResource || r.Method == protocol.Subscribe):
		failure.Code = protocol.CodeResourceNotFound
		failure.Data = rawjson.Object{{Key: "uri", Value: r.Fields.Get("uri")}}.Bytes()
		if r.modern {
			failure.Code = jsonrpc.CodeInvalidParams
		}
		if refusal != nil {
			failure.Message = refusal.Message
		}
	case refusal != nil:
		return cmp.Or(t.passOn(refusal), failure)
	case isMissing, isWrongRequest(err), errors.Is(err, host.ErrCollision):
		failure.Code = jsonrpc.CodeInvalidParams
	}
	return failure
}

// explain makes a protocol error of a wrong call, and a result for the model of any other failure.
func (t translator) explain(err error) (rawjson.Object, *jsonrpc.Error) {
	if errors.Is(err, errBusy) {
		return nil, busy(err)
	}
	if refusal := refusalIn(err); refusal != nil {
		if passed := t.passOn(refusal); passed != nil {
			return nil, passed
		}
	}
	text := t.describe(err)
	if isWrongRequest(err) && !t.search {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: text}
	}
	return rawjson.Object{
		{Key: "content", Value: conform.TextContent(text)},
		{Key: "isError", Value: []byte("true")},
	}, nil
}

// refusalIn returns the error with which a server has refused a request, or nil.
func refusalIn(err error) *jsonrpc.Error {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && errors.Is(err, host.ErrRefused) {
		return refusal
	}
	return nil
}

func isWrongRequest(err error) bool {
	return errors.Is(err, host.ErrUnknownTool) || errors.Is(err, host.ErrArguments)
}

func (t translator) describe(err error) string {
	if !t.operator { // What a shared server printed may be about someone else.
		return redact.WithoutOutput(err)
	}
	return err.Error()
}

// passOn returns a server's error as the client may get it, or nil if the client would take it to be about Mooring.
func (t translator) passOn(refusal *jsonrpc.Error) *jsonrpc.Error {
	switch code := refusal.Code; {
	case code == mcp.CodeMissingRequiredClientCapabilities && t.req.modern && t.lacksAnyOf(refusal.Data):
		return refusal
	case slices.Contains([]int64{
		jsonrpc.CodeMethodNotFound, mcp.CodeHeaderMismatch, mcp.CodeMissingRequiredClientCapabilities,
		mcp.CodeUnsupportedProtocolVersion, mcp.CodeURLElicitationRequired,
	}, code):
		return nil
	case code == protocol.CodeResourceNotFound && t.req.modern:
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: refusal.Message, Data: refusal.Data}
	case code == codeBusy, -32099 <= code && code <= -32020 && t.req.modern:
		// codeBusy would mean that the call has not run, and the codes in that range are MCP's to define.
		original := rawjson.Object{{Key: "code", Value: strconv.AppendInt(nil, code, 10)}}
		if refusal.Data != nil {
			original = original.With("data", refusal.Data)
		}
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: refusal.Message, Data: original.Bytes()}
	}
	return refusal
}

// lacksAnyOf reports whether the client lacks a capability that the data of a server's error requires.
func (t translator) lacksAnyOf(data []byte) bool {
	required, _ := rawjson.ParseObject(rawjson.Find(data, "requiredCapabilities"))
	declared := t.req.meta.Object(protocol.MetaCapabilities)
	lacksExtension := func(m rawjson.Member) bool { return !protocol.HasExtension(declared, m.Key) }
	return slices.ContainsFunc(required, func(m rawjson.Member) bool { return declared.Get(m.Key) == nil }) ||
		slices.ContainsFunc(required.Object("extensions"), lacksExtension)
}
