package gateway

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A request is what a client has asked for, and the way back to that client.
type request struct {
	jsonrpc.Message
	meta rawjson.Object
	// modern means that the request is of the era without a handshake.
	modern bool
	// header is nil on a stream.
	header http.Header

	// These three are set once the request has begun. claims is nil unless the request came with a person's token.
	can     capabilities
	claims  json.RawMessage
	address string

	reply reply
	// forget gives the request's bytes back to the endpoint's limit, once nothing holds them.
	forget func()
}

func (e *endpoint) newRequest(m jsonrpc.Message, write func(io.Reader), forget func()) *request {
	meta := m.Fields.Object("_meta")
	return &request{
		Message: m,
		meta:    meta,
		modern:  meta.Get(protocol.MetaVersion) != nil,
		reply:   reply{write: write, backlog: &e.backlog, updates: async.Outbox{Limit: maxUpdateBytes}},
		forget:  forget,
	}
}

// clientName is the name that the client gives itself.
func (r *request) clientName() string {
	if r.modern {
		return nameIn(r.meta.Get(protocol.MetaClientInfo))
	}
	return r.can.Client
}

func (r *request) revision() string {
	if r.modern {
		return protocol.Modern
	}
	return cmp.Or(r.can.Revision, protocol.LatestLegacy)
}

func (r *request) progressToken() []byte { return r.meta.Get("progressToken") }

// parse returns the message's id, if it has a sound one, also with an error.
func parse(data []byte) (jsonrpc.Message, *jsonrpc.Error) {
	m, err := jsonrpc.Parse(data)
	oddID := m.NullID || m.ID != nil && !jsonrpc.IsID(m.ID)
	if oddID {
		m.ID = nil
	}
	switch {
	case errors.Is(err, jsonrpc.ErrNotAMessage):
		return m, failf(jsonrpc.CodeInvalidRequest, "%v", err)
	case err != nil:
		return m, failf(jsonrpc.CodeParseError, "%v", err)
	case oddID && methods[m.Method].respond != nil, oddID && !m.NullID:
		return m, failf(jsonrpc.CodeInvalidRequest, "an id is a string or a number")
	}
	return m, nil
}

// check refuses a request whose envelope is wrong.
func (r *request) check() *jsonrpc.Error {
	switch requested := r.meta.String(protocol.MetaVersion); {
	case !r.modern:
	case requested != protocol.Modern:
		return unsupportedVersion(requested)
	case r.meta.Object(protocol.MetaCapabilities) == nil:
		return failf(jsonrpc.CodeInvalidParams, "_meta lacks %s", protocol.MetaCapabilities)
	case r.meta.Get(protocol.MetaLogLevel) != nil && protocol.Severity(r.meta.String(protocol.MetaLogLevel)) < 0:
		return unknownLogLevel(r.meta.String(protocol.MetaLogLevel))
	}
	return nil
}
