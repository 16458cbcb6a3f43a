package content

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/lists"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/mcp/uri"
	"github.com/mooring/mooring/sdk"
)

// maxURIBytes leaves room for a small data URL.
const maxURIBytes = 64 << 10

// LocateResource makes r a request about the resource at a URI. It fills r in also if it fails, for the record.
func (l Lists) LocateResource(ctx context.Context, r *request.Request, address string) (err error) {
	r.Asked = address
	r.Server, r.Target, err = l.owner(ctx, address)
	r.SetParams(rawjson.Object{{Key: "uri", Value: rawjson.Quote(r.Target)}})
	r.Allow = func(p catalog.Policy) error { return p.AllowResource(r.Target) }
	return err
}

// LocateTemplate is [Lists.LocateResource] for a template, or for a folder.
func (l Lists) LocateTemplate(ctx context.Context, r *request.Request, address string) error {
	err := l.LocateResource(ctx, r, address)
	r.Allow = func(p catalog.Policy) error { return p.AllowTemplate(r.Target) }
	return err
}

// LocateUtility has what a utility tool asks for meet the policy that the request itself would.
func (l Lists) LocateUtility(ctx context.Context, r *request.Request) {
	r.Target = r.Params.String(protocol.Lookup(r.Method).Target)
	switch r.Method {
	case protocol.ReadResource:
		if server, target := uri.Unqualify(r.Target); server == r.Server {
			r.Target = target
		}
		r.Target = uri.AsGiven(r.Target)
		r.Params = r.Params.With("uri", rawjson.Quote(r.Target))
		r.Allow = func(p catalog.Policy) error { return p.AllowResource(r.Target) }
	case protocol.GetPrompt:
		r.Allow = allowPrompt(r.Target, l.pinnablePrompt(ctx, r.Server, r.Target))
	}
	r.Arguments = r.Params.Bytes()
}

// resourceServers returns the caller's servers that have resources, on or off, or may turn out to.
func (l Lists) resourceServers() []*fleet.Status {
	return slices.DeleteFunc(l.view().Usable(), func(s *fleet.Status) bool {
		return s.Listing != nil && !s.Declares(protocol.ReadResource)
	})
}

// owner returns the server that a URI is meant for, and that server's spelling of the URI. It never guesses.
func (l Lists) owner(ctx context.Context, address string) (server, target string, err error) {
	server, target = uri.Unqualify(address)
	target = uri.AsGiven(target)
	servers := l.resourceServers()
	switch {
	case target == "" || len(target) > maxURIBytes:
		return "", "", fmt.Errorf("%w: a URI has from 1 to %d bytes", failure.ErrArguments, maxURIBytes)
	case server != "" && slices.ContainsFunc(servers, fleet.Named(server)):
		return server, target, nil
	case server != "":
		return "", target, failure.NotFound("no server of that name offers resources")
	case len(servers) == 1:
		return servers[0].Config.Name, target, nil
	}

	l.view().AwaitStarting(ctx, fleet.Any)
	offersResources := func(s *fleet.Status) bool { return s.Config.OffersResources() }
	err = l.view().FindAmongStarting(ctx, offersResources, func() (err error) {
		server, err = l.claimant(ctx, target)
		return err
	})
	return server, target, err
}

// claimant returns the one server that claims a URI.
func (l Lists) claimant(ctx context.Context, target string) (string, error) {
	servers, normal := l.resourceServers(), uri.Normal(target)
	if len(servers) == 1 { // The others have turned out to have no resources.
		return servers[0].Config.Name, nil
	}
	all := l.claims(ctx, servers, lists.Known)
	claimants := all.claimants(normal)
	if claimants == nil {
		all = l.claims(ctx, servers, lists.Recent)
		claimants = all.claimants(normal)
	}
	switch len(claimants) {
	case 0:
		return "", cmp.Or(context.Cause(ctx), all.unclaimed(target))
	case 1:
		return claimants[0], nil
	}
	forms := make([]string, len(claimants))
	for i, name := range claimants {
		forms[i] = uri.Qualify(name, target)
	}
	err := fmt.Errorf("several servers could own this URI, so use one of: %s", strings.Join(forms, " "))
	return "", sdk.Tag(err, failure.ErrCollision)
}
