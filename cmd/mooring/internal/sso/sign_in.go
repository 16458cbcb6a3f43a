package sso

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/oauth2"
)

// A SignIn is a browser's, while that is at the provider. Nobody else may learn it.
type SignIn struct {
	RedirectURI, State, Nonce, Verifier string
}

// BeginSignIn also returns where to send the browser. With anew, the provider is to ask who is there even if it knows.
func (p *Provider) BeginSignIn(ctx context.Context, redirectURI string, anew bool) (_ SignIn, address string, _ error) {
	s := SignIn{RedirectURI: redirectURI, State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier()}
	client, _, err := p.client(ctx, s)
	if err != nil {
		return s, "", err
	}
	params := append(p.resourceParameter(), oidc.Nonce(s.Nonce), oauth2.S256ChallengeOption(s.Verifier))
	if anew {
		params = append(params, oauth2.SetAuthURLParam("prompt", "login"))
	}
	return s, client.AuthCodeURL(s.State, params...), nil
}

// resourceParameter asks for the access token that an MCP client would get. Providers that need Audiences do not
// take this parameter.
func (p *Provider) resourceParameter() []oauth2.AuthCodeOption {
	if !slices.Contains(p.audiences(), p.Resource) {
		return nil
	}
	return []oauth2.AuthCodeOption{oauth2.SetAuthURLParam("resource", p.Resource)}
}

func (p *Provider) client(ctx context.Context, s SignIn) (*oauth2.Config, *metadata, error) {
	published, err := p.issuers[0].metadata.known(ctx)
	known := &published.Value
	if err != nil {
		return nil, nil, unreached(err)
	} else if err := CheckURL(known.Authorization); err != nil {
		return nil, nil, fmt.Errorf("the authorization_endpoint of %s: %w", p.Issuer, err)
	}
	scopes := []string{oidc.ScopeOpenID}
	if slices.Contains(known.Scopes, "profile") {
		scopes = append(scopes, "profile")
	}
	for _, scope := range p.Scopes {
		if !slices.Contains(scopes, scope) && scope != oidc.ScopeOfflineAccess {
			scopes = append(scopes, scope)
		}
	}
	return &oauth2.Config{
		ClientID:     p.ClientID,
		ClientSecret: p.ClientSecret,
		Endpoint:     oauth2.Endpoint{AuthURL: known.Authorization, TokenURL: known.Token},
		RedirectURL:  s.RedirectURI,
		Scopes:       scopes,
	}, known, nil
}

// FinishSignIn takes the query of the provider's redirect. No token is kept.
func (p *Provider) FinishSignIn(ctx context.Context, s SignIn, answer url.Values) (Person, error) {
	switch {
	case answer.Get("state") != s.State:
		return Person{}, errors.New("the answer is not to this browser's sign-in")
	case answer.Has("iss") && !p.answersAs(ctx, answer.Get("iss")):
		return Person{}, errors.New("the answer is from another provider")
	case answer.Has("error"):
		return Person{}, refusal(answer.Get("error"), 0)
	}
	client, known, err := p.client(ctx, s)
	if err != nil {
		return Person{}, err
	}
	ctx = oidc.ClientContext(ctx, p.web)
	options := append(p.resourceParameter(), oauth2.VerifierOption(s.Verifier))
	issued, err := client.Exchange(ctx, answer.Get("code"), options...)
	if err != nil {
		return Person{}, exchangeFailure(err)
	}
	raw, _ := issued.Extra("id_token").(string)
	id, err := p.checkJWT(ctx, raw, audience{"aud", []string{p.ClientID}})
	switch {
	case errors.Is(err, auth.ErrInvalidToken):
		return Person{}, fmt.Errorf("the ID token: %w", err)
	case err != nil: // The provider's keys cannot be had.
		return Person{}, unreached(err)
	case !p.answersAs(ctx, id.claims.Text("iss")):
		return Person{}, errors.New("the ID token is from another provider")
	case id.claims.Text("nonce") != s.Nonce:
		return Person{}, errors.New("the ID token is not of this browser's sign-in")
	}
	return p.person(p.allClaims(ctx, known, id.claims, issued))
}

// answersAs reports whether an issuer is the one at which browsers sign in, or one of its tenants.
func (p *Provider) answersAs(ctx context.Context, issuer string) bool {
	tenant, _ := p.issuers[0].tenantOf(ctx, issuer) // Without metadata there is no tenant.
	return issuer == p.Issuer || tenant != ""
}

// allClaims prefers the claims of the access token. The endpoint goes by those, and they may name the person
// differently from the ID token.
func (p *Provider) allClaims(ctx context.Context, known *metadata, id Claims, issued *oauth2.Token) Claims {
	claims := Claims{}
	access, err := p.Verify(ctx, issued.AccessToken)
	if err != nil {
		provider := (&oidc.ProviderConfig{UserInfoURL: known.UserInfo}).NewProvider(ctx)
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(issued))
		if err == nil && info.Subject == id.Text("sub") {
			_ = info.Claims(&claims) // The ID token's will do.
		}
	}
	maps.Copy(claims, id)
	maps.Copy(claims, access.Claims)
	return claims
}
