package oauthcimd

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mooring/mooring/sdk"
)

// In enterprise-managed authorization, the company's identity provider trades an
// ID token for a grant, which the server's provider takes as a JWT bearer assertion.

// An identity is a person's login at the identity provider. We only pass its ID
// token back to its issuer, and so need not verify it.
type identity struct {
	Provider provider `json:"provider"`
	IDToken  string   `json:"id_token"`
	Refresh  string   `json:"refresh_token,omitempty"`
}

// identityProvider deals with the company's identity provider.
type identityProvider struct {
	settings  *settings
	discovery *discovery
	endpoints *endpoints
}

func (s *settings) identityAuthority(p provider) authority {
	au := authority{provider: p, client: client{ID: s.IDPClientID}, params: s.AuthorizationParams}
	if sameIssuer(p.Issuer, s.IDPIssuer) { // a stored login may be older than the settings
		au.secret = s.IDPClientSecret
	}
	au.client.AuthMethod = p.authMethod(au.secret)
	return au
}

// find returns the provider's metadata, if a browser can sign in there.
func (idp *identityProvider) find(ctx context.Context) (provider, error) {
	p, err := idp.discovery.findProvider(ctx, idp.settings.IDPIssuer)
	if err != nil {
		return p, err
	}
	return p, idp.settings.checkBrowserFlow(p)
}

func (idp *identityProvider) signIn(ctx context.Context, ui sdk.LoginUI) (*identity, error) {
	p, err := idp.find(ctx)
	if err != nil {
		return nil, err
	}
	back, err := idp.settings.openCallback(idp.settings.fixedRedirects())
	if err != nil {
		return nil, err
	}
	defer back.close()
	i, err := idp.endpoints.authorize(ctx, idp.settings.identityAuthority(p), back, "", []string{"openid"}, ui)
	if err != nil {
		return nil, err
	}
	return newIdentity(p, i)
}

func newIdentity(p provider, i issue) (*identity, error) {
	if i.IDToken == "" {
		return nil, fmt.Errorf("%s issued no ID token", p.Issuer)
	}
	return &identity{Provider: p, IDToken: i.IDToken, Refresh: i.Refresh}, nil
}

// exchangeIdentity returns a grant for r's target. It refreshes r's identity if that
// has expired, and drops it if it cannot.
func (idp *identityProvider) exchangeIdentity(ctx context.Context, r *record) (string, error) {
	if idp.settings.IDPToken != "" {
		p, err := idp.discovery.findProvider(ctx, idp.settings.IDPIssuer)
		if err != nil {
			return "", err
		}
		return idp.exchange(ctx, *r, identity{Provider: p, IDToken: strings.TrimSpace(idp.settings.IDPToken)})
	}
	id := r.Identity
	if id == nil {
		return "", sdk.ErrLoginRequired
	}
	// RFC 8693 says invalid_request for a bad subject token; most say invalid_grant.
	assertion, err := idp.exchange(ctx, *r, *id)
	if !hasCode(err, "invalid_grant", "invalid_request") {
		return assertion, err
	}
	if id.Refresh != "" {
		var i issue
		form := url.Values{"grant_type": {"refresh_token"}, "refresh_token": {id.Refresh}}
		i, err = idp.endpoints.requestToken(ctx, idp.settings.identityAuthority(id.Provider), form)
		if err != nil && !isFinal(err) {
			return "", err
		}
		if i.IDToken != "" {
			id.IDToken, id.Refresh = i.IDToken, cmp.Or(i.Refresh, id.Refresh)
			return idp.exchange(ctx, *r, *id)
		}
	}
	r.Identity = nil
	if err == nil {
		return "", sdk.ErrLoginRequired
	}
	return "", sdk.Tag(err, sdk.ErrLoginRequired)
}

func (idp *identityProvider) exchange(ctx context.Context, r record, id identity) (string, error) {
	i, err := idp.endpoints.requestToken(ctx, idp.settings.identityAuthority(id.Provider), url.Values{
		"grant_type":           {oauthex.GrantTypeTokenExchange},
		"requested_token_type": {oauthex.TokenTypeIDJAG},
		"subject_token":        {id.IDToken},
		"subject_token_type":   {oauthex.TokenTypeIDToken},
		"audience":             {r.Target.Provider.Issuer},
		"resource":             {r.Target.Resource},
		"scope":                {strings.Join(r.Requested, " ")},
	})
	return i.Access, err
}
