//go:build e2e

package oauth_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"github.com/mooring/mooring/e2e/oauth/rig"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const (
	gatewayOrigin   = "https://mcp.example.com"
	gatewayResource = gatewayOrigin + "/mcp"
	// revokedWithin is what the manual promises.
	revokedWithin = time.Minute
)

// opaqueCompany is the provider of opaque.mjs, with its client "agent".
type opaqueCompany struct {
	issuer string
	agent  oauth2.Config
	codes  chan string
}

func startOpaqueCompany(t *testing.T) *opaqueCompany {
	c := &opaqueCompany{codes: make(chan string, 1)}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if code := req.FormValue("code"); code != "" {
			c.codes <- code
		}
		fmt.Fprintln(w, "You can close this tab")
	}))
	t.Cleanup(site.Close)
	c.issuer = rig.StartProvider(t, "opaque.mjs", gatewayResource, site.URL)
	c.agent = oauth2.Config{ClientID: "agent", RedirectURL: site.URL, Scopes: []string{"openid", "mcp"}}
	c.agent.Endpoint = oauth2.Endpoint{AuthURL: c.issuer + "/auth", TokenURL: c.issuer + "/token", AuthStyle: oauth2.AuthStyleInParams}
	return c
}

func (c *opaqueCompany) signIn(t *testing.T, person string) *oauth2.Token {
	verifier, resource := oauth2.GenerateVerifier(), oauth2.SetAuthURLParam("resource", gatewayResource)
	browse(t, c.agent.AuthCodeURL("state", oauth2.S256ChallengeOption(verifier), resource), person, "")
	return expect.Value(c.agent.Exchange(t.Context(), await.Next(t, c.codes), oauth2.VerifierOption(verifier), resource))(t)
}

func (c *opaqueCompany) revoke(t *testing.T, token string) {
	resp, err := http.PostForm(c.issuer+"/token/revocation", url.Values{"client_id": {"agent"}, "token": {token}})
	expect.OK(t, err)
	expect.OK(t, resp.Body.Close())
	expect.Equal(t, resp.StatusCode, http.StatusOK)
}

func serveTeam(t *testing.T, m *rig.Machine) (endpoint string, log *expect.Buffer) {
	serve, log := m.Command("serve", "--listen", "127.0.0.1:0", "--expose", "*", "--public-url", gatewayOrigin), new(expect.Buffer)
	serve.Env, serve.Stderr = append(serve.Env, "MOORING_SERVE_KEY="+strings.Repeat("k", 32)), log
	expect.OK(t, serve.Start())
	t.Cleanup(func() {
		_ = serve.Process.Signal(syscall.SIGTERM)
		_ = serve.Wait()
	})
	address := regexp.MustCompile(`MCP at (\S+),`)
	await.Until(t, "the endpoint's address", func() bool { return address.MatchString(log.String()) })
	return address.FindStringSubmatch(log.String())[1], log
}

func TestAnOpaqueTokenWorksUntilItIsRevoked(t *testing.T) {
	t.Parallel()
	company := startOpaqueCompany(t)
	m := rig.NewMachine(t, testserver.Start(t, testserver.HTTP).Entry("s")+fmt.Sprintf(`
		oidc {
		  issuer        = %q
		  client_id     = "mooring"
		  client_secret = "a secret/of+Mooring's"
		}
		client "engineers" { claims = { groups = "eng" } }`, company.issuer))
	endpoint, log := serveTeam(t, m)
	send := func(ctx context.Context, method, token, session, body string) *http.Response {
		req := expect.Value(http.NewRequestWithContext(ctx, method, endpoint, strings.NewReader(body)))(t)
		req.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Mcp-Session-Id": {session}}
		return expect.Value(http.DefaultClient.Do(req))(t)
	}
	begin := func(token string) (status int, session string) {
		resp := send(t.Context(), http.MethodPost, token, "", `{"jsonrpc":"2.0","id":1,"method":"initialize"}`)
		expect.OK(t, resp.Body.Close())
		return resp.StatusCode, resp.Header.Get("Mcp-Session-Id")
	}
	statusOf := func(token string) int {
		status, _ := begin(token)
		return status
	}

	ann, bob := company.signIn(t, "ann"), company.signIn(t, "bob")
	expect.Lacks(t, ann.AccessToken, ".")
	_, session := begin(ann.AccessToken)
	called := send(t.Context(), http.MethodPost, ann.AccessToken, session, `{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"s_echo"}}`)
	defer called.Body.Close()
	expect.Contains(t, string(expect.Value(io.ReadAll(called.Body))(t)), `"result"`)
	idToken, _ := ann.Extra("id_token").(string)
	expect.Equal(t, []int{statusOf(ann.RefreshToken), statusOf(idToken), statusOf("made-up")}, []int{401, 401, 401})

	company.revoke(t, ann.AccessToken)
	promised, cancel := context.WithTimeout(t.Context(), revokedWithin)
	defer cancel()
	revoked, stream := time.Now(), send(promised, http.MethodGet, ann.AccessToken, session, "")
	defer stream.Body.Close()
	expect.Equal(t, stream.StatusCode, http.StatusOK) // The provider's last answer still holds.
	expect.Value(io.Copy(io.Discard, stream.Body))(t)
	t.Logf("Her stream ended %v after the revocation", time.Since(revoked).Round(time.Second))
	expect.Equal(t, []int{statusOf(ann.AccessToken), statusOf(bob.AccessToken)}, []int{401, 200})

	m.Expect(0, "ann@example.com", "history", "--json")
	expect.Lacks(t, log.String(), ann.AccessToken, ann.RefreshToken, "of+Mooring")
}
