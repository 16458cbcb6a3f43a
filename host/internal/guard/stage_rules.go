package guard

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/condition"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/mcp/protocol"
)

// rulesStage denies a request, or notes what a person must be asked about it. It waits only for the store.
type rulesStage struct{ guard *Guard }

func (stage rulesStage) Check(r *request.Request, s *fleet.Status) (request.Wait, error) {
	if r.Method == catalog.SignIn {
		return nil, nil
	}
	g, settled := stage.guard, &r.Settled
	if need := g.storedLabelReader(r, s); need.holdsFor(r) && settled.History == nil {
		return stage.awaitHistory(r, need), nil
	}
	if labels := r.Who.Run.Seen.Now(); settled.MatchedUnder != g.generation || settled.Labels != labels {
		settled.MatchedUnder, settled.Labels = g.generation, labels
		settled.Matches, settled.ReadArguments = g.match(r, s, labels)
		if r.Supposed != nil {
			settled.Matches, settled.Unjudged = rules.WithoutUnjudged(settled.Matches)
		}
	}
	var over []rules.Excess
	if need := rateNeed(r); need.holdsFor(r) && !settled.Admitted {
		rates := &g.counters.rates
		if g.counters.isShared(r) && settled.History == nil {
			return stage.awaitHistory(r, need), nil
		} else if g.counters.isShared(r) {
			rates = &settled.History.Rates
		}
		over = rates.Check(rateCaller(r), r.Now(), settled.Matches, waivesRate(r))
	}
	if !settled.Admitted { // After that, the request would meet its own count.
		settled.Logged = loggedBy(settled.Matches, over)
	}
	asks, err := objections(r, settled.Matches, over)
	settled.Asks = settled.Verdicts.Unwaived(append(asks, settled.PolicyAsks...))
	return nil, decide(r, err)
}

// awaitHistory reads the person's labels and rates from the store.
func (stage rulesStage) awaitHistory(r *request.Request, need storeNeed) request.Wait {
	counters := stage.guard.counters
	return func(ctx context.Context) (err error) {
		if r.Settled.History, err = counters.read(ctx, r); err != nil {
			err = counters.withoutStore(ctx, r, need, err)
		}
		return decide(r, err)
	}
}

// rulesOf returns the rules about a request's tool, or about the utility tool that stands for the request.
func (g *Guard) rulesOf(r *request.Request, s *fleet.Status) rules.OfTool {
	d := r.Definition()
	if d == nil || g.rules == nil {
		return rules.OfTool{}
	}
	about, known := s.Rules.Get(d)
	if !known || about.Generation != g.generation {
		names := s.Catalog.Spellings(d.Name)
		if r.Tool != nil {
			names = append(names, r.Tool.Imported) // A tool of an older snapshot may have had another name.
		}
		about = rules.OfTool{Generation: g.generation, Name: s.Catalog.Name(d.Name)}
		about.Rules = rules.For(g.rules, names...)
		s.Rules.Set(d, about)
	}
	return about
}

// match returns the rules that apply to a request, and logs those that apply only because they failed.
func (g *Guard) match(r *request.Request, s *fleet.Status, labels *rules.Labels) (_ []rules.Match, readArguments bool) {
	d, about := r.Definition(), g.rulesOf(r, s)
	if len(about.Rules) == 0 {
		return nil, false
	}
	call := &condition.Call{
		Arguments:     r.Arguments,
		Tool:          about.Name,
		RemoteTool:    d.Name,
		Server:        r.Server,
		Annotations:   d.Annotations,
		Caller:        r.Who.Name,
		Client:        r.Who.Client,
		Subject:       r.Who.Subject(),
		Project:       r.Project(),
		Claims:        r.Who.Claims,
		Seen:          labels.Names(r.Settled.Mark, r.Who.Run.Began),
		ReadsResource: catalog.StandIn(r.Method) == catalog.StandIn(protocol.ReadResource),
	}
	if r.Supposed != nil {
		call.LacksArguments, call.KnowsClaim = r.Arguments == nil, r.Supposed.KnowsClaim
	}
	matches := rules.Matches(about.Rules, call)
	for _, m := range matches {
		if m.Err != nil && r.Supposed == nil {
			g.Dialer.Log.Warn("a rule could not judge a call, and so applies",
				"rule", m.Rule.Name, "tool", about.Name, "error", g.redactor(r).Error(m.Err))
		}
	}
	return matches, call.HasReadArguments()
}

// objections returns what a person could overrule, or the error of the first objection that nobody can.
func objections(r *request.Request, matches []rules.Match, over []rules.Excess) (asks []request.Objection, _ error) {
	for _, m := range matches {
		o := request.Objection{Rule: m.Rule.Name, Reason: cmp.Or(m.Rule.Reason, "It applies to this call.")}
		if o.Recorded = m.Rule.Reason; m.Err != nil {
			o.Recorded = "It could not judge this call."
			o.Reason = strings.TrimSpace(fmt.Sprintf("%s (It could not judge this call: %v.)", m.Rule.Reason, m.Err))
		}
		if m.Denies() {
			return nil, deny(r, o)
		} else if m.Rule.Rate.Calls == 0 && !m.Rule.Log {
			asks = append(asks, o)
		}
	}
	for _, excess := range over {
		rule, wait := excess.Rule, excess.Wait.Truncate(time.Second)+time.Second
		reason := fmt.Sprintf("%s Its rate of %v has room again in %v.", rule.Reason, rule.Rate, wait)
		o := request.Objection{Rule: rule.Name, Reason: strings.TrimSpace(reason)}
		if o.Recorded = o.Reason; rule.Log {
			continue
		} else if !rule.Ask {
			return nil, deny(r, o)
		}
		asks = append(asks, o)
	}
	return asks, nil
}
