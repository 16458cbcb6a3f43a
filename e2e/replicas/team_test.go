//go:build e2e && unix

package replicas_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/mooring/mooring/e2e/oauth/rig"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// A company has oidc-provider for its people. A second one is that of the server notes, while wiki takes the company's tokens.
type company struct {
	t              *testing.T
	origin, config string
	person         func(name string) person
}

// startCompany has the provider of notes take the documents of origin if that is https, and register clients otherwise.
func startCompany(t *testing.T, origin string) *company {
	var documents []string
	if strings.HasPrefix(origin, "https:") {
		documents = append(documents, origin)
	}
	notes, wiki, plain := rig.StartResource(t, documents...), rig.NewResource(t), testserver.Start(t, testserver.HTTP)
	wiki.Issuer = rig.StartProvider(t, "company.mjs", origin, wiki.URL)
	config := fmt.Sprintf(expect.File(t, "team.hcl"), wiki.Issuer, notes.URL, wiki.URL, plain.URL)
	return &company{t, origin, config, startPeople(t, origin+"/mcp")}
}

func (c *company) serve(config, address string, flags ...string) *daemon {
	cmd := rig.NewMachine(c.t, config).Command(append([]string{"serve", "--listen", address, "--expose", "*", "--public-url", c.origin}, flags...)...)
	cmd.Env = append(cmd.Env, "MOORING_SERVE_KEY="+storeKey)
	d := startDaemon(c.t, cmd, syscall.SIGTERM)
	d.awaitText("People sign in at")
	return d
}

// signInAndLink leaves ann and bob connected, in either era, each with an account of their own.
func (c *company) signInAndLink() (ann, bob person) {
	ann, bob = c.person("ann"), c.person("bob")
	ann.do("connect", "legacy", "connected")
	expect.Lacks(c.t, ann.do("list", "", "notes_sign_in", "wiki_whoami", "web_echo"), "notes_whoami")
	expect.Equal(c.t, ann.do("call", "wiki_whoami"), "ann")

	link := ann.askForLink()
	bob.do("open", link, "This link is for somebody else")
	ann.do("open", link, "Link your account at notes")
	ann.do("link", "Link notes", "notes is linked")
	ann.do("open", link, "This link has been used")
	for range 3 {
		expect.Equal(c.t, ann.do("call", "notes_whoami"), "ann-upstream")
	}
	expect.Lacks(c.t, ann.do("list", "", "notes_whoami", "notes_delete"), "sign_in")

	bob.do("connect", "modern opens", "connected")
	bob.do("call", "notes_sign_in", "is signed in")
	expect.Equal(c.t, bob.do("list", "", "notes_whoami"), "notes_whoami wiki_whoami")
	expect.Equal(c.t, bob.do("call", "notes_whoami")+" "+bob.do("call", "wiki_whoami"), "bob-upstream bob")
	bob.do("call", "notes_delete", "unknown tool")
	return ann, bob
}

// selfSigned returns a certificate for 127.0.0.1, and its key.
func selfSigned(t *testing.T, dir string) (certificate, key string) {
	certificate, key = filepath.Join(dir, "certificate.pem"), filepath.Join(dir, "key.pem")
	if out, err := exec.Command("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1",
		"-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key).CombinedOutput(); err != nil {
		t.Fatalf("openssl: %v\n%s", err, out)
	}
	return certificate, key
}

func insecureClient() *http.Client {
	return &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
}

func TestATeamOnOneProcessOverHTTPS(t *testing.T) {
	certificate, key := selfSigned(t, t.TempDir())
	t.Setenv("NODE_EXTRA_CA_CERTS", certificate)
	page := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "A client.") })
	listed, unlisted := httptest.NewServer(page), httptest.NewServer(page)
	defer listed.Close()
	defer unlisted.Close()
	address := freeAddress(t)
	c := startCompany(t, "https://"+address)
	d := c.serve(c.config, address, "--tls-cert", certificate, "--tls-key", key, "--allow-origin", listed.URL)
	ann, bob := c.signInAndLink()

	cy := c.person("cy")
	cy.do("connect", "legacy opens", "connected")
	cy.do("call", "notes_sign_in", "is signed in")
	c.person("dee").do("connect", "legacy", "have been given no servers")
	ann.do("fetchFrom", listed.URL, "authorization_servers", "session: true")
	ann.do("fetchFrom", unlisted.URL, "Failed to fetch")

	ann.do("open", c.origin+"/account", "Linked", "Uses your sign-in", "Needs no account")
	ann.do("click", "Unlink notes", "Not linked")
	ann.do("call", "notes_whoami", "/account/link/")
	expect.Equal(t, bob.do("call", "notes_whoami"), "bob-upstream")

	parts := strings.Split(ann.do("token", "access"), ".")
	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + parts[1] + "."
	anothers := parts[0] + "." + strings.Split(bob.do("token", "access"), ".")[1] + "." + parts[2]
	for token, why := range map[string]string{unsigned: "not a JWT", anothers: "no key of", ann.do("token", "id", "."): "its audience is"} {
		req := expect.Value(http.NewRequest(http.MethodPost, c.origin+"/mcp", nil))(t)
		req.Header.Set("Authorization", "Bearer "+token)
		resp, err := insecureClient().Do(req)
		expect.OK(t, err)
		expect.OK(t, resp.Body.Close())
		expect.Contains(t, resp.Status+resp.Header.Get("WWW-Authenticate"), "401", `error="invalid_token"`, `resource_metadata="`+c.origin)
		d.awaitText(why)
		expect.Lacks(t, d.printed(), strings.Split(token, ".")[1])
	}
}

func TestATeamOnThreeReplicas(t *testing.T) {
	for name, reach := range map[string]func(*postgres) string{
		"plain": func(pg *postgres) string { return databaseURL(pg.address) }, "TLS": (*postgres).demandTLS, "PgBouncer": (*postgres).behindBouncer,
	} {
		t.Run(name, func(t *testing.T) {
			pg, front := startPostgres(t), freeAddress(t)
			c, store := startCompany(t, "http://"+front), fmt.Sprintf("store = %q\n", reach(pg))
			addresses := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
			var replicas []*daemon
			for _, address := range addresses {
				replicas = append(replicas, c.serve(store+c.config, address))
			}
			startBalancer(t, front, addresses)
			ann, bob := c.signInAndLink()

			// Other requests take turns too, so the two halves of a link now and then meet the same replica.
			cy := c.person("cy")
			cy.do("connect", "modern", "connected")
			cy.do("open", c.origin+"/account", "Not linked")
			rig.Await(t, "a link begun at one replica and finished at another", func() bool {
				cy.do("link", "Link notes", "notes is linked")
				at := regexp.MustCompile(`notes/link=(\d).*callback=(\d)`).FindStringSubmatch(cy.do("replicas", ""))
				expect.Equal(t, cy.do("call", "notes_whoami"), "cy-upstream")
				cy.do("click", "Unlink notes", "Not linked")
				return at[1] != at[2]
			})
			annAt := func(address, tool string) string { return callAs(t, address, ann.do("token", "access"), tool) }
			cyToken := cy.do("token", "access")
			for _, address := range addresses {
				rig.Await(t, "each replica to forget a login", func() bool { return strings.Contains(callAs(t, address, cyToken, "notes_whoami"), "/account/link/") })
			}

			expect.Contains(t, annAt(addresses[1], "notes_delete"), "ann-upstream")
			expect.Lacks(t, annAt(addresses[0], "web_echo"), "isError")
			for _, address := range addresses {
				expect.Contains(t, annAt(address, "notes_delete"), "A page was read.")
			}
			var allowed atomic.Int32
			var callers sync.WaitGroup
			for i := range 30 {
				callers.Go(func() {
					if answer := callAs(t, addresses[i%3], cyToken, "web_inspect"); !strings.Contains(answer, "isError") {
						allowed.Add(1)
					} else {
						expect.Contains(t, answer, "pace")
						expect.Lacks(t, answer, "needs the store")
					}
				})
			}
			callers.Wait()
			expect.Equal(t, allowed.Load(), 10)

			replicas[0].stop(syscall.SIGKILL)
			pg.stop()
			ann.do("call", "notes_delete", "needs the store")
			expect.Equal(t, ann.do("call", "notes_whoami"), "ann-upstream")
			pg.start()
			c.serve(store+c.config, addresses[0]) // It has a new disk, and knows only what the database does.
			for _, address := range addresses {
				rig.Await(t, "the store to be used again", func() bool { return strings.Contains(annAt(address, "notes_delete"), "A page was read.") })
				expect.Contains(t, annAt(address, "notes_whoami"), "ann-upstream")
				expect.Contains(t, callAs(t, address, bob.do("token", "access"), "notes_whoami"), "bob-upstream")
				expect.Contains(t, callAs(t, address, cyToken, "web_inspect"), "10/h")
			}
			expect.Lacks(t, pg.query("SELECT string_agg(encode(name || sealed, 'escape'), '') FROM mooring_state"), "untrusted", "#ann")
		})
	}
}

// callAs calls a tool at one replica, and returns the response.
func callAs(t *testing.T, address, token, tool string) string {
	header := http.Header{"Authorization": {"Bearer " + token}, "Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool}}
	_, answer, err := client{address: address}.post(header, fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"_meta":{%s}}}`, tool, modernMeta))
	if err != nil {
		t.Error(err)
	}
	return answer
}
