package oauthcimd

import (
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

func configured() settings { return settings{ClientID: "configured", ClientSecret: "the secret/+&"} }

// beginLink goes as far as the provider's redirect, and returns the step that is left.
func (u *user) beginLink() (finish func() error) {
	redirect := sdk.Redirect{URI: "https://mooring.example/callback", State: "state"}
	pending := expect.Value(u.BeginLink(u.t.Context(), u.server, redirect))(u.t)
	req := expect.Value(http.NewRequest(http.MethodGet, pending.URL, nil))(u.t)
	req.Close = true
	resp, err := http.DefaultTransport.RoundTrip(req)
	expect.OK(u.t, err)
	expect.OK(u.t, resp.Body.Close())
	answer := expect.Value(url.Parse(resp.Header.Get("Location")))(u.t).Query()
	return func() error { return u.FinishLink(u.t.Context(), u.server, pending.Secret, answer) }
}

func (u *user) status() sdk.LoginStatus { return expect.Value(u.Status(u.t.Context(), u.server))(u.t) }

// liveLogins counts the approvals that have a refresh token and are not revoked.
func (w *world) liveLogins() int {
	live := map[*approval]bool{}
	w.with(func() {
		for _, a := range w.refresh {
			if !a.revoked {
				live[a] = true
			}
		}
	})
	return len(live)
}

func (w *world) answerAt(endpoint string, handler http.HandlerFunc) (undo func()) {
	w.with(func() { w.intercept[endpoint] = handler })
	return func() { w.with(func() { delete(w.intercept, endpoint) }) }
}

func TestALinkThatIsReplacedIsRevoked(t *testing.T) {
	for name, s := range map[string]settings{"registered clients": {}, "one client": configured()} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			ada := w.user(s).as("ada")
			first, second := ada.beginLink(), ada.beginLink()
			expect.OK(t, first())
			expect.OK(t, second())
			expect.Equal(t, w.liveLogins(), 1)
			expect.Equal(t, ada.status().Unrevoked, false)
			ada.ui = nil
			ada.mustCall()
			expect.OK(t, ada.Logout(t.Context(), ada.server))
			expect.Equal(t, w.liveLogins(), 0)
		})
	}
}

func TestAProviderThatRevokesAllOfAClientsTokensTogether(t *testing.T) {
	w := newWorld(t)
	w.answerAt("revocation", func(http.ResponseWriter, *http.Request) {
		w.with(func() {
			for _, a := range w.refresh {
				a.revoked = true
			}
		})
	})
	operator := w.user(configured())
	for range 2 {
		expect.Value(operator.Login(t.Context(), operator.server, sdk.Login{UI: &person{}}))(t)
	}
	operator.ui = nil
	operator.mustCall()
	expect.OK(t, operator.Logout(t.Context(), operator.server))
	expect.Equal(t, w.liveLogins(), 0)

	ada := operator.as("ada")
	first, second := ada.beginLink(), ada.beginLink()
	expect.OK(t, first())
	expect.Error(t, second(), sdk.LoginRevoked)
	expect.Equal(t, ada.status().LoggedIn, false)
	expect.OK(t, ada.beginLink()())
	expect.Equal(t, w.liveLogins(), 1)
}

func TestAFailedRevocationCanBeRetried(t *testing.T) {
	w := newWorld(t)
	u := w.user(settings{})
	u.mustCall()
	undo := w.answerAt("revocation", func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(http.StatusBadGateway) })
	expect.Error(t, u.Logout(t.Context(), u.server), sdk.LoginProviderFailed)
	expect.Equal(t, u.status(), sdk.LoginStatus{Unrevoked: true})
	u.ui = nil
	expect.Equal(t, errors.Is(u.call(t.Context()), sdk.ErrLoginRequired), true)
	expect.Equal(t, w.liveLogins(), 1)

	undo()
	expect.OK(t, u.Logout(t.Context(), u.server))
	expect.Equal(t, u.status(), sdk.LoginStatus{})
	expect.Equal(t, w.liveLogins(), 0)
	expect.Equal(t, len(expect.Value(filepath.Glob(u.server.StateDir+"/*.json"))(t)), 0)
}

func TestALoginOfOtherSettingsIsReportedAndRevoked(t *testing.T) {
	w := newWorld(t)
	ada := w.user(configured()).as("ada")
	expect.OK(t, ada.beginLink()())
	ada.Scopes = []string{"read", "write"}
	expect.Equal(t, ada.status(), sdk.LoginStatus{Unrevoked: true})
	finish := ada.beginLink()
	expect.Equal(t, w.liveLogins(), 0)
	expect.OK(t, finish())
	expect.Equal(t, []bool{ada.status().LoggedIn, ada.status().Unrevoked}, []bool{true, false})
}
