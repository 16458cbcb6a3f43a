package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	"github.com/mooring/mooring/host/internal/content"
	"github.com/mooring/mooring/host/internal/failure"
)

// A Declaration is what a server says of itself when a session opens. It is redacted.
type Declaration struct {
	// Protocol is the revision of MCP that the server speaks. It is empty until a person has signed in.
	Protocol string
	// Identity is the server's serverInfo, or nil if it gave none.
	Identity json.RawMessage
	// Capabilities are in the form of the server's own era, without those that the run may not use.
	Capabilities json.RawMessage
}

// Declaration describes the one server of a run with [RunOptions.Only]. If no declaration is known from a cache or an
// earlier session, it starts the server and waits. Until a person has signed in, a server declares only tools.
func (ts *Toolset) Declaration(ctx context.Context) (Declaration, error) {
	run, view := ts.run, ts.run.view()
	if run.opts.Only == "" {
		return Declaration{}, errors.New("only a run of one server has a declaration; see RunOptions.Only")
	}
	var err error
	if s := view.Server(run.opts.Only); s == nil || s.Listing == nil {
		err = run.Connect(ctx, run.opts.Only, ts.caller.Login)
	}
	switch s := view.Server(run.opts.Only); {
	case s != nil && s.Listing != nil:
		identity, capabilities := content.Declared(run.redactor(), view, s)
		return Declaration{Protocol: s.Listing.Protocol, Identity: identity, Capabilities: capabilities}, nil
	case s != nil && s.Catalog.OffersSignIn:
		return Declaration{Capabilities: []byte(`{"tools":{}}`)}, nil
	}
	return Declaration{}, cmp.Or(err, failure.Unavailable(run.opts.Only, errors.New("it has just been changed")))
}
