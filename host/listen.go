package host

import (
	"context"

	"github.com/mooring/mooring/host/internal/content"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// Listen makes the caller a client of the run's servers until stop is called. changed, if set, is
// called with "resources" or "prompts" when that list may have changed, and with "tools" when a
// server has announced a change that left its tools as they were. While the caller is a
// server's only client, its Log, Notify and Roots also serve what that server sends outside any call.
// When its roots change, call Listen again and then stop the one before.
func (ts *Toolset) Listen(changed func(list string)) (stop func()) {
	h, run := ts.run.host, &ts.run.shared
	outside := ts.outsideCalls(run.ID, &async.Outbox{Limit: maxWaitingLogBytes})
	return h.listeners.Add(content.Client{Run: run, Outside: outside}, changed)
}

// outsideCalls returns how the caller appears to an instance's session, for what its server sends outside any call.
func (ts *Toolset) outsideCalls(runID uint64, logs *async.Outbox) func(*fleet.Instance) session.Caller {
	c := ts.caller
	return func(in *fleet.Instance) session.Caller {
		party := session.Caller{ID: runID, Name: c.Name, Person: c.Subject}
		party.Log, party.LogLevel = ts.run.logTo(in.Name(), c, logs), c.LogLevel
		party.Notify = ts.notifyTo(in.Name(), logs)
		if c.Roots != nil {
			party.Answer = func(ctx context.Context, _ session.Question) (rawjson.Object, error) {
				req, err := readRoots(in.Now())
				if err != nil {
					return nil, err
				}
				return req.ask(ctx, c)
			}
		}
		return party
	}
}
