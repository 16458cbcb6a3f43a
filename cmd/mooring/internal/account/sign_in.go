package account

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/internal/secret/seal"
)

// signingIn is kept in a cookie, so that a stranger's visit writes nothing to the store.
type signingIn struct {
	sso.SignIn
	// Return is the path that the browser came for.
	Return  string
	Expires time.Time
	// Anew means that the provider is to ask who is there, even if it knows.
	Anew bool
}

const (
	signInCookie   = "mooring-sign-in"
	signInLifetime = 10 * time.Minute
	// maxReturnLength leaves the cookie within the 4 KiB that browsers keep.
	maxReturnLength = 2400
)

// signInCookieOf lets several tabs sign in at once.
func signInCookieOf(state string) string { return signInCookie + "-" + state }

// signInPath returns where a browser signs in, and is then sent to a path of the page.
func signInPath(returnTo string, anew bool) string {
	query := url.Values{"return": {returnTo}}
	if !anew {
		query.Set("known", "1")
	}
	return Path + "/sign-in?" + query.Encode()
}

func (p *Page) signInAgain(v *visit) error {
	return p.beginSignIn(v, v.req.FormValue("return"), v.req.FormValue("known") == "")
}

// isOwnPath reports whether a browser that is sent to an address stays on the page.
func isOwnPath(address string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.HasPrefix(address, Path) && !strings.Contains(u.Path, `\`) &&
		strings.HasPrefix(path.Clean(u.Path)+"/", Path+"/")
}

func (p *Page) beginSignIn(v *visit, returnTo string, anew bool) error {
	if !isOwnPath(returnTo) || len(returnTo) > maxReturnLength {
		returnTo = Path
	}
	begun := signingIn{Return: returnTo, Expires: time.Now().Add(signInLifetime), Anew: anew}
	signIn, address, err := v.provider.BeginSignIn(v.req.Context(), v.site.url+Path+"/signed-in", anew)
	if err != nil {
		return p.notSignedIn(begun, err)
	}
	begun.SignIn = signIn
	v.setCookie(signInCookieOf(begun.State), seal.ToText(v.site.key, []byte(signInCookie), begun), signInLifetime)
	if err := v.provider.CheckSignInPage(v.req.Context()); err != nil {
		n := p.notSignedIn(begun, err)
		n.Other = &action{"Go there anyway", address} // The browser may reach what Mooring cannot.
		return n
	}
	return v.redirect(address)
}

func (p *Page) finishSignIn(v *visit) error {
	cookie := signInCookieOf(v.req.FormValue("state"))
	begun, ok := seal.FromText[signingIn](v.site.key, []byte(signInCookie), v.cookie(cookie))
	if !ok || time.Now().After(begun.Expires) {
		return p.repeatedSignIn(v)
	}
	person, err := v.provider.FinishSignIn(v.req.Context(), begun.SignIn, v.req.URL.Query())
	if err != nil {
		return p.notSignedIn(begun, err)
	}
	s := &session{
		Subject: person.Subject, Issuer: v.provider.Issuer, Began: time.Now(), Proof: rand.Text(),
		Name: person.Claims.Set().Name(v.provider.NameClaim),
	}
	id := rand.Text()
	if s.Claims, err = json.Marshal(person.Claims); err == nil {
		err = sessions.put(v.req.Context(), p.Store, id, s)
	}
	if err != nil {
		return p.notSignedIn(begun, err)
	}
	if earlier := v.cookie(sessionCookie); earlier != "" && earlier != signedOut {
		_ = sessions.put(v.req.Context(), p.Store, earlier, nil) // Otherwise it expires.
	}
	v.removeCookie(cookie)
	v.setCookie(sessionCookie, id, sessions.lifetime)
	p.Log.Info("a browser was signed in", "subject", s.Subject)
	return v.redirect(begun.Return)
}

// repeatedSignIn is for an answer that no cookie waits for, as when the browser has come with it before.
func (p *Page) repeatedSignIn(v *visit) error {
	if s, err := p.findSession(v); err != nil {
		return err
	} else if s != nil {
		return v.redirect(Path)
	}
	return &notice{
		Status: http.StatusForbidden, Title: "You are not signed in",
		Text: "That sign-in took too long, began in another browser, or has ended. This page also needs cookies.",
		Next: &action{"Sign in", signInPath(Path, true)},
	}
}

func (p *Page) notSignedIn(begun signingIn, err error) *notice {
	p.warn("a browser was not signed in", err)
	n := &notice{Status: http.StatusServiceUnavailable, Title: "You are not signed in"}
	n.Next = &action{"Try again", signInPath(begun.Return, begun.Anew)}
	const provider = "Your company's sign-in service "
	switch {
	case errors.Is(err, sso.ErrDeclined):
		n.Status, n.Next.URL = http.StatusForbidden, signInPath(begun.Return, true)
		n.Text = "The sign-in was cancelled, or your company's sign-in service did not allow it. " +
			"If you did not cancel it, ask the operator for access."
	case errors.Is(err, sso.ErrSilent):
		n.Text = provider + "did not answer in time. " + waitAdvice
	case errors.Is(err, sso.ErrDown):
		n.Text = provider + "is out of order, or cannot be reached. " + waitAdvice
	case causeOf(err) == storeFailed:
		n.Text = storeFailed.explain("")
	default:
		n.Status = http.StatusForbidden
		n.Text = provider + "refused the sign-in, or gave an answer that Mooring cannot accept. " + operatorAdvice
	}
	return n
}
