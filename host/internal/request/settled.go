package request

import (
	"slices"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/host/internal/supervise"
)

// A Decision is what became of a request at the stages, as the audit log spells it.
type Decision string

// The decisions. A request is Refused until a stage says otherwise.
const (
	Allowed        Decision = "allowed"
	Approved       Decision = "approved"
	ApprovedForRun Decision = "approved_for_run"
	Denied         Decision = "denied"
	Refused        Decision = "refused"
)

// Settled is what the stages have found and what their waits have brought, so that a later pass need not wait again.
type Settled struct {
	Decision Decision
	// ReleaseSlot is set once the request has a share of its caller's calls.
	ReleaseSlot func()

	// NeedsApproval and Asks are what the latest pass has found that a person must answer: the entry's own
	// demand, and the objections of rules and policies.
	NeedsApproval bool
	Asks          []Objection
	Verdicts      Verdicts

	// Matches are the rules of the generation MatchedUnder that apply to the arguments, given Labels.
	Matches      []rules.Match
	MatchedUnder uint64
	Labels       *rules.Labels
	// Logged names the rules that only log the request.
	Logged []string
	// ReadArguments means that a rule has looked at them. Unjudged are the rules that need what a [Supposition] lacks.
	ReadArguments bool
	Unjudged      []rules.Match
	// History is the person's, as it was last read from the store. StoreFailed means that the request goes on
	// without the store, which only rules that log had needed.
	History     *rules.History
	StoreFailed bool
	// PolicyAsks are the objections of the policies of the generation CheckedUnder.
	PolicyAsks   []Objection
	CheckedUnder uint64
	// Mark is set once the request has marked labels, and tells those from the labels of other requests.
	// Admitted is set once it has counted against rates.
	Mark     uint64
	Admitted bool

	// Session is the one to send on, which came from Supervisor. Stale is one that has ended under the request.
	Session, Stale *session.Session
	Supervisor     *supervise.Supervisor
	// sessions counts those that it has been sent on.
	sessions int
	held     *fleet.Instance
}

// LeftTrace reports whether the request has marked a label or counted against a rate.
func (s *Settled) LeftTrace() bool {
	return s.Mark != 0 || slices.ContainsFunc(s.Matches, func(m rules.Match) bool { return m.Rule.Rate.Calls > 0 })
}
