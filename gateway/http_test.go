package gateway_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/internal/testing/expect"
)

func newHandler(t *testing.T, tokens ...gateway.Token) *gateway.Handler {
	h := newGateway(t, "").Handler(gateway.HandlerOptions{})
	expect.OK(t, h.SetTokens(tokens))
	return h
}

// serve returns when the handler does. header is a list of names and values.
func serve(ctx context.Context, h http.Handler, method, token, session, body string, header ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequestWithContext(ctx, method, "http://localhost/mcp", strings.NewReader(body))
	req.Header.Set("Authorization", "Bearer "+token)
	req.Header.Set("Mcp-Session-Id", session)
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	response := httptest.NewRecorder()
	h.ServeHTTP(response, req)
	return response
}

func initialize(t *testing.T, h http.Handler, token string) (session string) {
	return serve(t.Context(), h, http.MethodPost, token, "", `{"jsonrpc":"2.0","id":1,"method":"initialize"}`).Header().Get("Mcp-Session-Id")
}

func TestAQuietStreamIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandler(t, gateway.Token{Name: "a", Secret: "a"})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		expect.Equal(t, serve(ctx, h, http.MethodGet, "a", initialize(t, h, "a"), "").Body.String(), ":\n\n:\n\n:\n\n")
	})
}

func TestOnlyTheStreamsOfATokenThatIsGoneOrRenamedEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		kept := gateway.Token{Name: "kept", Secret: "kept"}
		h := newHandler(t, kept, gateway.Token{Name: "narrowed", Secret: "narrowed"},
			gateway.Token{Name: "renamed", Secret: "renamed"}, gateway.Token{Name: "gone", Secret: "gone"})
		ended := make(chan string, 4)
		for _, token := range []string{"kept", "narrowed", "renamed", "gone"} {
			session := initialize(t, h, token)
			go func() {
				serve(t.Context(), h, http.MethodGet, token, session, "")
				ended <- token
			}()
		}
		synctest.Wait()
		expect.OK(t, h.SetTokens([]gateway.Token{
			kept, {Name: "narrowed", Secret: "narrowed", Servers: []string{}}, {Name: "another", Secret: "renamed"},
		}))
		synctest.Wait()
		expect.Equal(t, len(ended), 2)
		expect.Lacks(t, <-ended+<-ended, "kept", "narrowed")
		expect.Equal(t, serve(t.Context(), h, http.MethodPost, "gone", "", "").Code, http.StatusUnauthorized)
	})
}

func TestASessionOutlivesTheRotationOfItsTokenAndAStreamDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := newHandler(t, gateway.Token{Name: "ci", Secret: "old"})
		session := initialize(t, h, "old")
		ping := func(h http.Handler, token string) int {
			return serve(t.Context(), h, http.MethodPost, token, session, `{"jsonrpc":"2.0","id":1,"method":"ping"}`).Code
		}
		replica := newHandler(t, gateway.Token{Name: "ci", Secret: "new", OtherSecrets: []string{"old"}})
		expect.OK(t, h.SetTokens([]gateway.Token{{Name: "ci", Secret: "old", OtherSecrets: []string{"new"}}}))
		expect.Equal(t, []int{ping(h, "old"), ping(h, "new")}, []int{200, 200})

		ended := make(chan string, 2)
		for _, token := range []string{"old", "new"} {
			own := initialize(t, h, token)
			go func() {
				serve(t.Context(), h, http.MethodGet, token, own, "")
				ended <- token
			}()
		}
		synctest.Wait()
		for _, h := range []*gateway.Handler{h, replica} {
			expect.OK(t, h.SetTokens([]gateway.Token{{Name: "ci", Secret: "new"}}))
			expect.Equal(t, []int{ping(h, "old"), ping(h, "new")}, []int{401, 200})
		}
		synctest.Wait()
		expect.Equal(t, len(ended), 1)
		expect.Equal(t, <-ended, "old")

		expect.OK(t, h.SetTokens([]gateway.Token{{Name: "ci", Secret: "unrelated"}}))
		expect.Equal(t, ping(h, "unrelated"), http.StatusNotFound)
		expect.Equal(t, <-ended, "new")
	})
}

func TestAnEmptySecretLetsNobodyIn(t *testing.T) {
	h := newHandler(t)
	expect.Error(t, h.SetTokens([]gateway.Token{{Name: "unset"}}), nil, "needs a secret")
	expect.Equal(t, serve(t.Context(), h, http.MethodPost, "", "", "").Code, http.StatusUnauthorized)
}
