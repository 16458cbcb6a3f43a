package oauthcimd

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// maxEarly is how long before its end a token is renewed, unless it is short-lived.
const maxEarly = 30 * time.Second

// endpoints sends requests to the endpoints of a provider, as its client.
type endpoints struct {
	settings  *settings
	anonymous lazyClient
	// reserveSave is called before a refresh token is spent. It fails if the next one could not be saved.
	reserveSave func() error
}

// An authority is a provider, and all that it takes to speak to it as a client.
type authority struct {
	provider
	client   client
	secret   string
	proofKey proofKey // nil without DPoP
	// params are more parameters for the address to which a browser is sent.
	params map[string]string
}

// authority returns the provider and client with which a stored login was made.
func (s *settings) authority(r record) authority {
	au := authority{provider: r.Target.Provider, client: r.Client, proofKey: r.ProofKey, params: s.AuthorizationParams}
	switch c, configured := s.configuredClient(au.provider); {
	case r.Client.Registration != nil:
		au.secret = r.Client.Registration.Secret
	case s.Issuer != "" && !sameIssuer(au.Issuer, s.Issuer):
		// The login is older than the settings, whose secret is for another provider.
	case s.TokenEndpoint != "" && au.Token != s.TokenEndpoint:
	case configured && c.ID == r.Client.ID:
		au.client, au.secret = c, s.ClientSecret
	}
	return au
}

// post sends a form as au's client. Any answer but a success is a refusal.
func (e *endpoints) post(ctx context.Context, au authority, endpoint string, form url.Values) (response, error) {
	resp, err := e.postWithProof(ctx, au, endpoint, form)
	switch {
	case !refusesClient(err):
		return resp, err
	case au.client.AuthMethod == authJWT && e.settings.AssertionAudience == "":
		const message = `%w; if it wants its endpoint as the audience, set client_assertion_audience = "endpoint"`
		return resp, fmt.Errorf(message, err)
	case au.client.AuthMethod != authBasic:
		return resp, err
	}
	// Some providers want the client in the form too, and others refuse that as an invalid request.
	form = maps.Clone(form)
	form.Set("client_id", au.client.ID)
	form.Set("client_secret", au.secret)
	resp, secondErr := e.postWithProof(ctx, au, endpoint, form)
	if hasCode(secondErr, "invalid_request") {
		return resp, err
	}
	return resp, secondErr
}

// postWithProof makes a second request to a provider that wants a DPoP nonce.
func (e *endpoints) postWithProof(
	ctx context.Context, au authority, endpoint string, form url.Values,
) (response, error) {
	for nonce := ""; ; {
		req, secrets, err := e.newPost(au, endpoint, maps.Clone(form))
		if err != nil {
			return response{}, err
		}
		if au.proofKey != nil && endpoint == au.Token {
			proof, err := au.proofKey.prove(proofClaims{Method: req.Method, URL: endpoint, Nonce: nonce}, "")
			if err != nil {
				return response{}, err
			}
			req.Header.Set("DPoP", proof)
		}
		resp, err := send(ctx, e.anonymous, req, maxResponse)
		if err != nil {
			return response{}, err
		}
		refused := newRefusal(au.Issuer, resp, secrets)
		if resp.ok() && refused.code == "" { // some providers refuse with a 200
			return resp, nil
		}
		if refused.code != useNonce || nonce != "" || resp.header.Get(nonceHeader) == "" {
			return response{}, refused
		}
		nonce = resp.header.Get(nonceHeader)
	}
}

// secretParameters are those of a form that no error may repeat.
var secretParameters = []string{
	"code", "code_verifier", "device_code", "refresh_token", "token", "assertion", "client_assertion", "subject_token",
}

// newPost adds the client's proof to form, and also returns the secrets in the
// request, which no error may repeat.
func (e *endpoints) newPost(au authority, endpoint string, form url.Values) (*http.Request, []string, error) {
	if au.client.AuthMethod != authBasic {
		form.Set("client_id", au.client.ID)
	}
	switch au.client.AuthMethod {
	case authPost:
		form.Set("client_secret", au.secret)
	case authJWT:
		assertion, err := e.settings.clientAssertion(au.client.ID, au.Issuer, endpoint)
		if err != nil {
			return nil, nil, err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	req, err := newRequest(http.MethodPost, endpoint, "application/x-www-form-urlencoded", encode(form))
	if err != nil {
		return nil, nil, err
	}
	if au.client.AuthMethod == authBasic {
		req.SetBasicAuth(url.QueryEscape(au.client.ID), url.QueryEscape(au.secret))
	}
	secrets := []string{au.secret, strings.TrimPrefix(req.Header.Get("Authorization"), "Basic ")}
	for _, name := range secretParameters {
		secrets = append(secrets, form.Get(name))
	}
	return req, secrets, nil
}

// encode leaves out the parameters that have no value.
func encode(form url.Values) string {
	maps.DeleteFunc(form, func(name string, _ []string) bool { return form.Get(name) == "" })
	return form.Encode()
}

// An issue is a token endpoint's answer.
type issue struct {
	Access    string      `json:"access_token"`
	Type      string      `json:"token_type"`
	Refresh   string      `json:"refresh_token"`
	IDToken   string      `json:"id_token"`
	Scope     string      `json:"scope"`
	ExpiresIn json.Number `json:"expires_in"` // some providers quote it
}

func (e *endpoints) requestToken(ctx context.Context, au authority, form url.Values) (issue, error) {
	if form.Has("refresh_token") { // It may be good for one use only.
		if err := e.reserveSave(); err != nil {
			return issue{}, fmt.Errorf("a new one could not be saved, so none was asked for: %w", err)
		}
	}
	resp, err := e.post(ctx, au, au.Token, form)
	if err != nil {
		return issue{}, err
	}
	var i issue
	if !resp.decode(&i) || i.Access == "" || !httpguts.ValidHeaderFieldValue(i.Access) {
		return issue{}, fmt.Errorf("%s answered without a usable token", au.Issuer)
	}
	return i, nil
}

// accept makes i the record's token. What i does not say stays as it was.
func (r *record) accept(i issue) {
	now := time.Now()
	t := &token{
		ID: rand.Text(), Access: i.Access, Refresh: i.Refresh, Scopes: strings.Fields(i.Scope), Obtained: now,
		Bound: r.ProofKey != nil && strings.EqualFold(i.Type, "DPoP"),
	}
	scopes := r.Requested
	if r.Token != nil {
		t.Refresh, scopes = cmp.Or(t.Refresh, r.Token.Refresh), r.Token.Scopes
	}
	if len(t.Scopes) == 0 {
		t.Scopes = scopes
	}
	if life := seconds(i.ExpiresIn); life > 0 {
		t.Expires = now.Add(life)
		t.RenewAt = t.Expires.Add(-min(maxEarly, life/4))
	}
	r.Token, r.Account = t, cmp.Or(accountIn(i.IDToken), r.Account, accountIn(i.Access))
}

// seconds is zero for a number that is missing.
func seconds(n json.Number) time.Duration {
	const century = 100 * 365 * 24 * 3600
	f, _ := n.Float64()
	return time.Duration(min(max(f, 0), century) * float64(time.Second))
}
