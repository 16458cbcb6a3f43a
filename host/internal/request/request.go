// Package request has what the stages of a host's loop share: a [Request], who makes it, and what
// has been settled about it so far.
package request

import (
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/mcp/uri"
	"github.com/mooring/mooring/sdk"
)

// A Request is one caller's request of one server, of any method.
type Request struct {
	Who Identity
	// ID is unique to it. A dry run has none.
	ID string
	// Name is the tool or the prompt that the caller asked for, or else the method.
	Name           string
	Server, Method string
	// Tool is what a call is judged by. Any other request has none.
	Tool *catalog.Tool
	// Target is the server's own URI or name for the resource or prompt that the request is about,
	// and Allow applies a policy to that. Asked is the URI as the caller gave it.
	Target, Asked string
	Allow         func(catalog.Policy) error
	// Params are what is sent. Arguments are exactly the part of them that is judged, approved and audited.
	Params    rawjson.Object
	Arguments []byte
	// DryRun means that the request will not be sent.
	DryRun bool
	// Supposed is nil for a request that is really made.
	Supposed *Supposition
	// Record, if set, is told before the request waits for approval.
	Record  interface{ NoteAsking() }
	Settled Settled
}

// A Supposition has the circumstances of a request that is only judged. Such a request has nil
// Arguments if those are not known.
type Supposition struct {
	Time    time.Time
	Project string
	// KnowsClaim is nil if all the caller's claims are known.
	KnowsClaim func(name string) bool
}

// Now returns the time at which the request meets rates.
func (r *Request) Now() time.Time {
	if r.Supposed != nil {
		return r.Supposed.Time
	}
	return time.Now()
}

// Project returns the caller's folder, or "" for a caller that has none.
func (r *Request) Project() string {
	if r.Supposed != nil {
		return r.Supposed.Project
	}
	return r.View().Project()
}

// View returns the fleet as the caller sees it.
func (r *Request) View() *fleet.View { return r.Who.Run.View }

// SetParams is for a request that is not a tool's call, whose params are its arguments.
func (r *Request) SetParams(params rawjson.Object) { r.Params, r.Arguments = params, params.Bytes() }

// IsCall is also true of a utility tool's call, whose method is another.
func (r *Request) IsCall() bool { return r.Tool != nil || r.Method == protocol.CallTool }

// Definition returns that of the tool, or of the utility tool that stands for the request. It may be nil.
func (r *Request) Definition() *catalog.Definition {
	if r.Tool != nil {
		return &r.Tool.Definition
	}
	return catalog.StandIn(r.Method)
}

// Qualified reports whether the caller named the server in the URI.
func (r *Request) Qualified() bool {
	server, _ := uri.Unqualify(r.Asked)
	return server != ""
}

// BadArguments returns the error for arguments that could not be read. Nil stays nil.
func (r *Request) BadArguments(err error) error {
	if err == nil {
		return nil
	}
	if _, over := errors.AsType[rawjson.LimitError](err); over {
		err = sdk.Tag(err, failure.ErrLimit)
	}
	return fmt.Errorf("%w for %s: %w", failure.ErrArguments, r.Name, err)
}

// Resend takes the outcome of sending, and reports whether the request is to be sent on the server's next session.
// That is only ever so if nothing was delivered.
func (r *Request) Resend(err error) bool {
	settled := &r.Settled
	if settled.Session == nil {
		return false
	}
	settled.sessions++
	if !MayResend(err, settled.sessions) || settled.sessions > 1 && session.HTTPStatus(err) == http.StatusUnauthorized {
		return false
	}
	settled.Stale, settled.Session = settled.Session, nil
	return true
}

// maxSessions bounds how many sessions in a row may end under a request before it is delivered.
const maxSessions = 4

// MayResend reports whether a request that failed on so many sessions in a row may be tried on one more.
func MayResend(err error, sessions int) bool {
	return errors.Is(err, session.ErrStale) && errors.Is(err, sdk.ErrNotDelivered) && sessions < maxSessions
}

// LeaveSlot gives back the request's share of its caller's calls, if it still has one.
func (r *Request) LeaveSlot() {
	if release := r.Settled.ReleaseSlot; release != nil {
		r.Settled.ReleaseSlot = nil
		release()
	}
}

// Release gives back what the stages have taken for the request.
func (r *Request) Release() {
	r.LeaveSlot()
	r.Hold(nil)
}

// Hold makes in, on which [fleet.Status.Use] has succeeded, the instance that the request keeps running.
func (r *Request) Hold(in *fleet.Instance) {
	if was := r.Settled.held; was != nil {
		was.Release()
	}
	if r.Settled.held = in; in != nil {
		r.Who.Run.Holds.Note(in)
	}
}

// Held returns the instance that the request keeps running, or nil.
func (r *Request) Held() *fleet.Instance { return r.Settled.held }
