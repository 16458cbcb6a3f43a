package inprocess

import (
	"context"
	"encoding/json"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// A Caller is who makes a request, as host.Caller describes them.
type Caller struct {
	Name, Client, Address string
	Subject, Project      string
	Claims                []byte
}

// callerMeta is the key of _meta under which the caller crosses the connection. No handler sees it there.
const callerMeta = "mooring/caller"

// These are keys of a context. The first marks a session with the host, and the second has a request's caller.
type (
	hostSessionKey struct{}
	callerKey      struct{}
)

// A receiver is a server that takes middleware, as go-sdk's does.
type receiver interface{ AddReceivingMiddleware(...mcp.Middleware) }

// CallerFrom takes the context of a handler.
func CallerFrom(ctx context.Context) (Caller, bool) {
	caller, known := ctx.Value(callerKey{}).(Caller)
	return caller, known
}

// TellOfCallers has each server that takes middleware put a request's caller into its handler's context.
func (servers Servers) TellOfCallers() {
	for _, server := range servers {
		if r, ok := server.(receiver); ok && !isNil(server) {
			r.AddReceivingMiddleware(receiveCaller)
		}
	}
}

// WantsCaller reports whether requests for a server need [WithCaller]. The server may be nil.
func WantsCaller(server Server) bool {
	_, ok := server.(receiver)
	return ok
}

// WithCaller adds the caller to the _meta of a request.
func WithCaller(meta rawjson.Object, caller Caller) rawjson.Object {
	encoded, _ := json.Marshal(caller) // It has only strings and bytes.
	return meta.With(callerMeta, rawjson.Quote(string(encoded)))
}

// receiveCaller believes only the host, since the same server may have other clients, over any transport.
func receiveCaller(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if ctx.Value(hostSessionKey{}) == nil {
			return next(ctx, method, req)
		}
		meta := metaOf(req)
		var caller Caller
		if encoded, ok := meta[callerMeta].(string); ok && json.Unmarshal([]byte(encoded), &caller) == nil {
			delete(meta, callerMeta)
			ctx = context.WithValue(ctx, callerKey{}, caller)
		}
		return next(ctx, method, req)
	}
}

// metaOf returns nil for a request without params, which go-sdk gives as a nil pointer in an interface.
func metaOf(req mcp.Request) mcp.Meta {
	params := req.GetParams()
	if value := reflect.ValueOf(params); !value.IsValid() || value.IsNil() {
		return nil
	}
	return params.GetMeta()
}
