package guard

import (
	"encoding/json"
	"errors"

	"github.com/mooring/mooring/host/internal/request"
)

// A Ruling has the fields of host.Ruling.
type Ruling struct {
	Decision, Rule, Reason string
	Arguments              json.RawMessage
	Logged                 []string
	Doubt                  string
}

// The decisions of a ruling.
const (
	Allow   = "allow"
	Ask     = "ask"
	Deny    = "deny"
	Refuse  = "refuse"
	Unknown = "unknown"
)

// RulingOn takes the outcome of [Guard.Judging] for a request. It returns err if that is no objection.
func (g *Guard) RulingOn(r *request.Request, err error) (Ruling, error) {
	redactor, settled := g.redactor(r), &r.Settled
	ruling := Ruling{Decision: Allow, Arguments: redactor.NamedJSON(r.Arguments), Logged: settled.Logged}
	objection, denied := errors.AsType[request.Objection](err)
	switch {
	case denied:
		ruling.Decision = Deny
	case err != nil:
		return Ruling{}, err
	case len(settled.Asks) > 0:
		ruling.Decision, objection = Ask, settled.Asks[0]
	case settled.NeedsApproval:
		ruling.Decision, objection.Reason = Ask, "Its server's entry asks for approval."
	case settled.Logged != nil:
		objection = request.Objection{Rule: settled.Logged[0], Reason: "The rule only logs the call."}
	}
	ruling.Rule, ruling.Reason = objection.Rule, redactor.String(objection.Reason)
	return ruling, nil
}
