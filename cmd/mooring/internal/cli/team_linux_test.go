package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const (
	serveKey  = "MOORING_SERVE_KEY=the key of these tests, and of nothing else"
	publicURL = "https://mcp.example.com"
)

// startCompany also returns a config that lets ann in.
func startCompany(t *testing.T) (_ *testissuer.Company, hcl string) {
	company := testissuer.NewCompany()
	server := httptest.NewServer(company)
	t.Cleanup(server.Close)
	company.URL = server.URL
	return company, fmt.Sprintf("oidc { issuer = %q }\nclient \"staff\" { claims = { groups = \"ann\" } }\n", server.URL)
}

func (d *desk) serveTeam() *process {
	return d.with(serveKey, serveToken).serve("--listen", "127.0.0.1:0", "--expose", "*", "--public-url", publicURL+":443/mcp")
}

func bearing(token string) []string { return []string{"Authorization", "Bearer " + token} }

func TestPeopleAndStaticTokensShareAnEndpoint(t *testing.T) {
	t.Parallel()
	company, team := startCompany(t)
	company.Down.Store(true)
	s := testserver.Start(t, testserver.HTTP)
	d := newDesk(t, s.Entry("s")+team)
	p := d.serveTeam()
	base, ann := strings.TrimSuffix(p.url(), "/mcp"), company.Token("ann", publicURL+"/mcp", nil)
	status := func(token string) int { return p.modernCall("s_echo", "{}", "", bearing(token)...).status }
	expect.Equal(t, []int{status(token), status(ann)}, []int{200, 503})

	company.Down.Store(false)
	inspected := p.modernCall("s_inspect", "{}", "", append(bearing(ann), "Host", "mcp.example.com")...)
	expect.Equal(t, inspected.status, 200)
	expect.Lacks(t, inspected.body, "Authorization")
	other, bob := company.Token("ann", "https://other.example.com", nil), company.Token("bob", publicURL+"/mcp", nil)
	expect.Equal(t, []int{status(""), status(other), status(bob)}, []int{401, 401, 403})
	expect.Contains(t, request(t, http.MethodGet, base+"/.well-known/oauth-protected-resource/mcp", "").body, `"resource":"`+publicURL+`/mcp"`, company.URL)
	expect.Contains(t, request(t, http.MethodGet, base+"/metrics", "").body,
		`mooring_refusals_total{reason="invalid_token"} 1`, `mooring_refusals_total{reason="no_rights"} 1`, `caller="staff"`)
	p.says("its audience is").says("#bob: no client block")
	expect.Lacks(t, p.stderr.String(), ann, other, bob)

	company.Down.Store(true)
	d.configure("broken {")
	d.exits(2, "reload")
	expect.Equal(t, status(ann), 200)
	d.configure(s.Entry("s") + strings.Replace(team, `"ann"`, `"bob"`, 1))
	d.exits(0, "reload")
	expect.Equal(t, []int{status(ann), status(bob)}, []int{403, 200})
	d.configure(s.Entry("s"))
	d.exits(0, "reload")
	expect.Equal(t, []int{status(token), status(bob), request(t, http.MethodGet, base+"/account", "").status}, []int{200, 401, 404})
}

func TestNoOpaqueTokenIsKeptOnceItsProviderIsRemoved(t *testing.T) {
	t.Parallel()
	company, _ := startCompany(t)
	team := fmt.Sprintf(`
		oidc {
			issuer        = %q
			client_id     = "mooring"
			client_secret = %q
		}
		client "staff" { claims = { groups = "ann" } }
	`, company.URL, testissuer.ClientSecret)
	entry := testserver.Start(t, testserver.HTTP).Entry("s")
	d := newDesk(t, entry+team)
	p := d.serveTeam()
	ann, revoked := company.Opaque("ann", publicURL+"/mcp", nil), company.Opaque("ann", publicURL+"/mcp", nil)
	status := func(token string) int { return p.modernCall("s_echo", "{}", "", bearing(token)...).status }
	expect.Equal(t, []int{status(ann), status(revoked)}, []int{200, 200})

	d.configure(entry)
	d.exits(0, "reload")
	company.Revoke(revoked)
	d.configure(entry + team)
	d.exits(0, "reload")
	expect.Equal(t, []int{status(ann), status(revoked)}, []int{200, 401})
}

func TestAPersonsTokenIsExchangedAndNeverPassedOn(t *testing.T) {
	t.Parallel()
	company, team := startCompany(t)
	s, seen := testserver.Start(t, testserver.HTTP), new(expect.Buffer)
	s.Intercept(func(w http.ResponseWriter, r *http.Request, _ jsonrpc.Message) bool {
		fmt.Fprintln(seen, r.Header, "as", testissuer.Person(r.Header))
		switch {
		case testissuer.Person(r.Header) != "":
			return false
		case r.URL.Path == "/mcp":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			http.NotFound(w, r)
		}
		return true
	})
	exchange := fmt.Sprintf("auth \"oauth\" {\ngrant = \"token_exchange\"\nissuer = %q\nclient_id = \"mooring\"\n}", company.URL)
	p := newDesk(t, s.Entry("s", `scope = "user"`, exchange)+team).serveTeam()
	ann := company.Token("ann", publicURL+"/mcp", nil)
	expect.Lacks(t, p.modernCall("s_echo", "{}", "", bearing(ann)...).body, "rror")
	expect.Contains(t, seen.String(), "as ann")
	expect.Lacks(t, seen.String()+p.stderr.String(), ann)
	expect.Contains(t, p.modernCall("s_echo", "{}", "").body, "token_exchange needs")
}

func TestWhatATeamsEndpointLacksIsNamed(t *testing.T) {
	t.Parallel()
	const client, oidc = "client \"all\" { claims = {} }\n", "oidc { issuer = \"https://sso.example.com\" }\n"
	for _, c := range []struct{ hcl, env, flags, want string }{
		{oidc + client, serveKey, "", "needs --public-url"},
		{oidc + client, "MOORING_SERVE_KEY=short", "--public-url " + publicURL, "at least 32 characters"},
		{oidc + client, serveKey, "--public-url http://mcp.example.com", "must begin with https://"},
		{oidc + client, serveKey, "--public-url " + publicURL + "/tools?a=b", "a path of letters"},
		{oidc + client, serveKey, "--public-url " + publicURL + " --allow-origin *", "--allow-origin"},
		{oidc + client, serveKey, "--public-url " + publicURL + " --no-auth", "--no-auth would lift"},
		{oidc, serveKey, "--public-url " + publicURL, "lets nobody in"},
		{client, serveKey, "", "need an oidc block"},
		{strings.Replace(oidc, "https", "http", 1) + client, serveKey, "--public-url " + publicURL, "issuer: it must begin with https://"},
		{`store = "postgres://me:the-password@[/db"` + "\nclient \"ci\" { token = \"t\" }\n", serveKey, "", "not a usable PostgreSQL URL"},
	} {
		d := newDesk(t, c.hcl+`server "s" { command = "true" }`).with(c.env)
		said := d.exits(2, strings.Fields("serve --listen 127.0.0.1:0 --expose s "+c.flags)...).stderr.String()
		expect.Contains(t, said, c.want)
		expect.Lacks(t, said, "the-password")
	}
}
