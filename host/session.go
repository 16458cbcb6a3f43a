package host

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/internal/fleet"
)

// SessionOptions describe one client of the servers with scope "session".
type SessionOptions struct {
	// Name stands for the client in an [InstanceReport].
	Name string
	// Shared makes one client of all the sessions that have this Name, the same folder, and the same
	// values for the variables that an entry names.
	Shared bool
	// Environ is the client's environment, in the form of [os.Environ]. Its instances inherit from that,
	// and their references are looked up in it. Nil means the host's.
	Environ []string
	// Capabilities, if set, are those that the client has declared in MCP. A server is offered
	// only what both they and its entry allow.
	Capabilities json.RawMessage
	// Roots answers whenever a server asks for roots. Without it, no server is offered that capability.
	Roots func(context.Context) ([]*mcp.Root, error)
}

// A Session is a client that has an instance of each server with scope "session". A run that
// is given none is a session of its own.
type Session struct{ inner *fleet.Session }

// NewSession starts no instance. Give the session to a run with [RunOptions.Session] or [Run.InSession].
func NewSession(opts SessionOptions) *Session {
	return &Session{fleet.NewSession(fleet.SessionOptions{
		Name:         opts.Name,
		Shared:       opts.Shared,
		Environ:      opts.Environ,
		Capabilities: opts.Capabilities,
		Roots:        opts.Roots,
	})}
}

// sessionOf returns the session that a run was given, or else a new one with the roots of its caller.
func sessionOf(given *Session, caller Caller) *fleet.Session {
	if given != nil {
		return given.inner
	}
	opts := fleet.SessionOptions{Name: caller.Name, Capabilities: caller.Capabilities, Roots: caller.Roots}
	return fleet.NewSession(opts)
}

// InSession returns the same run as another client. Its forks are that client too.
func (r *Run) InSession(session *Session) *Run {
	moved := *r
	moved.session = session
	viewer := r.view().Viewer()
	viewer.Session = session.inner
	moved.shared.View = r.view().For(viewer)
	return &moved
}

// EndSession stops the run's instances of servers with scope "session" at once, and for good.
// Without it they stop when they have been idle for their time. See [Run.Hold].
func (r *Run) EndSession() { r.host.fleet.EndSession(r.view().Viewer().Session) }

// RootsChanged tells the run's instances of servers with scope "session" that their client has other roots.
// A call that is made after it has returned waits until they have the new ones.
func (r *Run) RootsChanged(ctx context.Context) {
	r.host.fleet.RootsChanged(ctx, r.view().Viewer().Session)
}
