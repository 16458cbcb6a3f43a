package host

import (
	"context"
	"encoding/json"

	"github.com/mooring/mooring/internal/mcp/protocol"
)

// A Ruling is what would become of a call.
type Ruling struct {
	// Decision is "allow", "ask" or "deny". A [Trial] also has "refuse" for what the caller is not offered, and
	// "unknown" if a rule or a policy needs what the trial was not told.
	Decision string `json:"decision"`
	// Rule is as in a [CallRecord]. It is empty if only the entry's own approval asks.
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	// Arguments are those that would be sent, except that each known secret reads REDACTED(NAME).
	Arguments json.RawMessage `json:"arguments"`
	// Logged names the rules that would only log it.
	Logged []string `json:"logged,omitempty"`
	// Doubt says what a [Trial] had to guess, if anything.
	Doubt string `json:"doubt,omitempty"`
}

// DryRun has the rules and the policies judge a call. It asks nobody, sends nothing,
// and leaves no trace in a label, a rate or the audit log.
func (ts *Toolset) DryRun(ctx context.Context, name string, arguments json.RawMessage) (Ruling, error) {
	h, ts := ts.run.host, ts.awaitOwner(ctx, name, nil)
	op := ts.newOperation(protocol.CallTool, name)
	op.Tool, op.DryRun = ts.snapshot.FindForCall(name), true
	err := op.readCall(ctx, arguments)
	if err == nil {
		err = h.judge(ctx, &op.Request)
	}
	ruling, err := h.state.Load().guard.RulingOn(&op.Request, err)
	return Ruling(ruling), ts.run.public(err)
}
