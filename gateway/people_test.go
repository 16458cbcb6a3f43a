package gateway_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// believing takes a token that is its own claims, for ten minutes from the first time that it sees any.
func believing(verified *atomic.Int32) *gateway.Provider {
	expires := time.Now().Add(10 * time.Minute)
	return &gateway.Provider{MetadataURL: "https://mcp.example.com/about", Scopes: []string{"a", "b"},
		Verify: func(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
			verified.Add(1)
			info := &auth.TokenInfo{Expiration: expires}
			if token == "down" {
				return nil, errors.New("no keys")
			} else if json.Unmarshal([]byte(token), &info.Extra) != nil {
				return nil, auth.ErrInvalidToken
			}
			if info.Extra["refreshed"] != nil {
				info.Expiration = time.Now().Add(time.Hour)
			}
			info.UserID, _ = info.Extra["sub"].(string)
			return info, nil
		}}
}

func teamHandler(t *testing.T, hcl string, opts gateway.HandlerOptions, tokens ...gateway.Token) *gateway.Handler {
	h := newGateway(t, hcl).Handler(opts)
	h.SetProvider(believing(new(atomic.Int32)))
	expect.OK(t, h.SetTokens(tokens))
	return h
}

func group(name string) gateway.Token {
	return gateway.Token{Name: name, Claims: map[string]string{"groups": name}}
}

func member(name string, groups ...string) string {
	list, _ := json.Marshal(groups)
	return fmt.Sprintf(`{"sub":%q,"groups":%s}`, name, list)
}

func patterns(t *testing.T, glob string) []config.Pattern {
	return []config.Pattern{expect.Value(config.ParsePattern(glob))(t)}
}

func post(t *testing.T, h http.Handler, token, method, params string) string {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{%s}}`, method, params)
	return serve(t.Context(), h, http.MethodPost, token, initialize(t, h, token), body).Body.String()
}

func TestAPersonHasWhatTheirBlocksAllowTogether(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.HTTP)
	readers, others, static := group("readers"), group("others"), gateway.Token{Name: "ci", Secret: "ci"}
	readers.Servers, readers.Tools.Include = []string{"a"}, patterns(t, "*_echo")
	others.Servers, others.Tools.Exclude = []string{"b"}, patterns(t, "*_echo")
	static.Tools.Exclude = patterns(t, "a_*")
	h := teamHandler(t, s.Entry("a")+s.Entry("b"), gateway.HandlerOptions{}, readers, others, static)

	both := member("ann", "readers", "others")
	list := post(t, h, both, "tools/list", "")
	expect.Contains(t, list, "a_echo", "b_inspect")
	expect.Lacks(t, list, "a_inspect", "b_echo")
	expect.Lacks(t, post(t, h, member("bob", "readers"), "tools/list", ""), `"b_`)
	expect.Lacks(t, post(t, h, "ci", "tools/list", ""), `"a_`)
	for token, tool := range map[string]string{both: "b_echo", member("bob", "readers"): "a_inspect", "ci": "a_echo"} {
		expect.Contains(t, post(t, h, token, "tools/call", `"name":"`+tool+`"`), "unknown tool")
	}
	s.Expect("call", 0)
	expect.Lacks(t, post(t, h, both, "tools/call", `"name":"a_echo"`), "rror")

	searching := teamHandler(t, s.Entry("a"), gateway.HandlerOptions{Search: true}, readers)
	expect.Lacks(t, post(t, searching, both, "tools/call", `"name":"search_tools","arguments":{"query":"inspect"}`), "a_inspect")
	post(t, searching, both, "tools/call", `"name":"call_tool","arguments":{"name":"a_inspect"}`)
	s.Expect("call inspect", 0)
}

func TestWhichClaimsMatch(t *testing.T) {
	const claims = `{"groups":["eng",7],"role":"admin ops","scope":"read write","verified":true,"none":null,
		"realm":{"roles":["lead"]},"https://example.com/team":"blue"}`
	h := newHandler(t)
	for wanted, matches := range map[string]bool{
		"groups=eng": true, "groups=7": true, "groups=en": false, "groups=ENG": false, "role=admin": false, "role=admin ops": true,
		"scope=write": true, "verified=true": true, "none=null": false, "absent=": false, "realm.roles=lead": true, "realm=lead": false,
		"role.x=y": false, "https://example.com/team=blue": true, "groups=eng&scope=read": true, "groups=eng&scope=delete": false,
	} {
		token := gateway.Token{Claims: map[string]string{}}
		for pair := range strings.SplitSeq(wanted, "&") {
			name, value, _ := strings.Cut(pair, "=")
			token.Claims[name] = value
		}
		expect.OK(t, h.SetTokens([]gateway.Token{token}))
		if h.Offers([]byte(claims), &config.Server{Name: "s"}) != matches {
			t.Errorf("%s: want %v", wanted, matches)
		}
	}
}

func TestRulesSeeTheClaimsOfEachRequest(t *testing.T) {
	t.Parallel()
	s := testserver.Offering(t, testserver.HTTP, new(testserver.Content).Resource("file:///a", "text"))
	h := teamHandler(t, s.Entry("s")+"rule \"mfa\" {\nwhen = !caller.claims.mfa\naction = \"deny\"\nreason = \"Use a second factor.\"\n}", gateway.HandlerOptions{}, group("eng"))
	params := regexp.MustCompile(`"uri":"[^"]+"`).FindString(post(t, h, member("ann", "eng"), "resources/list", ""))
	for _, method := range []string{"resources/read", "resources/subscribe"} {
		expect.Lacks(t, post(t, h, `{"sub":"ann","groups":"eng","mfa":true}`, method, params), "rror")
		expect.Contains(t, post(t, h, `{"sub":"ann","groups":"eng","mfa":false}`, method, params), "Use a second factor.")
	}
}

func TestEachRefusalHasItsStatusAndChallenge(t *testing.T) {
	var reason string
	h := teamHandler(t, "", gateway.HandlerOptions{OnRefusal: func(r gateway.Refusal) { reason = r.Reason }}, group("eng"))
	const where = `resource_metadata="https://mcp.example.com/about", scope="a b"`
	for token, want := range map[string]string{
		"":                     `401 no_token Bearer realm="mooring", ` + where,
		"odd":                  `401 invalid_token Bearer realm="mooring", error="invalid_token", ` + where,
		member("", "eng"):      `401 invalid_token Bearer realm="mooring", error="invalid_token", ` + where,
		member("ann", "sales"): "403 no_rights ",
		"down":                 "503 unavailable ",
	} {
		response := serve(t.Context(), h, http.MethodPost, token, "", "")
		expect.Equal(t, fmt.Sprint(response.Code, " ", reason, " ", response.Header().Get("WWW-Authenticate")), want)
	}
	expect.Equal(t, serve(t.Context(), h.Guard(http.NotFoundHandler()), http.MethodGet, member("ann", "eng"), "", "").Code, http.StatusForbidden)
}

func TestAPersonIsToldWhatTheirTokenLacks(t *testing.T) {
	var refusal gateway.Refusal
	writers := gateway.Token{Name: "writers", Claims: map[string]string{"groups": "eng", "scope": "write"}}
	h := teamHandler(t, "", gateway.HandlerOptions{OnRefusal: func(r gateway.Refusal) { refusal = r }}, writers)

	response := serve(t.Context(), h, http.MethodPost, `{"sub":"ann","groups":"eng","scope":"a read"}`, "", "")
	expect.Equal(t, response.Code, http.StatusForbidden)
	expect.Contains(t, response.Header().Get("WWW-Authenticate"), `error="insufficient_scope"`, `scope="a b read write"`)
	expect.Error(t, refusal.Err, nil, `lacks the scope "write"`)

	response = serve(t.Context(), h, http.MethodPost, `{"sub":"bob","groups":"sales","scope":"read"}`, "", "")
	expect.Equal(t, response.Header().Get("WWW-Authenticate"), "") // No scope would help him.

	response = serve(t.Context(), h, http.MethodPost, `{"sub":"ann","scope":"write","_claim_names":{"groups":"src1"}}`, "", "")
	expect.Equal(t, response.Code, http.StatusForbidden)
	expect.Contains(t, response.Body.String(), "left your groups out")
	expect.Error(t, refusal.Err, nil, "ann", "_claim_names")
}

func TestAStreamEndsWhenItsTokenIsRevokedAndNotDuringAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, token, provider := newHandler(t, group("eng")), member("ann", "eng"), believing(new(atomic.Int32))
		believe, began := provider.Verify, time.Now()
		provider.VerifiedFor = 10 * time.Second
		provider.Verify = func(ctx context.Context, token string, req *http.Request) (*auth.TokenInfo, error) {
			switch age := time.Since(began); {
			case age >= 5*time.Minute:
				return nil, auth.ErrInvalidToken
			case age >= time.Minute:
				return nil, errors.New("the provider is down")
			}
			return believe(ctx, token, req)
		}
		h.SetProvider(provider)
		serve(t.Context(), h, http.MethodGet, token, initialize(t, h, token), "")
		expect.Equal(t, time.Since(began), 5*time.Minute)
	})
}

func TestAStreamEndsWithItsTokenAndTheSessionGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, token := teamHandler(t, "", gateway.HandlerOptions{}, group("eng"), group("ops")), member("ann", "eng")
		session, began := initialize(t, h, token), time.Now()
		listened := make(chan time.Duration)
		go func() {
			body := `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{` + modernMeta + `}}`
			serve(t.Context(), h, http.MethodPost, token, "", body, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen")
			listened <- time.Since(began)
		}()
		serve(t.Context(), h, http.MethodGet, token, session, "")
		expect.Equal(t, time.Since(began), 10*time.Minute)
		expect.Equal(t, <-listened, 10*time.Minute)

		ping := func(token string) int {
			return serve(t.Context(), h, http.MethodPost, token, session, `{"jsonrpc":"2.0","id":1,"method":"ping"}`).Code
		}
		expect.Equal(t, ping(token), http.StatusUnauthorized)
		expect.Equal(t, ping(`{"sub":"ann","groups":["eng","ops"],"refreshed":true}`), http.StatusOK)
		expect.Equal(t, ping(`{"sub":"bob","groups":["eng"],"refreshed":true}`), http.StatusNotFound)
		time.Sleep(2 * time.Hour) // Her endpoint is forgotten.
		expect.Equal(t, ping(`{"sub":"ann","groups":["eng"],"refreshed":true}`), http.StatusOK)
	})
}

func TestOnlyTheStreamsOfAWithdrawnRightEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := teamHandler(t, "", gateway.HandlerOptions{}, group("eng"), group("ops"))
		ended := make(chan string, 2)
		for _, name := range []string{"eng", "ops"} {
			session := initialize(t, h, member(name, name))
			go func() {
				serve(t.Context(), h, http.MethodGet, member(name, name), session, "")
				ended <- name
			}()
		}
		synctest.Wait()
		expect.OK(t, h.SetTokens([]gateway.Token{group("eng"), group("sales")}))
		synctest.Wait()
		expect.Equal(t, len(ended), 1)
		expect.Equal(t, <-ended, "ops")
		expect.Equal(t, serve(t.Context(), h, http.MethodPost, member("ops", "ops"), "", "").Code, http.StatusForbidden)
		h.SetProvider(nil)
		synctest.Wait()
		expect.Equal(t, len(ended), 1)
		expect.Equal(t, serve(t.Context(), h, http.MethodPost, member("eng", "eng"), "", "").Code, http.StatusUnauthorized)
	})
}

func TestATokenIsVerifiedOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var verified atomic.Int32
		h := newHandler(t, group("eng"))
		h.SetProvider(believing(&verified))
		for range 150 {
			initialize(t, h, member("ann", "eng"))
			time.Sleep(time.Second)
		}
		expect.Equal(t, verified.Load(), 3)
	})
}

func TestPagesOfListedOriginsCanUseTheEndpoint(t *testing.T) {
	const listed = "https://app.example.com"
	h := teamHandler(t, "", gateway.HandlerOptions{Origins: []string{listed}}, group("eng"))
	from := func(origin, method string) *httptest.ResponseRecorder {
		return serve(t.Context(), h, method, "", "", "", "Origin", origin, "Access-Control-Request-Headers", "authorization,mcp-param-x")
	}
	preflight, challenge := from(listed, http.MethodOptions), from(listed, http.MethodPost)
	expect.Equal(t, []int{preflight.Code, challenge.Code}, []int{http.StatusNoContent, http.StatusUnauthorized})
	expect.Contains(t, fmt.Sprint(preflight.Header()), "Allow-Origin:["+listed+"]", "Allow-Headers:[authorization,mcp-param-x]")
	expect.Contains(t, fmt.Sprint(challenge.Header()), "Allow-Origin:["+listed+"]", "Expose-Headers:[WWW-Authenticate")
	for _, other := range []string{"http://app.example.com", listed + ".example.net", "null"} {
		refused := from(other, http.MethodOptions)
		expect.Equal(t, refused.Code, http.StatusForbidden)
		expect.Lacks(t, fmt.Sprint(refused.Header()), "Access-Control")
	}
}
