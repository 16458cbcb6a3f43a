// Package rules judges a call by the operator's rules, and keeps what they depend on: the labels
// that a caller has seen, and how often it has called.
package rules

import (
	"errors"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/condition"
)

// A Rule is ready to be applied.
type Rule struct {
	config.Rule
	// when is nil for one that always applies.
	when *condition.Condition
}

// Compile fails only for a config that is not valid.
func Compile(rules []config.Rule) (compiled []*Rule, err error) {
	for _, rule := range rules {
		r := &Rule{Rule: rule}
		if rule.When != "" {
			if r.when, err = condition.Compile(rule.When); err != nil {
				return nil, err
			}
		}
		compiled = append(compiled, r)
	}
	return compiled, nil
}

// ReadsSeen reports whether it depends on labels.
func (r *Rule) ReadsSeen() bool { return r.when != nil && r.when.ReadsSeen }

// For returns the rules about a tool that goes by any of these names.
func For(all []*Rule, names ...string) []*Rule {
	return slices.DeleteFunc(slices.Clone(all), func(r *Rule) bool {
		return r.Tools != nil && !slices.ContainsFunc(r.Tools, func(p config.Pattern) bool {
			return slices.ContainsFunc(names, func(name string) bool { return name != "" && p.Match(name) })
		})
	})
}

// OfTool are the rules about one tool, under the config that has this generation.
type OfTool struct {
	Generation uint64
	// Name is the tool's imported name under that config, whichever name a caller uses.
	Name  string
	Rules []*Rule
}

// A Match is a rule that applies to a call.
type Match struct {
	Rule *Rule
	// Err is set if it applies because its condition failed.
	Err error
}

// Denies reports whether no rate and no person can let the call through.
func (m Match) Denies() bool {
	if m.Rule.Log {
		return false
	}
	return !m.Rule.Ask && m.Rule.Rate.Calls == 0 || errors.Is(m.Err, condition.ErrLetterCase)
}

// Matches is a pure function of the call.
func Matches(rules []*Rule, call *condition.Call) (matches []Match) {
	for _, r := range rules {
		holds, err := true, error(nil)
		if r.when != nil {
			holds, err = r.when.Holds(call)
		}
		if holds || err != nil {
			matches = append(matches, Match{r, err})
		}
	}
	return matches
}

// WithoutUnjudged sets aside the matches of a past call whose conditions read what was not recorded.
func WithoutUnjudged(matches []Match) (judged, unjudged []Match) {
	for _, m := range matches {
		if _, lacks := errors.AsType[condition.Unrecorded](m.Err); lacks {
			unjudged = append(unjudged, m)
		} else {
			judged = append(judged, m)
		}
	}
	return judged, unjudged
}
