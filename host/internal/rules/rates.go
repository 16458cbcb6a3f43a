package rules

import (
	"maps"
	"sync"
	"time"
)

// Rates remembers each caller's recent calls, by the names of rules, so that a reload forgets
// none. Its zero value is ready, and its methods may be called concurrently.
type Rates struct {
	mu      sync.Mutex
	windows map[windowKey]*window
	swept   time.Time
	// coarse keeps a window small enough to be stored at each call. See maxBursts.
	coarse bool
}

// maxBursts bounds a coarse window. A call against a larger rate counts for up to that fraction of its time longer.
const maxBursts = 128

// A Caller is a person or, where there is none, a name.
type Caller struct {
	Subject, Name string
	// Counter tells apart the callers of past calls, whose rates were counted in different places.
	Counter string
}

type windowKey struct {
	rule string
	Caller
}

// An Excess is a rate that a call would exceed.
type Excess struct {
	Rule *Rule
	// Wait is how long until it would not.
	Wait time.Duration
}

// Check returns the rates among matches that have no room for another call, but for those that are waived.
func (r *Rates) Check(caller Caller, now time.Time, matches []Match, waived func(*Rule) bool) []Excess {
	return r.apply(caller, now, matches, waived, false)
}

// Take is Check, and if that finds nothing it counts the call against every rate in the same step.
// The rate of a rule that only logs always has room.
func (r *Rates) Take(caller Caller, now time.Time, matches []Match, waived func(*Rule) bool) []Excess {
	return r.apply(caller, now, matches, waived, true)
}

func (r *Rates) apply(
	caller Caller, now time.Time, matches []Match, waived func(*Rule) bool, count bool,
) (over []Excess) {
	var rated []*Rule
	for _, m := range matches {
		if m.Rule.Rate.Calls > 0 {
			rated = append(rated, m.Rule)
		}
	}
	if rated == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sweep(now)
	for _, rule := range rated {
		w := r.window(caller, rule, now)
		if w.Calls >= rule.Rate.Calls && !waived(rule) && (!count || !rule.Log) {
			over = append(over, Excess{rule, w.wait(rule.Rate.Calls, now)})
		}
	}
	if count && over == nil {
		for _, rule := range rated {
			at := now
			if step := rule.Rate.Per / maxBursts; r.coarse && rule.Rate.Calls > maxBursts {
				at = now.Truncate(step).Add(step)
			}
			r.window(caller, rule, now).add(rule.Rate.Calls, at)
		}
	}
	return over
}

func (r *Rates) window(caller Caller, rule *Rule, now time.Time) *window {
	key := windowKey{rule.Name, caller}
	w := r.windows[key]
	if w == nil {
		w = new(window)
		r.windows[key] = w
	}
	for w.Per = rule.Rate.Per; len(w.Bursts) > 0 && now.Sub(w.Bursts[0].At) >= w.Per; {
		w.dropOldest()
	}
	return w
}

// sweep forgets those who have not called lately.
func (r *Rates) sweep(now time.Time) {
	if r.windows == nil {
		r.windows = map[windowKey]*window{}
	}
	if now.Sub(r.swept) > time.Minute {
		r.swept = now
		maps.DeleteFunc(r.windows, func(_ windowKey, w *window) bool { return !now.Before(w.ends()) })
	}
}
