package guard

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/mooring/mooring/host/internal/condition"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/state/audit"
)

// A Rehearsal takes requests that are not made through the stages of a guard, and counts rates of its own.
type Rehearsal struct{ guard Guard }

// Rehearse returns a rehearsal in which no call has been counted.
func (g *Guard) Rehearse() *Rehearsal {
	own := *g
	own.Audit, own.InForce, own.counters = nil, nil, &Counters{Log: g.counters.Log}
	return &Rehearsal{own}
}

// Judge takes a request that has a [request.Supposition].
func (reh *Rehearsal) Judge(ctx context.Context, r *request.Request, s *fleet.Status) (Ruling, error) {
	g := reh.guard
	lacksArguments := r.Arguments == nil && g.policies != nil
	if lacksArguments {
		g.policies = nil
	}
	err := pass(ctx, g.Judging(), r, s)
	if cause, _ := errors.AsType[request.Cause](err); cause.By == audit.ByFilter {
		return Ruling{Decision: Refuse, Reason: g.redactor(r).String(cause.Words)}, nil
	}
	ruling, err := g.RulingOn(r, err)
	couldChangeIt := func(m rules.Match) bool { return !m.Rule.Log && (!m.Rule.Ask || ruling.Decision == Allow) }
	switch i := slices.IndexFunc(r.Settled.Unjudged, couldChangeIt); {
	case err != nil, ruling.Decision == Deny:
	case i >= 0:
		m := r.Settled.Unjudged[i]
		reason := fmt.Sprintf("the rule %q reads %v", m.Rule.Name, m.Err)
		ruling = Ruling{Decision: Unknown, Rule: m.Rule.Name, Reason: reason}
	case lacksArguments:
		rule := request.PolicyPrefix + reh.guard.policies[0].name
		reason := fmt.Sprintf("%s reads %v", request.Objection{Rule: rule}.Source(), condition.NoArguments)
		ruling = Ruling{Decision: Unknown, Rule: rule, Reason: reason}
	}
	return ruling, err
}

// pass is the host's loop, under a config that does not change.
func pass(ctx context.Context, stages request.Stages, r *request.Request, s *fleet.Status) error {
	for {
		wait, err := stages.Check(r, s)
		if wait == nil {
			return err
		} else if err := wait(ctx); err != nil {
			return err
		}
	}
}

// Count counts a request that has been judged against its rates, as if it had been approved and sent.
func (reh *Rehearsal) Count(r *request.Request) {
	everyRate := func(*rules.Rule) bool { return true }
	reh.guard.counters.rates.Take(rateCaller(r), r.Now(), r.Settled.Matches, everyRate)
}
