package oauthcimd

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

// The Python SDK's provider is tested in e2e/python.

func TestAProviderThatDoesNotListPKCE(t *testing.T) {
	w := newWorld(t)
	w.metadata["code_challenge_methods_supported"] = nil
	_ = w.user(settings{}).mustFail("set assume_pkce = true")
	w.user(settings{AssumePKCE: true}).mustCall()
	expect.Equal(t, w.requests("authorization")[0].Get("code_challenge_method"), "S256")

	w.with(func() { w.metadata["code_challenge_methods_supported"] = []string{"plain"} })
	_ = w.user(settings{AssumePKCE: true}).mustFail("does not offer PKCE with S256")
}

func TestAProviderThatWantsItsEndpointAsTheAudience(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: expect.Value(x509.MarshalPKCS8PrivateKey(private))(t)})
	w := newWorld(t)
	w.clientKey, w.audience = public, w.issuer()+"/token"
	s := settings{Grant: clientCredentials, ClientID: "configured", PrivateKey: string(key)}
	_ = w.user(s).mustFail(`set client_assertion_audience = "endpoint"`)
	s.AssertionAudience = "token"
	_ = w.user(s).mustFail("neither issuer nor endpoint")
	s.AssertionAudience = audienceEndpoint
	w.user(s).mustCall()
}

func TestBasicGoesWithTheFormOnlyWhereItIsRefusedAlone(t *testing.T) {
	for name, wantsForm := range map[string]bool{"wants both": true, "forbids both": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.intercept["token"] = func(rw http.ResponseWriter, r *http.Request) {
				switch {
				case r.Form.Has("client_id") == wantsForm:
					w.respond(rw, r)
				case wantsForm:
					answer(rw, 401, object{"error": "unauthorized_client"})
				default:
					answer(rw, 400, object{"error": "invalid_request"})
				}
			}
			u := w.user(settings{ClientID: "configured", ClientSecret: "the secret/+&"})
			u.mustCall()

			// A wrong secret is named as that, and loses no login.
			u.expire()
			u.ui, u.ClientSecret = nil, "wrong"
			_ = u.mustFail("invalid_client")
			u.ClientSecret = "the secret/+&"
			u.mustCall()
		})
	}
}

func TestAProviderThatRegistersNoScopes(t *testing.T) {
	w := newWorld(t)
	w.intercept["registration"] = func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bytes.Contains(body, []byte(`"scope":"read"`)) {
			answer(rw, 400, object{"error": "invalid_client_metadata"})
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		w.respond(rw, r)
	}
	w.user(settings{}).mustCall()
	w.expect(map[string]int{"registration": 2, "authorization": 1})
}

func TestAProviderThatGivesARefreshTokenOnlyWhenAskedInItsOwnWay(t *testing.T) {
	w := newWorld(t)
	w.metadata["scopes_supported"] = []string{offlineAccess}
	w.user(settings{AuthorizationParams: map[string]string{"access_type": "offline", "prompt": "select_account"}}).mustCall()
	asked := w.requests("authorization")[0]
	expect.Equal(t, []string{asked.Get("access_type"), asked.Get("prompt")}, []string{"offline", "select_account"})

	for _, name := range []string{"state", "STATE", "code_challenge", "code_challenge_method", "response_type", "response_mode",
		"redirect_uri", "client_id", "resource", "scope", "request", "request_uri"} {
		_ = w.user(settings{AuthorizationParams: map[string]string{name: "x"}}).mustFail("authorization_params cannot set")
	}
	w.expect(map[string]int{"authorization": 1})
}

func TestAProviderWithNoMetadata(t *testing.T) {
	w := newWorld(t)
	w.intercept["openid-configuration"] = http.NotFound
	s := settings{ClientID: "configured", ClientSecret: "the secret/+&"}
	_ = w.user(s).mustFail("publishes no OAuth metadata")

	s.AuthorizationEndpoint = w.issuer() + "/authorization"
	_ = w.user(s).mustFail("needs token_endpoint")
	s.TokenEndpoint = w.issuer() + "/token"
	u := w.user(s)
	u.mustCall()
	u.expire()
	u.ui = nil
	u.mustCall()
	w.expect(map[string]int{"authorization": 1, "refresh_token": 1})

	w.with(func() { w.redirect = func(answer url.Values) { answer.Set("iss", "https://id.example.com") } })
	_ = w.user(s).mustFail("if that really is this provider, set issuer")
	s.TokenEndpoint = "http://id.example.com/token"
	_ = w.user(s).mustFail("not https")
}

func TestAnIssuerForManyTenants(t *testing.T) {
	w := newWorld(t)
	w.tenant = "/organizations/v2.0"
	w.metadata["issuer"] = w.as.URL + "/{tenantid}/v2.0"
	answerAs := func(issuer string) { w.with(func() { w.redirect = func(q url.Values) { q.Set("iss", issuer) } }) }
	answerAs(w.as.URL + "/a-tenant/v2.0")
	u := w.user(settings{})
	u.mustCall()
	u.expire()
	u.mustCall()

	answerAs("https://id.example.com/a-tenant/v2.0")
	_ = w.user(settings{}).mustFail("another issuer")
	for _, issuer := range []string{"https://id.example.com/{tenantid}/v2.0", w.as.URL + "/{tenantid}/v1.0"} {
		w.with(func() { w.metadata["issuer"] = issuer })
		_ = w.user(settings{}).mustFail("claims to be that of another issuer")
	}
}

func TestAServerThatNamesAnAliasOfItsIssuer(t *testing.T) {
	w, lure := newWorld(t), newWorld(t)
	w.named = lure.issuer()
	lure.metadata["issuer"] = w.issuer()
	_ = w.user(settings{}).mustFail("if that really is the same provider, set issuer")

	w.user(settings{Issuer: w.issuer(), ClientID: "configured", ClientSecret: "the secret/+&"}).mustCall()
	lure.expect(map[string]int{"authorization": 0, "token": 0}) // Only the issuer's own endpoints are used.

	lure.with(func() { delete(lure.metadata, "issuer") })
	_ = w.user(settings{Issuer: w.issuer()}).mustFail("but the server names")
}

func TestAServerThatChallengesOnlyCalls(t *testing.T) {
	w := newWorld(t)
	w.answersPings = true
	u := w.user(settings{})
	login := func() error {
		_, err := u.later().Login(t.Context(), u.server, sdk.Login{UI: &person{}})
		return err
	}
	expect.Error(t, login(), nil, "has not asked for a login")

	u.ui = nil
	expect.Error(t, u.call(t.Context()), sdk.ErrLoginRequired)
	expect.Equal(t, expect.Value(u.Status(t.Context(), u.server))(t).LoggedIn, false)
	for range 2 {
		expect.OK(t, login())
		u.mustCall()
	}
	expect.Equal(t, w.requests("authorization")[1].Get("scope"), "read")
}
