package host

import (
	"encoding/json"
	"time"

	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

const (
	// maxWaitingLogBytes may wait for one call's or listener's Log. The rest goes to the host's logger.
	maxWaitingLogBytes = 256 << 10
	// logFlushTimeout is how long a result waits for the messages that came before it.
	logFlushTimeout = time.Second
)

// LogMessage is one that a server sent. It is redacted.
type LogMessage struct {
	Server string
	// Level is debug, info, notice, warning, error, critical, alert or emergency.
	Level, Logger string
	Data          json.RawMessage
}

// logTo returns what passes a server's messages to a caller, or nil if that takes none.
func (r *Run) logTo(server string, c Caller, outbox *async.Outbox) func(params []byte) bool {
	if c.Log == nil {
		return nil
	}
	return func(params []byte) bool {
		return outbox.Put(len(params), func() {
			fields, _ := rawjson.ParseObject(r.redactor().JSON(params))
			level := rawjson.String(rawjson.Find(params, "level"))
			c.Log(LogMessage{Server: server, Level: level, Logger: fields.String("logger"), Data: fields.Get("data")})
		})
	}
}
