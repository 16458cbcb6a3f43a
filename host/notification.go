package host

import (
	"encoding/json"

	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/async"
)

// A Notification is one that MCP does not define. It is redacted.
type Notification struct {
	Server, Method string
	// Params is nil if it has none.
	Params json.RawMessage
}

// notifyTo returns what passes a server's notifications to the caller, or nil if that takes none.
func (ts *Toolset) notifyTo(server string, outbox *async.Outbox) func(method string, params []byte) bool {
	h, notify := ts.run.host, ts.caller.Notify
	if notify == nil {
		return nil
	}
	return func(method string, params []byte) bool {
		return outbox.Put(len(method)+len(params), func() {
			r := &request.Request{Who: ts.identity(), Server: server}
			if h.state.Load().guard.AdmitNotification(r) {
				redactor := ts.run.redactor()
				notify(Notification{Server: server, Method: redactor.String(method), Params: redactor.JSON(params)})
			}
		})
	}
}
