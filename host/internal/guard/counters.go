package guard

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
)

// Counters are the labels and the rates of one host, which outlast its guards.
//
// If a run has a store, its labels and rates are one value there. That value is read only for a request
// that a rule or a policy judges by it, and written only by a request that adds to it.
type Counters struct {
	Log    hclog.Logger
	People rules.People

	rates       rules.Rates
	generations atomic.Uint64
}

// isShared reports whether a store has the labels and rates of a request's caller.
func (c *Counters) isShared(r *request.Request) bool { return r.Who.Run.Store != nil }

func historyKey(r *request.Request) string { return "history " + r.Who.Subject() }

func rateCaller(r *request.Request) rules.Caller {
	if subject := r.Who.Subject(); subject != "" {
		return rules.Caller{Subject: subject}
	}
	return rules.Caller{Name: r.Who.Name}
}

// waivesRate tells which rates a person has let the request exceed.
func waivesRate(r *request.Request) func(*rules.Rule) bool {
	return func(rule *rules.Rule) bool { return rule.Ask && r.Settled.Verdicts.IsWaived(rule.Name) }
}

// read returns the caller's history, and adds its labels to the run's. If that fails, it denies in the name of a rule.
func (c *Counters) read(ctx context.Context, r *request.Request, rule string) (*rules.History, error) {
	data, err := r.Who.Run.Store.Get(ctx, historyKey(r))
	if err != nil {
		return nil, c.denyWithoutStore(ctx, r, rule, err)
	}
	history, err := rules.DecodeHistory(data)
	if err != nil {
		return nil, c.denyWithoutStore(ctx, r, rule, err)
	}
	r.Who.Run.Seen.Merge(history)
	return history, nil
}

func (c *Counters) denyWithoutStore(ctx context.Context, r *request.Request, rule string, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.Log.Warn("a rule needs the store, and so denies calls", "rule", rule, "error", cause)
	const reason = "It needs the store of labels and rates, which cannot be used now."
	return deny(r, request.Objection{Rule: rule, Reason: reason})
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
