package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// Room is what a client leaves for a stream. A zero field means no limit.
type Room struct {
	// ToolName is the length of the longest name that the client takes whole. A longer one is cut, and ends in a hash
	// of the whole name, so that it depends on no other tool. Rules, approvals and records have the whole name.
	ToolName int
	// Instructions is the number of characters that the client keeps, which the servers share fairly.
	Instructions int
	// Approval is how long a call may wait for approval before the client would give up on it.
	Approval time.Duration
}

// roomFor leaves the names and instructions of a single server as the client would get them directly.
func roomFor(opts StreamOptions) Room {
	if opts.Only != "" {
		return Room{Approval: opts.Room.Approval}
	}
	return opts.Room
}

// fit returns the name under which the client gets a tool.
func (room Room) fit(name string) string {
	if room.ToolName <= 0 || len(name) <= room.ToolName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	suffix := "_" + hex.EncodeToString(sum[:4])
	return (name[:max(0, room.ToolName-len(suffix))] + suffix)[:room.ToolName]
}

// fitted returns a tool under the name that the client takes. It reports false if another tool has that name.
func (l *toolList) fitted(set *host.Toolset, tool host.Tool) (host.Tool, bool) {
	cut := l.room.fit(tool.Name)
	if cut == tool.Name {
		return tool, true
	} else if l.wholeNames[cut] != "" {
		return tool, false
	} else if _, err := set.Lookup(cut); err == nil {
		return tool, false
	}
	if l.wholeNames == nil {
		l.wholeNames = map[string]string{}
	}
	l.wholeNames[cut], tool.Name = tool.Name, cut
	return tool, true
}

// restoreToolName gives a call the whole name of its tool. The client may have had the list from another process.
func (c *client) restoreToolName(ctx context.Context, r *request) {
	room := roomFor(c.endpoint.opts)
	if room.ToolName <= 0 || len(r.Fields.String("name")) != room.ToolName {
		return
	}
	c.run().Wait(ctx)
	if whole := c.tools(r.can.listKind()).wholeNames[r.Fields.String("name")]; whole != "" {
		r.Fields = r.Fields.With("name", rawjson.Quote(whole))
	}
}
