package oauthcimd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

// discovery finds out what a server's tokens are for, and who issues them.
type discovery struct {
	// server is the MCP server's URL.
	server    *url.URL
	settings  *settings
	addresses *addressPolicy
	// anonymous adds nothing to a request. configured adds the entry's headers
	// to a request for the MCP server's origin.
	anonymous, configured lazyClient
}

// hintsFor returns the hints for a login that no request has caused. A server that refuses only some requests, such as
// calls, gives none now, so those of its last refusal are used.
func (d *discovery) hintsFor(ctx context.Context, old record) (hints, error) {
	h, err := d.probe(ctx)
	if err == nil && !h.refused && old.Challenge != nil {
		h = old.Challenge.hints()
	}
	return h, err
}

// probe provokes a refusal. The GET is for servers of the SSE transport.
func (d *discovery) probe(ctx context.Context) (hints, error) {
	for _, try := range []struct{ method, contentType, body string }{
		{http.MethodPost, "application/json", `{"jsonrpc":"2.0","id":0,"method":"ping"}`},
		{method: http.MethodGet},
	} {
		req, err := newRequest(try.method, d.server.String(), try.contentType, try.body)
		if err != nil {
			return hints{}, err
		}
		req.Header.Set("Accept", "application/json, text/event-stream")
		resp, err := send(ctx, d.configured, req, 0)
		if resp.status == http.StatusUnauthorized || resp.status == http.StatusForbidden {
			return hintsOfRefusal(resp.header), err
		} else if err != nil || resp.ok() {
			return parseHints(resp.header), err
		}
	}
	return hints{}, nil
}

// A target is what a token is for, and who issues it.
type target struct {
	// Resource is sent byte for byte as it was configured, or as the server published it.
	Resource string   `json:"resource"`
	Provider provider `json:"provider"`

	scopes []string // what the server suggests
	dpop   bool     // whether it requires DPoP
}

func (t target) sameAs(other target) bool {
	return t.Resource == other.Resource && t.Provider.Issuer == other.Provider.Issuer
}

func (d *discovery) discover(ctx context.Context, h hints) (target, error) {
	meta, err := d.resourceMetadata(ctx, h.metadataURL)
	if err != nil {
		return target{}, err
	}
	if meta == nil {
		return d.discoverLegacy(ctx, h)
	}
	// The check keeps a server from choosing another's audience, which it cannot do if the operator has.
	if d.settings.Resource == "" && !covers(meta.Resource, d.server) {
		const message = "the server's metadata is for another resource, %q: " +
			"if that really is this server, set resource to it"
		return target{}, fmt.Errorf(message, meta.Resource)
	}
	t := target{
		Resource: cmp.Or(d.settings.Resource, meta.Resource),
		scopes:   meta.ScopesSupported,
		dpop:     h.dpopOnly || meta.DPOPBoundAccessTokensRequired,
	}
	t.Provider, err = d.chooseProvider(ctx, meta.AuthorizationServers)
	return t, err
}

// demandedScopes are those of a challenge, or else those in the server's metadata.
func (d *discovery) demandedScopes(ctx context.Context, h hints) []string {
	if len(h.scopes) > 0 {
		return h.scopes
	}
	meta, _ := d.resourceMetadata(ctx, h.metadataURL) // Without it, the refusal stands.
	if meta == nil {
		return nil
	}
	return meta.ScopesSupported
}

// hasLeft reports whether the server says that issuer is no longer one of its own.
// Metadata that is missing says nothing, as that may be an outage.
func (d *discovery) hasLeft(ctx context.Context, issuer string) bool {
	h, err := d.probe(ctx)
	if err != nil {
		return false
	}
	meta, _ := d.resourceMetadata(ctx, h.metadataURL)
	return meta != nil && len(meta.AuthorizationServers) > 0 && !hasIssuer(meta.AuthorizationServers, issuer)
}

// discoverLegacy follows MCP 2025-03-26, where a server is its own provider and
// need not say so.
func (d *discovery) discoverLegacy(ctx context.Context, h hints) (t target, err error) {
	base := origin(d.server)
	t.Resource = cmp.Or(d.settings.Resource, base+strings.TrimSuffix(d.server.EscapedPath(), "/"))
	t.dpop = h.dpopOnly
	t.Provider, err = d.chooseProvider(ctx, []string{cmp.Or(d.settings.Issuer, base)})
	switch {
	case !errors.Is(err, errNoMetadata), d.settings.Issuer != "":
	case !h.refused:
		err = errors.New("the server has not asked for a login, and does not say where to sign in: " +
			"if only its tools need one, call one of them first")
	default:
		t.Provider, err = provider{
			Issuer: base, Authorization: base + "/authorize", Token: base + "/token", Registration: base + "/register",
			PKCEMethods: []string{"S256"},
		}, nil
	}
	return t, err
}

// resourceMetadata returns nil if the server has none (RFC 9728).
func (d *discovery) resourceMetadata(ctx context.Context, named string) (*oauthex.ProtectedResourceMetadata, error) {
	root := origin(d.server) + "/.well-known/oauth-protected-resource"
	addresses := []string{root + strings.TrimSuffix(d.server.EscapedPath(), "/"), root}
	if named != "" {
		u, err := d.server.Parse(named)
		if err != nil || origin(u) != origin(d.server) {
			if err := d.addresses.check("the server's metadata", named); err != nil {
				return nil, err
			}
		}
		addresses = slices.Insert(addresses, 0, u.String())
	}
	namesResource := func(m *oauthex.ProtectedResourceMetadata) bool { return m.Resource != "" }
	return firstDocument(ctx, d.configured, addresses, namesResource)
}

// firstDocument returns the first usable document at addresses, or nil. It passes
// over one that is absent, but not one that is unavailable: the next may differ.
func firstDocument[T any](
	ctx context.Context, client lazyClient, addresses []string, usable func(*T) bool,
) (*T, error) {
	for _, address := range union(addresses) {
		req, err := newRequest(http.MethodGet, address, "", "")
		if err != nil {
			return nil, err
		}
		resp, err := send(ctx, client, req, maxResponse)
		if err != nil {
			return nil, err
		}
		if resp.status >= http.StatusInternalServerError || resp.status == http.StatusTooManyRequests {
			err := fmt.Errorf("%s answered HTTP %d when asked for its OAuth metadata", req.URL.Host, resp.status)
			return nil, &unavailable{req.URL.Host, err}
		}
		if document := new(T); resp.ok() && resp.decode(document) && usable(document) {
			return document, nil
		}
	}
	return nil, nil
}

// covers reports whether resource is server's URL, or a parent of it.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && u.Fragment == "" && origin(asHTTP(u)) == origin(server) &&
		strings.HasPrefix(server.EscapedPath()+"/", strings.TrimSuffix(u.EscapedPath(), "/")+"/")
}

// union keeps the first of each string, in order.
func union(lists ...[]string) []string {
	var all []string
	seen := map[string]bool{}
	for _, s := range slices.Concat(lists...) {
		if !seen[s] {
			seen[s] = true
			all = append(all, s)
		}
	}
	return all
}
