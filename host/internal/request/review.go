package request

import (
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// Review returns a dry run of the subscription to another address, for a subscription that has been admitted.
// It keeps what a person has allowed and the policies have passed, and it leaves no trace.
func (r *Request) Review(address string) *Request {
	review := &Request{Who: r.Who, ID: r.ID, Name: r.Name, Server: r.Server, Method: r.Method, DryRun: true}
	review.Target = address
	review.Allow = func(p catalog.Policy) error { return p.AllowResource(address) }
	review.SetParams(rawjson.Object{{Key: "uri", Value: rawjson.Quote(address)}})
	review.Settled.Mark, review.Settled.Admitted = r.Settled.Mark, true
	review.Settled.CheckedUnder = r.Settled.CheckedUnder
	review.Settled.Verdicts.Waive(r.Settled.Verdicts.Approver(), r.Settled.Verdicts.Waived())
	return review
}
