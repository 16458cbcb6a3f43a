package account

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/internal/secret/seal"
	"github.com/mooring/mooring/internal/text/printable"
)

// A session is a browser that has signed in.
type session struct {
	Subject string          `json:"subject"`
	Name    string          `json:"name"`
	Claims  json.RawMessage `json:"claims"`
	// Issuer is where it signed in.
	Issuer string `json:"issuer"`
	// Proof is in each form, where no other site can read it.
	Proof string `json:"proof"`
}

var sessions = records[session]{"session 1", 30 * time.Minute}

// signingIn is kept in a cookie, so that a stranger's visit writes nothing to the store.
type signingIn struct {
	sso.SignIn
	// Return is the path that the browser came for.
	Return  string
	Expires time.Time
}

const (
	sessionCookie, signInCookie = "mooring-session", "mooring-sign-in"
	signInLifetime              = 10 * time.Minute
)

// signInCookieOf lets several tabs sign in at once.
func signInCookieOf(state string) string { return signInCookie + "-" + state }

func (p *Page) isHTTPS() bool { return strings.HasPrefix(p.Origin, "https:") }

// cookieName has the prefix that keeps a neighbouring site from setting it.
func (p *Page) cookieName(name string) string {
	if p.isHTTPS() {
		return "__Host-" + name
	}
	return name
}

// setCookie removes one whose lifetime is negative.
func (p *Page) setCookie(v *visit, name, value string, lifetime time.Duration) {
	http.SetCookie(v, &http.Cookie{
		Name: p.cookieName(name), Value: value, MaxAge: int(lifetime.Seconds()),
		Path: "/", Secure: p.isHTTPS(), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (p *Page) cookie(v *visit, name string) string {
	c, err := v.req.Cookie(p.cookieName(name))
	if err != nil {
		return ""
	}
	return c.Value
}

// signedIn sends a browser to the provider first, if need be, and takes a form only from one of its own pages.
func (p *Page) signedIn(next func(*visit, *session) error) step {
	return func(v *visit) (err error) {
		var s *session
		if id := p.cookie(v, sessionCookie); id != "" {
			if s, err = sessions.get(v.req.Context(), p.Store, id); err != nil {
				return err
			}
		}
		known, isForm := s != nil && s.Issuer == v.provider.Issuer, v.req.Method == http.MethodPost
		switch {
		case !known && !isForm:
			return p.beginSignIn(v, v.req.URL.RequestURI(), false)
		case !known, isForm && subtle.ConstantTimeCompare([]byte(v.req.PostFormValue("proof")), []byte(s.Proof)) != 1:
			return staleForm
		}
		return next(v, s)
	}
}

func (p *Page) signInAnew(v *visit) error {
	if link := v.req.FormValue("link"); link != "" {
		return p.beginSignIn(v, linkPath(link), true)
	}
	return p.beginSignIn(v, Path, true)
}

func (p *Page) beginSignIn(v *visit, returnTo string, anew bool) error {
	begun, address, err := v.provider.BeginSignIn(v.req.Context(), p.Origin+Path+"/signed-in", anew)
	if err != nil {
		return err
	}
	sealed := seal.ToText(p.key, []byte(signInCookie), signingIn{begun, returnTo, time.Now().Add(signInLifetime)})
	p.setCookie(v, signInCookieOf(begun.State), sealed, signInLifetime)
	v.redirect(address)
	return nil
}

func (p *Page) finishSignIn(v *visit) error {
	sealed := p.cookie(v, signInCookieOf(v.req.FormValue("state")))
	begun, ok := seal.FromText[signingIn](p.key, []byte(signInCookie), sealed)
	if !ok || time.Now().After(begun.Expires) {
		return staleSignIn
	}
	person, err := v.provider.FinishSignIn(v.req.Context(), begun.SignIn, v.req.URL.Query())
	if err != nil {
		p.Log.Warn("a browser was not signed in", "error", printable.Line(err.Error(), 500))
		text := "That failed: " + err.Error() + "."
		return &notice{Status: http.StatusForbidden, Title: "You are not signed in", Text: text, Next: toSignIn}
	}
	claims := person.Claims
	s := &session{
		Subject: person.Subject, Issuer: v.provider.Issuer, Proof: rand.Text(),
		Name: cmp.Or(claims.Text("email"), claims.Text("preferred_username"), claims.Text("name"), claims.Text("sub")),
	}
	if s.Claims, err = json.Marshal(claims); err != nil {
		return err
	}
	id := rand.Text()
	if err := sessions.put(v.req.Context(), p.Store, id, s); err != nil {
		return err
	}
	p.setCookie(v, signInCookieOf(begun.State), "", -time.Second)
	p.setCookie(v, sessionCookie, id, sessions.lifetime)
	p.Log.Info("a browser was signed in", "subject", s.Subject)
	v.redirect(begun.Return)
	return nil
}

func (p *Page) signOut(v *visit, s *session) error {
	if err := sessions.put(v.req.Context(), p.Store, p.cookie(v, sessionCookie), nil); err != nil {
		return err
	}
	p.setCookie(v, sessionCookie, "", -time.Second)
	p.Log.Info("a browser was signed out", "subject", s.Subject)
	v.notify(signedOut)
	return nil
}
