package account

import (
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/cmd/mooring/internal/store"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/seal"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
	"github.com/mooring/mooring/plugins/bundled"
)

func TestMain(m *testing.M) {
	bundled.Main()
	m.Run()
}

// A team has two pages that take turns, as replicas would. Only those in the group "ann" are offered the server "wiki".
type team struct {
	*Page
	t       *testing.T
	company string
	device  *deviceProvider
}

// A deviceProvider has only the device flow.
type deviceProvider struct{ approved atomic.Bool }

func (d *deviceProvider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/.well-known/oauth-authorization-server":
		fmt.Fprintf(w, `{"issuer":"http://%s","device_authorization_endpoint":"http://%[1]s/device","token_endpoint":"http://%[1]s/token",
			"registration_endpoint":"http://%[1]s/register"}`, r.Host)
	case r.URL.Path == "/device":
		fmt.Fprintf(w, `{"device_code":"the-device-code","user_code":"ABCD","verification_uri":"http://%s/enter","interval":0.05,"expires_in":900}`, r.Host)
	case r.URL.Path == "/token" && !d.approved.Load():
		http.Error(w, `{"error":"authorization_pending"}`, http.StatusBadRequest)
	default:
		testissuer.Protect(nil).ServeHTTP(w, r)
	}
}

func newTeam(t *testing.T) *team {
	device := new(deviceProvider)
	start := func(h http.Handler) string {
		server := httptest.NewServer(h)
		t.Cleanup(server.Close)
		return server.URL
	}
	company, upstream := testissuer.NewCompany(), start(testissuer.Protect(http.NotFoundHandler()))
	byCode := start(device)
	company.URL = start(company)
	entry := " {\nurl = \"" + upstream + "/mcp\"\nscope = \"user\"\nauth \"oauth\" {}\n}\n"
	tv := `server "tv"` + strings.NewReplacer(upstream, byCode, "{}", `{ grant = "device_code" }`).Replace(entry)
	maps := `server "maps"` + strings.Replace(entry, `auth "oauth" {}`, `headers = { Authorization = "Bearer ${personal("KEY")}" }`, 1)
	cfg := expect.Value(config.Parse("mooring.hcl", []byte(`server "notes"`+entry+`server "wiki"`+entry+tv+maps)))(t)
	keys := Keys{new(store.Memory)}
	h := expect.Value(host.Open(t.Context(), cfg, host.Options{Plugins: bundled.Plugins(), StateDir: t.TempDir(), PersonalKey: keys.Get}))(t)
	t.Cleanup(h.Close)

	var pages [2]*Page
	var turn atomic.Int32
	origin := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { pages[turn.Add(1)%2].ServeHTTP(w, r) }))
	provider := sso.New(sso.Settings{Issuer: company.URL, ClientID: "mooring", Resource: origin + "/mcp"}, nil, sso.Options{Log: hclog.NewNullLogger()})
	opts := Options{
		PublicURL: origin, Key: "a key", Host: h, Keys: keys, Store: new(store.Memory), Log: hclog.NewNullLogger(),
		Provider: func() *sso.Provider { return provider },
		Servers:  func() []config.Server { return cfg.Servers },
		Grants:   func(json.RawMessage) []host.Grant { return []host.Grant{{}} },
		Offers: func(claims json.RawMessage, s *config.Server) bool {
			return s.Name != "wiki" || strings.Contains(string(claims), `"groups":["ann"]`)
		},
	}
	for i := range pages {
		pages[i] = New(opts)
		t.Cleanup(pages[i].Close)
	}
	return &team{pages[0], t, strings.TrimPrefix(company.URL, "http://"), device}
}

func (s *team) linkFor(person string) string { return s.LinkURL(s.company+"#"+person, "notes") }

func (s *team) isLinked(person string) bool {
	run := expect.Value(s.runOf(&session{Subject: s.company + "#" + person}))(s.t)
	return expect.Value(run.LoginStatus(s.t.Context(), "notes"))(s.t).LoggedIn
}

// A browser tells each provider that it is one person.
type browser struct {
	t      *testing.T
	client *http.Client
	// stopAt, if set, is in the address of a redirect that is not followed.
	stopAt string
	// These are of the last response.
	*http.Response
	text string
}

func (s *team) browser(person string) *browser {
	b := &browser{t: s.t}
	b.client = &http.Client{Jar: expect.Value(cookiejar.New(nil))(s.t), CheckRedirect: func(req *http.Request, _ []*http.Request) error {
		if req.URL.Path == "/authorize" {
			req.URL.RawQuery += "&person=" + url.QueryEscape(person)
		} else if b.stopAt != "" && strings.Contains(req.URL.Path, b.stopAt) {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	return b
}

func (b *browser) do(method, address, form, fetchSite string) *browser {
	b.t.Helper()
	req := expect.Value(http.NewRequest(method, address, strings.NewReader(form)))(b.t)
	req.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {fetchSite}}
	resp, err := b.client.Do(req)
	expect.OK(b.t, err)
	defer resp.Body.Close()
	b.Response, b.text = resp, string(expect.Value(io.ReadAll(resp.Body))(b.t))
	return b
}

func (b *browser) open(address string) *browser { return b.do(http.MethodGet, address, "", "none") }

// form returns the one on the page whose address has part in it.
func (b *browser) form(part string) (address, fields string) {
	b.t.Helper()
	found := regexp.MustCompile(`action="([^"]*` + part + `[^"]*)"><input type="hidden" name="proof" value="(\w+)"`).FindStringSubmatch(b.text)
	if found == nil {
		b.t.Fatalf("no form for %s in:\n%s", part, b.text)
	}
	return "http://" + b.Request.URL.Host + html.UnescapeString(found[1]), "proof=" + found[2]
}

func (b *browser) submit(part string) *browser {
	b.t.Helper()
	address, fields := b.form(part)
	return b.do(http.MethodPost, address, fields, "same-origin")
}

func (b *browser) shows(status int, words ...string) *browser {
	b.t.Helper()
	expect.Contains(b.t, b.text, words...)
	expect.Equal(b.t, b.StatusCode, status)
	return b
}

func TestALinkConnectsItsPersonOnce(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	link, ann, bob := s.linkFor("ann"), s.browser("ann"), s.browser("bob")
	bob.open(link).shows(http.StatusForbidden, "for somebody else")
	_, bobsProof := bob.open(s.PublicURL + Path).form("notes/link")
	bob.do(http.MethodPost, link, bobsProof, "same-origin").shows(http.StatusForbidden, "for somebody else")
	ann.open(link).shows(http.StatusOK, "Link your account at")
	expect.Equal(t, s.isLinked("ann"), false)

	address, proof := ann.form("/link/")
	ann.submit("/link/").shows(http.StatusOK, "is linked")
	expect.Equal(t, []bool{s.isLinked("ann"), s.isLinked("bob")}, []bool{true, false})
	ann.submit("notes/unlink").shows(http.StatusOK, "Not linked")
	ann.open(link).shows(http.StatusGone, "has been used")
	ann.do(http.MethodPost, address, proof, "same-origin").shows(http.StatusGone, "has been used")
	expect.Equal(t, s.isLinked("ann"), false)
}

func TestAnExpiredOrAlteredLinkConnectsNothing(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	ann := s.browser("ann")
	_, proof := ann.open(s.PublicURL + Path).form("notes/link")
	whole := s.linkFor("ann")
	old, _ := seal.FromText[link](s.site.key, []byte(linkPurpose), whole[strings.LastIndex(whole, "/")+1:])
	expect.Equal(t, time.Until(time.Unix(old.Expires, 0)) <= linkLifetime, true)
	old.Expires -= int64(linkLifetime.Seconds())
	expired := s.PublicURL + linkPath(seal.ToText(s.site.key, []byte(linkPurpose), old))
	for _, method := range []string{http.MethodGet, http.MethodPost} {
		ann.do(method, expired, proof, "same-origin").shows(http.StatusGone, "has expired")
		ann.do(method, whole[:len(whole)-4], proof, "same-origin").shows(http.StatusNotFound, "not whole")
	}
	expect.Equal(t, s.isLinked("ann"), false)
}

// One who begins a login and has another finish it would get that one's account, or give them their own.
func TestAnAnswerCountsOnlyInTheBrowserAndForTheServerThatAsked(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	ann := s.browser("ann")
	ann.stopAt = "/callback"
	answer := ann.open(s.PublicURL + Path).submit("notes/link").Header.Get("Location")
	ann.stopAt = ""
	s.browser("bob").open(answer).shows(http.StatusForbidden, "Nothing was linked")
	ann.open(strings.Replace(answer, "/notes/", "/wiki/", 1)).shows(http.StatusForbidden, "Nothing was linked")
	expect.Equal(t, []bool{s.isLinked("ann"), s.isLinked("bob")}, []bool{false, false})
	ann.open(answer).shows(http.StatusOK, "is linked")
	ann.open(answer).shows(http.StatusOK, "is linked")
}

func TestNoOtherSiteCanAct(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	ann := s.browser("ann").open(s.PublicURL + Path).submit("notes/link")
	expect.Contains(t, ann.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	unlink, proof := ann.form("notes/unlink")
	ann.do(http.MethodPost, unlink, proof, "cross-site").shows(http.StatusForbidden)
	ann.do(http.MethodPost, unlink, proof, "same-site").shows(http.StatusForbidden)
	ann.do(http.MethodPost, unlink, "", "same-origin").shows(http.StatusOK, "nothing was changed")
	ann.do(http.MethodGet, unlink+"?"+proof, "", "cross-site").shows(http.StatusNotFound)
	ann.do(http.MethodPost, s.PublicURL+Path+"/sign-out", "", "cross-site").shows(http.StatusForbidden)
	ann.do(http.MethodPost, s.PublicURL+Path+"/sign-out", "", "same-origin").shows(http.StatusOK, "signed out")
	ann.do(http.MethodPost, unlink, proof, "same-origin").shows(http.StatusOK, "signed out")
	expect.Equal(t, s.isLinked("ann"), true)
}

func TestAPersonSeesTheirOwnServersAndTextStaysText(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	s.browser("ann").open(s.PublicURL+Path).shows(http.StatusOK, "notes", "wiki")
	other := s.browser("<script>\u202e").open(s.PublicURL+Path+"?report=<b>").shows(http.StatusOK, "notes", "&lt;script&gt;")
	expect.Lacks(t, other.text, "wiki", "<script>", "<b>", "\u202e", "is linked")
	_, proof := other.form("notes/link")
	other.do(http.MethodPost, s.PublicURL+serverPath("wiki")+"/link", proof, "same-origin").shows(http.StatusNotFound)
}

func TestALoginByCodeGoesOnAfterThePageHasShownIt(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	ann := s.browser("ann")
	ann.open(s.PublicURL + Path).submit("tv/link")
	await.Until(t, "the code is shown", func() bool { return strings.Contains(ann.open(s.PublicURL+Path).text, "<code>ABCD</code>") })
	for range 2 { // That is once at each replica.
		ann.open(s.PublicURL+Path).shows(http.StatusOK, "<code>ABCD</code>", "/enter")
	}
	s.device.approved.Store(true)
	await.Until(t, "the account is linked", func() bool { return strings.Contains(ann.open(s.PublicURL+Path).text, "tv/unlink") })
}

func TestTwoTabsSignInSideBySide(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	ann := s.browser("ann")
	ann.stopAt = "/signed-in"
	first, second := ann.open(s.linkFor("ann")).Header.Get("Location"), ann.open(s.PublicURL+Path).Header.Get("Location")
	ann.stopAt = ""
	ann.open(first).shows(http.StatusOK, "Link your account at")
	ann.open(second).shows(http.StatusOK, "Your servers")
}

func TestAKeyIsCheckedAndNeverShown(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	ann := s.browser("ann").open(s.PublicURL + Path)
	address, proof := ann.shows(http.StatusOK, "Needs your key").form("maps/link")
	save := func(key string) *browser {
		return ann.do(http.MethodPost, address, proof+"&key=&key.KEY="+url.QueryEscape(key), "same-origin")
	}
	saved := func(person string) string {
		return expect.Value(s.Keys.Get(t.Context(), s.company+"#"+person, "maps", "KEY"))(t)
	}
	save(" a-key-of-anns\n").shows(http.StatusOK, "is saved", "does not accept it")
	for _, unfit := range []string{"short", "two words in it", "line\r\nbreak-in-it", "schlüssel-eins", strings.Repeat("x", 4097)} {
		save(unfit).shows(http.StatusOK, "Nothing was saved. For KEY, a key has")
		expect.Lacks(t, ann.text+ann.Request.URL.String(), unfit, "a-key-of-anns")
	}
	expect.Equal(t, []string{saved("ann"), saved("bob")}, []string{"a-key-of-anns", ""})
	ann.submit("maps/unlink").shows(http.StatusOK, "is unlinked", "Needs your key")
	expect.Equal(t, saved("ann"), "")
}

func TestASignInReturnsOnlyToThePage(t *testing.T) {
	for address, want := range map[string]bool{
		"/account": true, "/account?report=x": true, "/account/link/abc": true,
		"": false, "/accounts": false, "//example.com/account": false, "https://example.com/account": false,
		"/account/../mcp": false, "/account/%2e%2e/mcp": false, `/account/..\..\x`: false,
	} {
		expect.Equal(t, fmt.Sprint(address, " ", isOwnPath(address)), fmt.Sprint(address, " ", want))
	}
}

func TestBelowAPathACookieNeedsItsDigest(t *testing.T) {
	response := httptest.NewRecorder()
	v := &visit{ResponseWriter: response, site: newSite("https://example.com/tools", seal.Key{})}
	v.setCookie("name", "the-secret", time.Minute)
	cookies := response.Result().Cookies()
	value, digest := cookies[0], cookies[1]
	expect.Equal(t, []string{value.Path, digest.Path, digest.Name[:7]}, []string{"/tools/", "/", "__Host-"})
	expect.Lacks(t, digest.Value, "the-secret")
	read := func(sent ...*http.Cookie) string {
		v.req = httptest.NewRequest(http.MethodGet, Path, nil)
		for _, c := range sent {
			v.req.AddCookie(c)
		}
		return v.cookie("name")
	}
	neighbours := &http.Cookie{Name: value.Name, Value: "another"}
	expect.Equal(t, []string{read(neighbours, value, digest), read(value), read(neighbours, digest)}, []string{"the-secret", "", ""})
}

func TestAnAnswerThatComesTwiceAtOnceIsToldTheSame(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	ann := s.browser("ann")
	ann.stopAt = "/callback"
	answer := ann.open(s.PublicURL + Path).submit("notes/link").Header.Get("Location")
	ann.stopAt = ""
	var tabs sync.WaitGroup
	for range 4 {
		tab := *ann
		tabs.Go(func() { tab.open(answer).shows(http.StatusOK, "notes is linked") })
	}
	tabs.Wait()
}

func TestACodeWhoseReplicaHasGoneIsNotShown(t *testing.T) {
	t.Parallel()
	s := newTeam(t)
	ann := s.browser("ann").open(s.PublicURL + Path)
	lapsed := &codeLogin{ID: "id", URL: s.PublicURL, Code: "OLD-CODE", AliveUntil: time.Now().Add(-time.Second)}
	expect.OK(t, codeLogins.put(t.Context(), s.Store, accountID(s.company+"#ann", "tv"), lapsed))
	expect.Lacks(t, ann.open(s.PublicURL+Path).shows(http.StatusOK, "Mooring was restarted", "Try again").text, "OLD-CODE")
	ann.submit("tv/link")
	await.Until(t, "a new code", func() bool { return strings.Contains(ann.open(s.PublicURL+Path).text, "<code>ABCD</code>") })
}
