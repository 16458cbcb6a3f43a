package guard

import (
	"context"
	"errors"
	"math/rand/v2"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
)

// admitStage marks the server's labels and counts the request against its rates, in one step, just before it is
// sent. If a request beside it has got in first, this one is judged again.
type admitStage struct{ guard *Guard }

func (stage admitStage) Check(r *request.Request, s *fleet.Status) (request.Wait, error) {
	g, settled := stage.guard, &r.Settled
	if g.IsEmpty() {
		r.Who.Run.Seen.Mark(s.Config.Labels, settled.Mark)
		return nil, nil
	}
	if settled.Mark == 0 && s.Config.Labels != nil {
		settled.Mark = rand.Uint64() | 1 // No request at another replica has it either.
	}
	if need := stage.needOfTheStore(r, s); need.holdsFor(r) {
		return func(ctx context.Context) error { return stage.admitEverywhere(ctx, r, s, need) }, nil
	}
	if !admit(r, s, &g.counters.rates) {
		return request.LookAgain, nil
	}
	return nil, nil
}

// needOfTheStore says for whose sake the other replicas must learn of the request.
func (stage admitStage) needOfTheStore(r *request.Request, s *fleet.Status) (need storeNeed) {
	g, settled := stage.guard, &r.Settled
	if !g.counters.isShared(r) {
		return storeNeed{}
	}
	if !settled.Admitted {
		need = rateNeed(r)
	}
	if !r.Who.Run.Seen.IsStored(s.Config.Labels, settled.Mark) {
		need = need.or(g.labelReader(g.rules))
	}
	return need
}

// admitEverywhere is admit under the store's lock.
func (stage admitStage) admitEverywhere(
	ctx context.Context, r *request.Request, s *fleet.Status, need storeNeed,
) error {
	g := stage.guard
	err := g.counters.update(ctx, r, g.rules, func(history *rules.History) bool {
		r.Settled.History = history
		if g.storedLabelReader(r, s).rule == "" { // Labels have had no part in judging the request.
			r.Settled.Labels = r.Who.Run.Seen.Now()
		}
		return admit(r, s, &history.Rates)
	})
	if err != nil && !errors.Is(err, errNotAdmitted) {
		return decide(r, g.counters.withoutStore(ctx, r, need, err))
	}
	return nil
}

// admit reports false if the labels or the rates are no longer those by which the request was judged.
func admit(r *request.Request, s *fleet.Status, rates *rules.Rates) bool {
	settled := &r.Settled
	if !r.Who.Run.Seen.MarkIf(settled.Labels, s.Config.Labels, settled.Mark) {
		return false
	}
	if !settled.Admitted {
		settled.Admitted = rates.Take(rateCaller(r), r.Now(), settled.Matches, waivesRate(r)) == nil
	}
	return settled.Admitted
}

// MarkLabels is for a request that has ended or has failed to connect. A label that lapses
// does so from the end of a long call, and a server's error may hold the server's text.
// It waits for the run's store. The one that replicas share is spared unless a rule or a policy in force reads labels.
func (g *Guard) MarkLabels(r *request.Request, s *fleet.Status) {
	g = g.inForce()
	seen := r.Who.Run.Seen
	seen.Mark(s.Config.Labels, r.Settled.Mark)
	if !g.counters.isShared(r) || seen.IsStored(s.Config.Labels, r.Settled.Mark) {
		return
	} else if r.View().Remote() && g.labelReader(g.rules).rule == "" {
		return
	}
	if err := g.counters.update(g.Life, r, g.rules, func(*rules.History) bool { return true }); err != nil {
		g.Dialer.Log.Warn("a label was not stored, and holds in this process alone for now",
			"server", r.Server, "error", err)
	}
}

// labelReader returns the need of one of some rules, or of a policy, that depends on labels.
func (g *Guard) labelReader(among []*rules.Rule) (need storeNeed) {
	for _, rule := range among {
		if rule.ReadsSeen() {
			need = need.or(needOf(rule))
		}
	}
	if g.policies != nil {
		need = need.or(storeNeed{rule: request.PolicyPrefix + g.policies[0].name})
	}
	return need
}

// storedLabelReader says for whose sake the labels in the store must be read.
func (g *Guard) storedLabelReader(r *request.Request, s *fleet.Status) storeNeed {
	if !g.counters.isShared(r) {
		return storeNeed{}
	}
	return g.labelReader(g.rulesOf(r, s).Rules)
}
