package request

import (
	"context"
	"time"

	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/rules"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/sdk"
)

// An Identity is who makes a request. Its fields are those of host.Caller.
type Identity struct {
	Run                   *Run
	Name, Client, Address string
	Claims                []byte
	Waiting               func(directions string)
	// Approver is nil if the config's is to be asked.
	Approver, SelfApprover sdk.Approver
	// Login signs the person in. Where the run has a SignInURL, it is nil, and Browser opens that page.
	Login, Browser sdk.LoginUI
	// Defers means that the caller may answer a question later, or never.
	Defers bool
}

// Subject is empty for the operator.
func (who Identity) Subject() string { return who.Run.View.Subject() }

// LoginTo returns the caller's way to sign in to a server, or nil.
func (who Identity) LoginTo(s *fleet.Status) sdk.LoginUI { return s.LoginOf(who.Subject(), who.Login) }

// A Run is what the requests of one agent share. A copy with another View is the same run in another project.
type Run struct {
	// ID tells a session which requests are from one party.
	ID        uint64
	View      *fleet.View
	Approvals *Approvals
	Holds     *fleet.Holds
	// Seen has the run's labels. In a remote run they belong to Person.
	Seen   *rules.Seen
	Person *rules.Person
	// Store, if set, has the labels and rates that the run shares with runs in other processes.
	Store Store
	// Conversation and Counter are the names that records have for the holder of its labels, and of its rates.
	Conversation, Counter string
	// Began, if set, is when the run's conversation did. No label lapses after that.
	Began time.Time
	// MaxApprovalWait, Acquire and SignInURL are those of host.RunOptions.
	MaxApprovalWait time.Duration
	Acquire         func(ctx context.Context, server string) (release func(), err error)
	SignInURL       func(subject, server string) string
}

// Approvals are the tools that a person has approved for the rest of a run.
type Approvals struct {
	// Turn is held while the caller's own approver is asked.
	Turn chan struct{}
	// Approved has who gave each approval.
	Approved async.Table[Approval, string]
}

// NewApprovals returns those of a new run.
func NewApprovals() *Approvals { return &Approvals{Turn: make(chan struct{}, 1)} }

// An Approval holds the tool's definition, so that a tool which changes is asked about again.
type Approval struct {
	Server, Definition string
	Instance           fleet.Key
	// BySelf keeps what callers have approved themselves from outlasting their right to do so.
	BySelf bool
}
