package gateway

import (
	"context"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

func setLogLevel(_ context.Context, c *client, r *request) (result, *jsonrpc.Error) {
	level := r.Fields.String("level")
	if protocol.Severity(level) < 0 {
		return result{}, unknownLogLevel(level)
	}
	c.level.Store(&level)
	c.listenAgain()
	return result{}, nil
}

func unknownLogLevel(level string) *jsonrpc.Error {
	return failf(jsonrpc.CodeInvalidParams, "%.40q is not a log level", level)
}

// logLevel is what a legacy client has set, or "".
func (c *client) logLevel() string {
	if level := c.level.Load(); level != nil {
		return *level
	}
	return ""
}

// notifyTo passes on a vendor's notifications. It returns nil unless the endpoint is that vendor's server alone,
// since a client would take them for those of any server behind it.
func (e *endpoint) notifyTo(send func(frame)) func(host.Notification) {
	if e.opts.Only == "" {
		return nil
	}
	return func(n host.Notification) {
		if params, _ := rawjson.ParseObject(n.Params); !e.backlog.full() {
			send(notification(n.Method, params))
		}
	}
}

// logTo passes on log messages, unless the client is not reading.
func (e *endpoint) logTo(send func(frame)) func(host.LogMessage) {
	return func(m host.LogMessage) {
		if e.backlog.full() {
			return
		}
		params := rawjson.Object{{Key: "level", Value: rawjson.Quote(m.Level)}, {Key: "data", Value: m.Data}}
		if m.Data == nil {
			params = params.With("data", []byte("null"))
		}
		if m.Logger != "" {
			params = params.With("logger", rawjson.Quote(m.Logger))
		}
		if m.Server != "" {
			params = params.With("_meta", fromServer(m.Server))
		}
		send(notification(protocol.Log, params))
	}
}
