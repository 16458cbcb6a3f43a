package sso

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
)

const resource = "https://mcp.example.com/mcp"

type with = testissuer.Claims

// inProcess needs no socket, and so works under synctest.
type inProcess struct{ http.Handler }

func (h inProcess) RoundTrip(req *http.Request) (*http.Response, error) {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, req)
	return response.Result(), req.Context().Err()
}

func newProvider(s Settings) (*Provider, *testissuer.Company) {
	company := testissuer.NewCompany()
	company.URL = "https://sso.example.com"
	s.Issuer, s.Resource, s.ClientID, s.ClientSecret = company.URL, resource, "mooring", testissuer.ClientSecret
	return New(s, nil, optionsFor(company)), company
}

func optionsFor(internet http.Handler) Options {
	return Options{Log: hclog.NewNullLogger(), transport: inProcess{internet}}
}

func verify(p *Provider, token string) error {
	_, err := p.Verify(context.Background(), token)
	return err
}

func TestWhichTokensAreRefused(t *testing.T) {
	p, c := newProvider(Settings{})
	person := expect.Value(p.Verify(t.Context(), c.Token("ann", resource, nil)))(t)
	expect.Equal(t, person.Subject, "sso.example.com#ann")

	payload, encode := c.Payload("ann", resource, nil), base64.RawURLEncoding.EncodeToString
	own, public := jose.SigningKey{Algorithm: jose.RS256, Key: c.Key()}, expect.Value(x509.MarshalPKIXPublicKey(c.Key().Public().Key))(t)
	forged := *testissuer.NewCompany().Key()
	forged.KeyID = c.Key().KeyID
	in := func(d time.Duration) string { return fmt.Sprint(time.Now().Add(d).Unix()) }
	for _, bad := range []struct{ token, why string }{
		{"a-static-token", "does not know it"},
		{encode([]byte(`{"alg":"none"}`)) + "." + encode(payload) + ".", "not a JWT"},
		{testissuer.Sign(jose.SigningKey{Algorithm: jose.HS256, Key: public}, "JWT", payload), "not a JWT"},
		{testissuer.Sign(jose.SigningKey{Algorithm: jose.RS256, Key: forged}, "JWT", payload), "no key"},
		{testissuer.Sign(own, "logout+jwt", payload), "other kind"},
		{c.Token("ann", resource, with{"exp": in(-time.Second)}), "expired"},
		{c.Token("ann", resource, with{"exp": ""}), "expired"},
		{c.Token("ann", resource, with{"nbf": in(time.Hour)}), "not before"},
		{c.Token("ann", "https://other.example.com/mcp", nil), "audience"},
		{c.Token("ann", resource, with{"aud": ""}), "audience"},
		{c.Token("ann", resource, with{"iss": `"https://other.example.com"`}), "different provider"},
		{c.Token("ann", resource, with{"nonce": `"n"`}), "ID token"},
		{c.Token("ann", resource, with{"at_hash": `"h"`}), "ID token"},
		{c.Token("ann", resource, with{"typ": `"ID"`}), "ID token"},
		{c.Token("ann", resource, with{"token_use": `"id"`}), "ID token"},
		{c.Token("ann", resource, with{"aud": `["mooring","` + resource + `"]`, "scope": ""}), "ID token"},
		{c.Token("ann", resource, with{"cnf": `{"jkt":"k"}`}), "bound to a key"},
		{c.Token("", resource, nil), "whose it is"},
		{c.Token("ann", resource, with{"sub": ""}), `no claim "sub"`},
		{c.Token("ann", resource, with{"sub": "1.5"}), "text or a whole number"},
		{c.Token("ann", resource, with{"sub": `["ann"]`}), "text or a whole number"},
	} {
		err := verify(p, bad.token)
		expect.Error(t, err, auth.ErrInvalidToken, bad.why)
		expect.Lacks(t, err.Error(), bad.token)
	}
	expect.OK(t, verify(p, c.Token("ann", resource, with{"typ": `"Bearer"`, "nonce": `"n"`})))
	expect.OK(t, verify(p, c.Token("ann", resource, with{"aud": `["other","` + resource + `"]`, "scope": ""})))
}

func TestAnAudienceThatIsTheClientsIDTakesNoIDToken(t *testing.T) {
	p, c := newProvider(Settings{Audiences: []string{"mooring"}, SubjectClaim: "email"})
	mail := `"ann@example.com"`
	expect.Equal(t, expect.Value(p.Verify(t.Context(), c.Token("ann", "mooring", with{"email": mail})))(t).Subject, "sso.example.com#ann@example.com")
	expect.Error(t, verify(p, c.Token("ann", "mooring", with{"email": mail, "scope": ""})), auth.ErrInvalidToken, "ID token")
	expect.Error(t, verify(p, c.Token("ann", resource, with{"email": mail})), auth.ErrInvalidToken, "audience")
	expect.Error(t, verify(p, c.Token("ann", "mooring", with{"email": mail, "email_verified": "false"})), auth.ErrInvalidToken, "not verified")
}

func TestASubjectMayBeANumber(t *testing.T) {
	p, c := newProvider(Settings{SubjectClaim: "id"})
	person := expect.Value(p.Verify(t.Context(), c.Token("ann", resource, with{"id": "12345678901234567890"})))(t)
	expect.Equal(t, person.Subject, "sso.example.com#12345678901234567890")
}

func TestEachIssuerHasItsOwnKeysAndPeople(t *testing.T) {
	ours, partners, internet := testissuer.NewCompany(), testissuer.NewCompany(), http.NewServeMux()
	ours.URL, partners.URL = "https://sso.example.com", "https://sso.example.net"
	internet.Handle("sso.example.com/", ours)
	internet.Handle("sso.example.net/", partners)
	s := Settings{Issuer: ours.URL, OtherIssuers: []string{partners.URL}, Audiences: []string{"api://a", "api://b"}}
	p := New(s, nil, optionsFor(internet))

	expect.Equal(t, expect.Value(p.Verify(t.Context(), ours.Token("ann", "api://a", nil)))(t).Subject, "sso.example.com#ann")
	expect.Equal(t, expect.Value(p.Verify(t.Context(), partners.Token("ann", "api://b", nil)))(t).Subject, "sso.example.net#ann")
	asOurs := partners.Token("ann", "api://a", with{"iss": `"` + ours.URL + `"`})
	expect.Error(t, verify(p, asOurs), auth.ErrInvalidToken, "no key of https://sso.example.com")
	expect.Error(t, verify(p, partners.Token("ann", "api://c", nil)), auth.ErrInvalidToken, "audience")
}

func TestASignInTakesOnlyItsOwnAnswer(t *testing.T) {
	p, c := newProvider(Settings{})
	finish := func(alter func(*SignIn, url.Values)) (Person, error) {
		begun, address, err := p.BeginSignIn(t.Context(), "https://mcp.example.com/back", false)
		expect.OK(t, err)
		expect.Contains(t, address, "code_challenge_method=S256")
		redirect := httptest.NewRecorder()
		c.ServeHTTP(redirect, httptest.NewRequest(http.MethodGet, address+"&person=ann", nil))
		answer := expect.Value(url.Parse(redirect.Header().Get("Location")))(t).Query()
		alter(&begun, answer)
		return p.FinishSignIn(t.Context(), begun, answer)
	}
	expect.Equal(t, string(expect.Value(finish(func(*SignIn, url.Values) {}))(t).Claims["groups"]), `["ann"]`)
	for why, alter := range map[string]func(*SignIn, url.Values){
		"not to this browser's": func(_ *SignIn, answer url.Values) { answer.Set("state", "other") },
		"another provider":      func(_ *SignIn, answer url.Values) { answer.Set("iss", "https://other.example.com") },
		"access_denied":         func(_ *SignIn, answer url.Values) { answer.Set("error", "access_denied") },
		"the provider answers":  func(_ *SignIn, answer url.Values) { answer.Set("code", "other") },
		"not of this browser's": func(s *SignIn, _ url.Values) { s.Nonce = "other" },
	} {
		_, err := finish(alter)
		expect.Error(t, err, nil, why)
	}
}

func TestAnAudienceThatIsTheAgentsClientTakesNoIDToken(t *testing.T) {
	p, c := newProvider(Settings{Audiences: []string{"agents"}, AgentClientID: "agents"})
	expect.OK(t, verify(p, c.Token("ann", "agents", nil)))
	expect.Error(t, verify(p, c.Token("ann", "agents", with{"scope": ""})), auth.ErrInvalidToken, "ID token")
}
