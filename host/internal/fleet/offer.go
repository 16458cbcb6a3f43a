package fleet

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/internal/input"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// Capabilities returns those that the server is offered.
func (s *Status) Capabilities() []byte {
	offered := s.entry.capabilities
	if session := s.session(); session != nil && session.opts.Capabilities != nil {
		offered = input.OfClient(offered, session.opts.Capabilities)
	}
	if s.Key().rootless {
		return input.WithoutRoots(offered)
	}
	return offered
}

// OffersRoots reports whether the server may ask for roots.
func (s *Status) OffersRoots() bool { return input.OffersRoots(s.Config) && !s.Key().rootless }

// FixedRoots returns the result of roots/list if the server has its project as its root, and otherwise nil.
func (s *Status) FixedRoots() rawjson.Object {
	if s.Key().Project == "" || s.session() != nil || !s.OffersRoots() {
		return nil
	}
	return rootsOf(s.Key().Project)
}

// SessionRoots returns what lists the roots of the instance's one client, or nil if it has no such client.
func (s *Status) SessionRoots() func(context.Context) ([]*mcp.Root, error) {
	if session := s.session(); session != nil {
		return session.opts.Roots
	}
	return nil
}

// ownRoots returns what answers roots/list whoever calls, or nil if the answer depends on the caller.
func (s *Status) ownRoots() func(context.Context) (rawjson.Object, error) {
	if fixed := s.FixedRoots(); fixed != nil {
		return func(context.Context) (rawjson.Object, error) { return fixed, nil }
	}
	list, limit := s.SessionRoots(), s.Config.Elicitation.Timeout
	switch {
	case s.session() == nil:
		return nil
	case !s.OffersRoots():
		return func(context.Context) (rawjson.Object, error) { return nil, input.RootsNotOffered() }
	}
	return func(ctx context.Context) (rawjson.Object, error) { return input.AskRoots(ctx, limit, list) }
}

func (s *Status) session() *Session {
	if s.Instance == nil {
		return nil
	}
	return s.Instance.session
}
