package sso

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// assumedLife is that of a token whose provider does not say when it expires. Each new answer prolongs it.
const assumedLife = time.Hour

// checkOpaque holds what the provider says of a token to the same rules as the claims of a JWT.
func (p *Provider) checkOpaque(ctx context.Context, raw string) (Claims, error) {
	if p.ClientID == "" && p.TokenInfoURL == "" {
		return nil, invalid("it is not a JWT, and without client_id the provider cannot be asked about it")
	}
	token, err := p.opaque.claimsOf(ctx, raw)
	switch {
	case err != nil:
		return nil, err
	case token.Text("iss") != p.Issuer:
		return nil, invalid("it is from a different provider, %.200q", token.Text("iss"))
	case p.TokenInfoURL == "" && !p.isSaidToBeAccessToken(token):
		return nil, invalid("it is a refresh token, or of some other kind than an access token")
	}
	return token, cmp.Or(checkTime(token), p.audience().check(token))
}

// isSaidToBeAccessToken takes a token with no stated type only if its audience is a resource.
// A token whose audience is a client could be a refresh token.
func (p *Provider) isSaidToBeAccessToken(token Claims) bool {
	isSaid := false
	for _, mark := range []string{"token_type", "token_use", "typ"} {
		switch strings.ToLower(token.Text(mark)) {
		case "":
		case "bearer", "access", "access_token":
			isSaid = true
		default:
			return false
		}
	}
	if isSaid {
		return true
	}
	isForOwnClient := token.namesAny("client_id", p.audiences()...)
	return p.isForResource(token) && !isForOwnClient
}

// introspect asks the provider about a token. The claims that it returns have an issuer and an expiry.
func (p *Provider) introspect(ctx context.Context, raw string) (Claims, error) {
	ask := p.askIntrospectionEndpoint
	if p.TokenInfoURL != "" {
		ask = p.askTokenInfo
	}
	token, err := ask(ctx, raw)
	if err != nil {
		return nil, err
	}
	if !token.hasAny("iss") {
		token["iss"] = rawjson.Quote(p.Issuer)
	}
	if !token.hasAny("exp") {
		token["exp"] = strconv.AppendInt(nil, time.Now().Add(assumedLife).Unix(), 10)
	}
	return token, nil
}

var errInactive = invalid("the provider does not know it, or has revoked it, or it has expired")

// askIntrospectionEndpoint follows RFC 7662.
func (p *Provider) askIntrospectionEndpoint(ctx context.Context, raw string) (Claims, error) {
	known, err := p.issuers[0].metadata.known(ctx)
	m := known.Value
	if err != nil {
		return nil, err
	} else if m.Introspection == "" {
		return nil, invalid("it is not a JWT, and %s has no introspection_endpoint", p.Issuer)
	}
	methods := m.IntrospectionAuthMethods
	if methods == nil {
		methods = m.TokenAuthMethods
	}
	usesBasic := p.ClientSecret != "" && (methods == nil || slices.Contains(methods, "client_secret_basic"))
	form := url.Values{"token": {raw}, "token_type_hint": {"access_token"}}
	if !usesBasic {
		form.Set("client_id", p.ClientID)
		if p.ClientSecret != "" {
			form.Set("client_secret", p.ClientSecret)
		}
	}
	req, err := newPost(ctx, m.Introspection, form)
	if err != nil {
		return nil, err
	} else if usesBasic {
		req.SetBasicAuth(url.QueryEscape(p.ClientID), url.QueryEscape(p.ClientSecret))
	}
	token, err := requestJSON[Claims](p.web, req)
	switch answer, _ := errors.AsType[unusableAnswer](err); {
	case answer.status == http.StatusUnauthorized, answer.status == http.StatusForbidden:
		return nil, fmt.Errorf("%w: check client_id and client_secret, and that this client may introspect", err)
	case err != nil:
		return nil, err
	case string(token["active"]) != "true":
		return nil, errInactive
	}
	return token, nil
}

// askTokenInfo is for Google, which has no introspection. Its endpoint takes the token as a bearer's, and answers
// 400 to one that is not a good access token.
func (p *Provider) askTokenInfo(ctx context.Context, raw string) (Claims, error) {
	req, err := newPost(ctx, p.TokenInfoURL, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+raw)
	token, err := requestJSON[Claims](p.web, req)
	answer, _ := errors.AsType[unusableAnswer](err)
	if answer.status == http.StatusBadRequest || answer.status == http.StatusUnauthorized || err == nil && token == nil {
		return nil, errInactive
	}
	return token, err
}

func newPost(ctx context.Context, address string, form url.Values) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err == nil {
		req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	return req, err
}
