//go:build e2e && unix

package replicas_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/mooring/mooring/e2e/oauth/rig"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func TestSigningOutSticks(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	config := o.config(everybody + o.entry("notes", ""))
	o.serve(config)
	ann := o.signedIn("ann")
	ann.do("link", "Link notes", "notes is linked")
	ann.do("click", "Sign out", "You are signed out")
	ann.look("signed-out")
	for _, step := range [][2]string{{"reload"}, {"click", "Mooring"}, {"back"}, {"visit", o.page}} {
		expect.Lacks(t, ann.do(step[0], step[1], "You are signed out"), "notes")
	}
	ann.do("click", "Sign in", "Allow")
	ann.do("allow", "ann", "Linked")

	ann.do("forget", "mooring-session") // As after half an hour.
	ann.do("click", "Unlink notes", "nothing was changed", "Linked")
	ann.look("page-too-old")
	ann.do("forget", "mooring-session")
	ann.do("click", "Sign out", "You are signed out")
	ann.do("visit", o.page, "You are signed out")

	ann.do("click", "Sign in")
	ann.do("allow", "ann", "Linked")
	o.serve(config) // Its sessions were in memory.
	ann.do("click", "Sign out", "You are signed out")
}

func TestALinkThatIsReplacedIsRevoked(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.serve(o.config(everybody + o.entry("notes", "")))
	ann := o.signedIn("ann")
	linkInTwoTabs := func() string {
		ann.do("tab", "second")
		ann.do("visit", o.page, "Not linked")
		ann.do("tab", "first")
		ann.do("visit", o.page, "Not linked")
		ann.do("link", "Link notes", "notes is linked")
		ann.do("tab", "second")
		return ann.do("link", "Link notes")
	}
	expect.Contains(t, linkInTwoTabs(), "notes is linked")
	o.expectLogins(1)

	mend := o.provider.Break("/token/revocation", rig.Fails)
	ann.do("click", "Unlink notes", "no longer use your account, but the link was not revoked", "Not linked")
	ann.look("not-revoked")
	mend()
	o.expectLogins(1)
	ann.do("visit", o.page, "has not been revoked")
	ann.do("click", "Unlink notes", "notes is unlinked")
	o.expectLogins(0)

	// With one client, the provider can keep one grant for both links, and then revokes them together.
	o.reload(o.config(everybody + o.entry("notes", fmt.Sprintf("client_id = %q", o.register()))))
	expect.Contains(t, linkInTwoTabs(), "notes is linked")
	o.expectLogins(1)
	ann.do("click", "Unlink notes", "notes is unlinked")
	o.provider.Control("keep-grants")
	expect.Contains(t, linkInTwoTabs(), "ended the new link together with your earlier one", "Not linked")
	ann.do("link", "Try again notes", "notes is linked")
	o.expectLogins(1)
}

// register returns the id of a new client for the server notes.
func (o *office) register() string {
	metadata := fmt.Sprintf(`{"redirect_uris":[%q],"grant_types":["authorization_code","refresh_token"],"token_endpoint_auth_method":"none"}`, o.page+"/servers/notes/callback")
	resp, err := http.Post(o.provider.URL+"/reg", "application/json", strings.NewReader(metadata))
	expect.OK(o.t, err)
	defer resp.Body.Close()
	var client struct {
		ID string `json:"client_id"`
	}
	expect.OK(o.t, json.NewDecoder(resp.Body).Decode(&client))
	return client.ID
}

func TestADeviceCodeStaysInViewUntilItsResult(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	config := o.config(everybody + o.entry("tv", `grant = "device_code"`))
	o.serve(config)
	ann := o.signedIn("ann")
	codeIn := regexp.MustCompile(`[A-Z]{4}-[A-Z]{4}`).FindString
	ann.do("doubleClick", "Link tv")
	code := codeIn(ann.do("see", "enter this code", o.provider.URL+"/device"))
	ann.look("device-code")
	ann.do("reload", "", code)
	ann.do("visit", o.provider.URL+"/device")
	ann.do("back", "", code)
	ann.do("popUp", "Go on")
	ann.do("enterCode", code, "The device is signed in")
	ann.do("tab", "first")
	expect.Lacks(t, ann.do("see", "tv is linked", "Linked"), code)
	o.expectLogins(1)
	ann.do("click", "Unlink tv", "tv is unlinked")

	ann.do("click", "Link tv")
	cancelled := codeIn(ann.do("see", "enter this code"))
	ann.do("click", "Cancel tv", "cancelled, and nothing was linked")
	ann.do("click", "Link tv")
	expect.Lacks(t, ann.do("see", "enter this code"), code, cancelled)

	bob := o.signedIn("bob")
	bob.do("click", "Link tv")
	code = codeIn(bob.do("see", "enter this code"))
	bob.do("popUp", "Go on")
	bob.do("type", code)
	bob.do("click", "Continue")
	bob.do("click", "Continue")
	bob.do("click", "Deny")
	bob.do("tab", "first")
	bob.do("see", "tv was not linked", "did not give your consent", "Try again")
}

func TestAnAgentsLinkIsGoodUntilItHasLinked(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.serve(o.config(everybody + o.entry("notes", "")))
	ann := o.person("ann")
	ann.do("connect", "legacy", "connected")
	link := ann.askForLink()
	bob := o.person("bob")
	bob.do("open", link, "This link is for somebody else")
	bob.look("link-of-another")

	ann.do("open", link, "Link your account at notes")
	ann.look("link")
	ann.do("doubleClick", "Link notes", "Allow")
	ann.do("back", "", "Link your account at notes")
	ann.do("click", "Link notes", "Allow")
	ann.do("click", "Deny", "Link your account at notes", "did not give your consent")
	ann.look("link-declined")
	mend := o.provider.Break("/.well-known/", rig.Drops)
	ann.do("click", "Try again notes", "The sign-in service of notes is out of order")
	mend()
	ann.do("reload", "", "Try again")
	ann.do("link", "Try again notes", "notes is linked")
	expect.Equal(t, ann.do("call", "notes_whoami"), "ann-upstream")

	ann.do("visit", link, "notes is linked", "This link has been used")
	ann.look("link-used")
	ann.do("click", "See your servers")
	ann.do("click", "Unlink notes")
	ann.do("visit", link, "This link has been used", "no longer linked")
}

// The config is the manual's own, with the addresses of this test.
func TestTheManualsConfigWorksAndThePageSaysWhatToGiveAnAgent(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	shown := regexp.MustCompile("(?s)```hcl\n(.*?)```").FindStringSubmatch(expect.File(t, "../../docs/team.md"))[1]
	o.serve(strings.NewReplacer("https://sso.example.com", o.company.URL, "https://tracker.example.net/mcp", o.notes.URL,
		"https://docs.example.net/mcp", testserver.Start(t, testserver.HTTP).URL).Replace(shown))
	ann := o.person("ann")
	ann.do("open", o.url+"/", "Your servers", o.url+"/mcp", "Claude Code", "Codex", "Gemini CLI", "opencode")
	ann.do("tabTo", "Claude Code", "reached")
	line := "claude mcp add --scope user --transport http mooring " + o.url + "/mcp"
	ann.do("press", "Enter", line)
	ann.do("tabTo", "Copy the line for Claude Code", "reached")
	ann.do("press", "Enter")
	ann.do("see", "Copied")
	expect.Equal(t, ann.do("clipboard", ""), line)

	ann.do("connect", "legacy", "connected")
	ann.do("list", "", "docs_echo", "tracker_sign_in")
	ann.do("open", o.page)
	ann.do("link", "Link tracker", "tracker is linked")
	expect.Equal(t, ann.do("call", "tracker_whoami"), "ann-upstream")
	bob := o.person("bob")
	bob.do("connect", "modern", "connected")
	expect.Lacks(t, bob.do("list", "", "docs_echo"), "tracker")
	expect.Lacks(t, o.daemon.printed(), "agent_client_id")
}

func TestWhereAgentsCannotRegisterThePageNamesTheirClient(t *testing.T) {
	t.Parallel()
	o := newOffice(t, "closed")
	blocks := everybody + o.entry("notes", "")
	o.serve(o.config(blocks))
	o.daemon.awaitText("give its id as agent_client_id")
	o.serve(o.config(blocks, `agent_client_id = "agents"`))
	ann := o.signedIn("ann")
	ann.do("markup", "", "--client-id agents", "--oauth-client-id agents", `"clientId": "agents"`)
	ann.look("agent-client")
	ann.do("tabTo", "Copy the client ID", "reached")
	ann.do("press", "Enter")
	ann.do("see", "Copied")
	ann.do("useClient", ann.do("clipboard", ""))
	ann.do("connect", "legacy", "connected")
	ann.do("list", "", "notes_sign_in")
	expect.Lacks(t, o.daemon.printed(), "agent_client_id")

	o.reload(fmt.Sprintf("oidc { issuer = %q }\n", o.company.URL) + blocks)
	ann.do("visit", o.url, o.url+"/mcp", "Accounts cannot be linked here")
	ann.look("no-client")
}

func TestALinkThatIsNoLongerUsedCanBeUnlinked(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.serve(o.config(everybody + o.entry("notes", "") + o.entry("wiki", "") + o.entry("mail", "")))
	ann := o.signedIn("ann")
	for _, server := range []string{"notes", "wiki", "mail"} {
		ann.do("link", "Link "+server, server+" is linked")
	}
	o.reload(o.config(everybody + o.entry("notes", "", "enabled = false") + o.entry("wiki", `scopes = ["openid", "notes"]`) + o.entry("mail", "", "expose = false")))
	ann.do("visit", o.page)
	ann.look("no-longer-used")
	ann.do("row", "notes", "Linked", "switched this server off")
	ann.do("row", "wiki", "Not linked", "has not been revoked")
	ann.do("row", "mail", "Linked", "no longer get this server")
	for left, server := range []string{"notes", "wiki", "mail"} {
		o.expectLogins(3 - left)
		ann.do("click", "Unlink "+server, server+" is unlinked")
	}
	o.expectLogins(0)
	expect.Lacks(t, ann.do("visit", o.page, "wiki"), "notes", "mail")
}

func TestAfterAnotherKeyPeopleSignInAndLinkAgain(t *testing.T) {
	t.Parallel()
	o, pg := newOffice(t), startPostgres(t)
	config := fmt.Sprintf("store = %q\n", databaseURL(pg.address)) + o.config(everybody+o.entry("notes", ""))
	o.serve(config)
	ann := o.person("ann")
	ann.do("connect", "modern", "connected")
	ann.do("open", o.page)
	ann.do("link", "Link notes", "notes is linked")

	o.key = "another key, which is just as long as it must be"
	o.serve(config)
	ann.do("reload", "", "Sign in again")
	ann.look("sign-in-again")
	o.daemon.awaitText("store_other_keys")
	ann.do("click", "Sign in", "Not linked")
	ann.do("list", "", "notes_sign_in")
	ann.do("link", "Link notes", "notes is linked")
	expect.Equal(t, ann.do("call", "notes_whoami"), "ann-upstream")
}

func TestTheListShowsWhatTheAgentGets(t *testing.T) {
	t.Parallel()
	o, docs := newOffice(t), testserver.Start(t, testserver.HTTP)
	o.serve(o.config(`
		client "engineers" {
		  claims  = { groups = "eng" }
		  servers = ["notes"]
		  tools { exclude = ["*_delete"] }
		}
		client "everybody" {
		  claims  = {}
		  servers = ["metrics", "billing"]
		  tools { exclude = ["billing_*"] }
		}
		` + o.entry("notes", `scopes = ["openid", "notes"]`) + docs.Entry("billing") +
		o.entry("metrics", "grant = \"client_credentials\"\nclient_id = \"robot\"\nclient_secret = \"robot-secret\"")))
	ann := o.person("ann")
	ann.do("connect", "modern", "connected")
	ann.do("open", o.page)
	ann.do("click", "Link notes")
	const account = `<img src=x> & "ann"`
	ann.do("allow", account, "notes is linked")
	ann.do("row", "notes", "Linked as "+account, "1 tool")
	expect.Lacks(t, ann.do("row", "metrics", "Needs no account of yours", "2 tools"), "Link")
	ann.do("row", "billing", "get none of its tools")
	expect.Equal(t, ann.do("list", ""), "metrics_delete metrics_whoami notes_whoami")
	ann.look("what-the-agent-gets")

	// The page learns of a group from the agent's next token, or from its own next sign-in.
	shows := func(words string) {
		t.Helper()
		rig.Await(t, words, func() bool { return strings.Contains(ann.do("visit", o.page), words) })
	}
	o.setGroups("ann")
	ann.do("click", "Check again", "Your agent loses this server")
	ann.do("list", "", "notes_whoami")
	ann.do("reconnect", "modern", "connected")
	expect.Lacks(t, ann.do("list", ""), "notes")
	shows("Your agents no longer get this server")

	o.setGroups("ann", "eng")
	ann.do("click", "Check again", "once it signs in again")
	ann.do("reconnect", "modern", "connected")
	shows("1 tool\n")
}

func TestACallbackAndALongListTellTheTruthInPlace(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	blocks := everybody
	for i := range 24 {
		blocks += o.entry(fmt.Sprint("notes", i), "")
	}
	o.serve(o.config(blocks + o.entry(strings.Repeat("a-long-name-", 6), "")))
	ann := o.signedIn("ann")
	ann.do("tabTo", "Link notes15", "reached")
	ann.do("enter", "", "Allow")
	ann.do("tabTo", "user", "reached")
	ann.do("type", "ann-upstream")
	ann.do("enter", "")
	ann.do("focused", "", "notes15 is linked")
	callback := ann.do("lastRedirect", "/callback", "code=")
	ann.do("visit", callback, "notes15 is linked")
	ann.do("visit", ann.do("lastRedirect", "/signed-in", "code="), "Your servers")

	ann.do("scrollTo", "notes15")
	top := ann.do("top", "notes15")
	ann.do("click", "Unlink notes15")
	ann.do("row", "notes15", "notes15 is unlinked")
	ann.do("focused", "", "notes15 is unlinked")
	expect.Equal(t, ann.do("top", "notes15"), top)
	ann.look("long-list")
	expect.Lacks(t, ann.do("visit", callback), "is linked", "not linked.")
	o.expectLogins(0)
}
