package guard

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/state/folders"
)

// Counters are the labels and the rates of one host, which outlast its guards.
//
// If a run has a store, its labels and rates are one value there. That value is read only for a request
// that a rule or a policy judges by it, and written only by a request that adds to it.
type Counters struct {
	Log hclog.Logger
	// Name tells them from those of any other host, in records.
	Name   string
	People rules.People

	rates       rules.Rates
	generations atomic.Uint64
}

// NameIn gives a run its Conversation and its Counter. The labels of a remote run are its person's,
// so it has no conversation.
func (c *Counters) NameIn(run *request.Run) {
	run.Counter = c.Name
	if named, hasName := run.Store.(fmt.Stringer); hasName && !run.View.Remote() {
		run.Counter = folders.NameFor(named.String())[:8]
	} else if run.Store != nil {
		run.Counter = "store"
	}
	switch {
	case run.View.Remote():
	case run.Store != nil:
		run.Conversation = run.Counter
	default:
		run.Conversation = c.Name + "-" + strconv.FormatUint(run.ID, 10)
	}
}

// isShared reports whether a store has the labels and rates of a request's caller.
func (c *Counters) isShared(r *request.Request) bool { return r.Who.Run.Store != nil }

func historyKey(r *request.Request) string { return "history " + r.Who.Subject() }

func rateCaller(r *request.Request) (caller rules.Caller) {
	if caller.Subject = r.Who.Subject(); caller.Subject == "" {
		caller.Name = r.Who.Name
	}
	if r.Supposed != nil {
		caller.Counter = r.Who.Run.Counter
	}
	return caller
}

// waivesRate tells which rates a person has let the request exceed.
func waivesRate(r *request.Request) func(*rules.Rule) bool {
	return func(rule *rules.Rule) bool { return rule.Ask && r.Settled.Verdicts.IsWaived(rule.Name) }
}

// read returns the caller's history, and adds its labels to the run's.
func (c *Counters) read(ctx context.Context, r *request.Request) (*rules.History, error) {
	data, err := r.Who.Run.Store.Get(ctx, historyKey(r))
	if err != nil {
		return nil, err
	}
	history, err := rules.DecodeHistory(data)
	if err == nil {
		r.Who.Run.Seen.Merge(history)
	}
	return history, err
}

// withoutStore takes a failure of the store. It denies the request, unless the need only logs.
func (c *Counters) withoutStore(ctx context.Context, r *request.Request, need storeNeed, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if need.onlyLogs {
		c.Log.Warn("a rule needs the store, and so may miss calls", "rule", need.rule, "error", cause)
		r.Settled.StoreFailed = true
		return nil
	}
	c.Log.Warn("a rule needs the store, and so denies calls", "rule", need.rule, "error", cause)
	const reason = "It needs the store of labels and rates, which cannot be used now."
	return deny(r, request.Objection{Rule: need.rule, Reason: reason, Recorded: reason})
}

var errNotAdmitted = errors.New("not admitted")

// update changes the caller's history under the store's lock. It fails with errNotAdmitted if change reports false.
func (c *Counters) update(
	ctx context.Context, r *request.Request, inForce []*rules.Rule, change func(*rules.History) bool,
) error {
	seen := r.Who.Run.Seen
	lifetime := seen.Lasts + rules.Retention
	for _, rule := range inForce {
		lifetime = max(lifetime, rule.Rate.Per)
	}
	var history *rules.History
	err := r.Who.Run.Store.Update(ctx, historyKey(r), lifetime+time.Hour, func(old []byte) (_ []byte, err error) {
		if history, err = rules.DecodeHistory(old); err != nil {
			return nil, err
		}
		if seen.Merge(history); !change(history) {
			return nil, errNotAdmitted
		}
		return history.Encode(seen)
	})
	if err != nil {
		return fmt.Errorf("storing labels and rates: %w", err)
	}
	seen.Merge(history)
	return nil
}
