package oauthcimd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mooring/mooring/sdk/tenant"
)

// A provider is an authorization server's metadata (RFC 8414).
type provider struct {
	Issuer        string `json:"issuer"`
	Authorization string `json:"authorization_endpoint,omitempty"`
	Token         string `json:"token_endpoint"`
	Device        string `json:"device_authorization_endpoint,omitempty"`
	Registration  string `json:"registration_endpoint,omitempty"`
	Revocation    string `json:"revocation_endpoint,omitempty"`

	Scopes         []string `json:"scopes_supported,omitempty"`
	Grants         []string `json:"grant_types_supported,omitempty"`
	AuthMethods    []string `json:"token_endpoint_auth_methods_supported,omitempty"`
	PKCEMethods    []string `json:"code_challenge_methods_supported,omitempty"`
	TakesDocuments bool     `json:"client_id_metadata_document_supported,omitempty"`
	SendsIssuer    bool     `json:"authorization_response_iss_parameter_supported,omitempty"`

	// The rest is Mooring's own, and is not taken from any metadata.

	// Template is set if Issuer stands for many tenants. It is what the metadata has for an issuer.
	Template string `json:"mooring_issuer_template,omitempty"`
	// OnlyOrigin means that nobody has named the issuer, so Issuer is the origin of a configured endpoint.
	OnlyOrigin bool `json:"mooring_issuer_is_origin,omitempty"`
}

var errNoMetadata = errors.New("publishes no OAuth metadata")

// answersAs reports whether a redirect with this iss is from p.
func (p provider) answersAs(issuer string) bool {
	if u, err := url.Parse(issuer); err == nil && p.OnlyOrigin {
		return origin(u) == p.Issuer
	}
	return issuer == p.Issuer || tenant.In(p.Template, issuer) != ""
}

// chooseProvider returns the provider that the settings name, or else the first of those that the server names.
func (d *discovery) chooseProvider(ctx context.Context, named []string) (provider, error) {
	issuer := d.settings.Issuer
	switch {
	case d.settings.TokenEndpoint != "":
		return d.configuredProvider(ctx)
	case issuer == "" && len(named) == 0:
		return provider{}, errors.New("the server's metadata names no authorization server: set issuer")
	case issuer == "":
		issuer = named[0]
	case len(named) > 0 && !hasIssuer(named, issuer) && !d.hasAlias(ctx, named, issuer):
		return provider{}, fmt.Errorf("issuer is %s, but the server names %q", issuer, named)
	}
	return d.findProvider(ctx, issuer)
}

// hasAlias reports whether one of the names has metadata that gives it the issuer. Nothing else is taken from that
// metadata, so a server that lies about an alias gains nothing.
func (d *discovery) hasAlias(ctx context.Context, names []string, issuer string) bool {
	const mostTried = 4
	return slices.ContainsFunc(names[:min(len(names), mostTried)], func(name string) bool {
		p, err := d.metadataAt(ctx, name)
		return err == nil && (sameIssuer(p.Issuer, issuer) || tenant.In(p.Issuer, issuer) != "")
	})
}

// configuredProvider has the endpoints of the settings. It has other metadata only from a configured issuer, since a
// server could otherwise name a place to which the tokens are sent for revocation.
func (d *discovery) configuredProvider(ctx context.Context) (p provider, err error) {
	s := d.settings
	if s.Issuer != "" {
		p, err = d.findProvider(ctx, s.Issuer)
	}
	if s.Issuer == "" || errors.Is(err, errNoMetadata) {
		u, _ := url.Parse(cmp.Or(s.AuthorizationEndpoint, s.TokenEndpoint)) // It has been checked.
		p = provider{Issuer: cmp.Or(s.Issuer, origin(u)), OnlyOrigin: s.Issuer == "", PKCEMethods: []string{"S256"}}
	} else if err != nil {
		return provider{}, err
	}
	p.Authorization, p.Token = cmp.Or(s.AuthorizationEndpoint, p.Authorization), s.TokenEndpoint
	return p, d.checkEndpoints(p)
}

func (d *discovery) findProvider(ctx context.Context, issuer string) (provider, error) {
	p, err := d.metadataAt(ctx, issuer)
	switch {
	case err != nil:
		return provider{}, err
	case tenant.In(p.Issuer, issuer) != "":
		p.Template, p.Issuer = p.Issuer, issuer
	case !sameIssuer(p.Issuer, issuer):
		const message = "the metadata of %s claims to be that of another issuer, %q: " +
			"if that really is the same provider, set issuer to it"
		return provider{}, fmt.Errorf(message, issuer, p.Issuer)
	}
	return p, d.checkEndpoints(p)
}

// metadataAt returns what is published for an issuer, whatever issuer that names.
func (d *discovery) metadataAt(ctx context.Context, issuer string) (provider, error) {
	if err := d.addresses.check("the authorization server", issuer); err != nil {
		return provider{}, err
	}
	u, _ := url.Parse(issuer) // checked above
	base, path := origin(u), strings.TrimSuffix(u.EscapedPath(), "/")
	p, err := firstDocument(ctx, d.anonymous, []string{
		base + "/.well-known/oauth-authorization-server" + path,
		base + "/.well-known/openid-configuration" + path,
		base + path + "/.well-known/openid-configuration",
	}, func(p *provider) bool { return p.Token != "" })
	if err != nil {
		return provider{}, err
	} else if p == nil {
		return provider{}, fmt.Errorf("the authorization server %s %w", issuer, errNoMetadata)
	}
	p.Template, p.OnlyOrigin = "", false
	return *p, nil
}

func (d *discovery) checkEndpoints(p provider) error {
	for _, endpoint := range []string{p.Authorization, p.Token, p.Device, p.Registration, p.Revocation} {
		if endpoint == "" {
			continue
		}
		if err := d.addresses.check("an endpoint of "+p.Issuer, endpoint); err != nil {
			return err
		}
	}
	return nil
}

// sameIssuer overlooks a final slash, as the address of the metadata does.
func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

func hasIssuer(issuers []string, issuer string) bool {
	return slices.ContainsFunc(issuers, func(s string) bool { return sameIssuer(s, issuer) })
}
