package host

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/trial"
)

// A TrialCall is a request that is only supposed to be made. Most fields are those of an audit line.
type TrialCall struct {
	Time                             time.Time
	Duration                         time.Duration
	Caller, Client, Subject, Project string
	Claims                           json.RawMessage
	// SomeClaims means that Claims may lack some that the caller had, and has null for those that it had not.
	SomeClaims            bool
	Seen                  []string
	Conversation, Counter string
	// A tool is found by its Server and RemoteTool, or else by the imported name in Tool.
	Server, Tool, RemoteTool string
	Method, Target           string
	// Arguments are nil if they are not known.
	Arguments json.RawMessage
	// Undelivered means that its server was down. Stopped means that it was denied or refused, and
	// so counts as sent only if the config allows it outright.
	Undelivered, Stopped bool
}

// A Trial has the config's filters, rules and policies judge calls of any caller, by the same stages as live calls.
// It sends nothing and asks nobody. It keeps labels and rates of its own, and is for one goroutine.
type Trial struct {
	host  *Host
	trial *trial.Trial
}

// NewTrial returns a trial under the config in force. The run's tools stand for every caller's.
func (r *Run) NewTrial() *Trial {
	return &Trial{r.host, trial.New(r.host.fleet, r.view(), r.host.state.Load().guard)}
}

// Judge takes the caller's [RunOptions.Grants]. Give it calls in the order of their times, since one that
// would be sent marks labels and counts against rates for the later ones.
func (t *Trial) Judge(ctx context.Context, call TrialCall, grants []Grant) (Ruling, error) {
	ruling, err := t.trial.Judge(ctx, trial.Call(call), rightsOf(grants))
	return Ruling(ruling), failure.Public(err, t.host.redactor)
}
