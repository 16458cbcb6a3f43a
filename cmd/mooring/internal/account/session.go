package account

import (
	"crypto/subtle"
	"encoding/json"
	"net/http"
	"time"
)

// A session is a browser that has signed in.
type session struct {
	Subject string          `json:"subject"`
	Name    string          `json:"name"`
	Claims  json.RawMessage `json:"claims"`
	// Issuer is where it signed in, and Began is when.
	Issuer string    `json:"issuer"`
	Began  time.Time `json:"began"`
	// Proof is in each form, where no other site can read it.
	Proof string `json:"proof"`
}

var sessions = records[session]{"session 1", 30 * time.Minute}

const (
	sessionCookie = "mooring-session"
	// signedOut is in the cookie of a browser that has signed out, for signedOutLifetime. The provider may still know
	// that browser, and would sign it in again without a word if it were sent there.
	signedOut         = "signed-out"
	signedOutLifetime = 30 * 24 * time.Hour
)

// findSession returns nil if the browser has none that is good.
func (p *Page) findSession(v *visit) (*session, error) {
	id := v.cookie(sessionCookie)
	if id == "" || id == signedOut {
		return nil, nil
	}
	s, err := sessions.get(v.req.Context(), p.Store, id)
	if s == nil || s.Issuer != v.provider.Issuer {
		return nil, err
	}
	return s, nil
}

// signedIn has a browser sign in first, if need be, and takes a form only from a page of the same session.
func (p *Page) signedIn(next func(*visit, *session) error) step {
	return func(v *visit) error {
		s, err := p.findSession(v)
		switch here := v.req.URL.RequestURI(); {
		case err != nil:
			return err
		case v.isForm() && !s.hasProof(v.req.PostFormValue("proof")):
			v.reportAt(v.formPage(), report{Server: v.req.PathValue("server"), Cause: pageTooOld})
			return nil
		case s != nil:
			v.session = s
			return next(v, s)
		case v.cookie(sessionCookie) == "":
			return p.beginSignIn(v, here, false)
		case v.cookie(sessionCookie) == signedOut:
			return &notice{
				Status: http.StatusOK, Title: "You are signed out of this page",
				Text: "Your accounts stay linked, and your agents keep working.",
				Next: &action{"Sign in", signInPath(here, true)},
			}
		default:
			return &notice{
				Status: http.StatusOK, Title: "Sign in again",
				Text: "Your sign-in to this page has ended.",
				Next: &action{"Sign in", signInPath(here, false)},
			}
		}
	}
}

// hasProof is false for nil.
func (s *session) hasProof(proof string) bool {
	return s != nil && subtle.ConstantTimeCompare([]byte(proof), []byte(s.Proof)) == 1
}

// signOut takes no proof, so that it works from a page of any age. Browsers say when another site has sent a form,
// and such a form is refused.
func (p *Page) signOut(v *visit) error {
	s, err := p.findSession(v)
	if s != nil {
		p.Log.Info("a browser was signed out", "subject", s.Subject)
		err = sessions.put(v.req.Context(), p.Store, v.cookie(sessionCookie), nil)
	}
	if err != nil { // The browser forgets the session's id all the same.
		p.warn("a session was not removed, and lasts until it expires", err)
	}
	v.setCookie(sessionCookie, signedOut, signedOutLifetime)
	return v.redirect(Path)
}
