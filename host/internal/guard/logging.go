package guard

import (
	"slices"

	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/rules"
)

// This file has what is particular to the rules with action = "log". Such a rule never stops a request,
// not even if the store that it needs is down, and it never changes what another rule does.

// loggedBy returns the names of the rules that only log a request.
func loggedBy(matches []rules.Match, over []rules.Excess) (names []string) {
	for _, m := range matches {
		isOver := slices.ContainsFunc(over, func(e rules.Excess) bool { return e.Rule == m.Rule })
		if m.Rule.Log && (m.Rule.Rate.Calls == 0 || isOver) {
			names = append(names, m.Rule.Name)
		}
	}
	return names
}

// A storeNeed is the rule or the policy for whose sake the store is used. The zero value is no need.
type storeNeed struct {
	rule string
	// onlyLogs means that the request goes on if the store fails.
	onlyLogs bool
}

func needOf(rule *rules.Rule) storeNeed { return storeNeed{rule.Name, rule.Log} }

// or returns the first of two needs that could deny a request, and otherwise the first that there is.
func (n storeNeed) or(other storeNeed) storeNeed {
	if n.rule == "" || n.onlyLogs && other.rule != "" && !other.onlyLogs {
		return other
	}
	return n
}

// holdsFor is false of a need that only logs, once the store has failed the request.
func (n storeNeed) holdsFor(r *request.Request) bool {
	return n.rule != "" && (!n.onlyLogs || !r.Settled.StoreFailed)
}

// rateNeed returns the need of a rule against whose rate a request counts.
func rateNeed(r *request.Request) (need storeNeed) {
	for _, m := range r.Settled.Matches {
		if m.Rule.Rate.Calls > 0 {
			need = need.or(needOf(m.Rule))
		}
	}
	return need
}
