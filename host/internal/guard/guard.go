// Package guard decides whether a request may go, and what the caller may have of the reply.
//
// Each check is a [request.Stage] in a file of its own. To add one, write such a file, and give the stage its
// place in one of three lists, each of which has all the stages of the one before: [Guard.Recording] for every
// request, [Guard.Judging] for those that name a server, and [Guard.Admitting] for those that are sent.
package guard

import (
	"context"
	"fmt"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/sdk"
)

// A Guard is the rules, the policies, the approver and the audit log of one config.
type Guard struct {
	Options
	counters *Counters
	// generation tells what this guard has settled about a request from what an earlier one has.
	generation uint64
	rules      []*rules.Rule
	policies   []policy
}

// Options are the parts of a guard that the host provides.
type Options struct {
	// Life ends every wait for a person.
	Life     context.Context
	Dialer   *dial.Dialer
	Resolver *resolve.Resolver
	// Approver is asked for a caller who brings none. Directions, if set, tell the operator how to answer it.
	Approver   sdk.Approver
	Directions string
	// Policies are the embedder's own, which follow those of the config.
	Policies []sdk.Policy
	// Audit is nil if there is no audit log.
	Audit *audit.Log
	// InForce returns the guard of the latest config. It is nil if no other guard ever replaces this one.
	InForce func() *Guard
}

// New returns the guard of the resolver's config. It starts the policies' plugins,
// since one that cannot run would deny every call. Close the guard when another has replaced it.
func New(ctx context.Context, opts Options, counters *Counters) (_ *Guard, err error) {
	g := &Guard{Options: opts, counters: counters, generation: counters.generations.Add(1)}
	if g.rules, err = rules.Compile(g.config().Rules); err != nil {
		return nil, err
	}
	if err := g.startPolicies(ctx); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Guard) config() *config.Config { return g.Resolver.Registry.Config }

// inForce is for what follows a wait, during which a reload may have replaced g.
func (g *Guard) inForce() *Guard {
	if g.InForce == nil {
		return g
	}
	return g.InForce()
}

// Close lets go of the policies' plugins. A request that is under way can still use the guard.
func (g *Guard) Close() {
	for _, p := range g.policies {
		if p.plugin != nil {
			p.plugin.Close()
		}
	}
}

// IsEmpty reports whether the guard has neither rules nor policies.
func (g *Guard) IsEmpty() bool { return len(g.rules)+len(g.policies) == 0 }

// Recording returns the stage for a request that reaches no server, such as a search.
func (g *Guard) Recording() request.Stages {
	if g.Audit == nil {
		return nil
	}
	return request.Stages{auditStage{g.Audit}}
}

// Judging returns the stages that decide about a request, and that ask no person and leave no trace.
func (g *Guard) Judging() request.Stages {
	stages := append(request.Stages{permitStage{g}}, g.Recording()...)
	if !g.IsEmpty() {
		stages = append(stages, rulesStage{g})
	}
	if len(g.policies) > 0 {
		stages = append(stages, policyStage{g})
	}
	return stages
}

// Admitting returns all the stages of a request that is to be sent. The given stage finds its session.
func (g *Guard) Admitting(session request.Stage) request.Stages {
	return append(g.Judging(), approvalStage{g}, session, admitStage{g})
}

// deny returns the error of a request that an objection stops.
func deny(r *request.Request, o request.Objection) error {
	r.Settled.Verdicts.Note(o.Rule)
	err := fmt.Errorf("the call to %s was %w by %s: %w", r.Name, failure.ErrDenied, o.Source(), o)
	if o.Recorded == "" {
		return request.Because(err, audit.ByRule, "%s denies it", o.Source())
	}
	return request.Because(err, audit.ByRule, "%s denies it: %s", o.Source(), o.Recorded)
}

// decide records that a request is denied, if err is set. It returns err.
func decide(r *request.Request, err error) error {
	if err != nil {
		r.Settled.Decision = request.Denied
	}
	return err
}
