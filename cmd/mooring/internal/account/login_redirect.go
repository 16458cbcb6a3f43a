package account

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/mooring/mooring/sdk"
)

// A redirectLogin sends a browser to a server's own provider, and waits for it to come back. Its id is the OAuth
// state. It is kept after it has ended, so that a browser which comes back again is told the same.
type redirectLogin struct {
	attempt
	// Secret is taken by the request that finishes the login, which may take until Deadline.
	Secret   []byte    `json:"secret"`
	Deadline time.Time `json:"deadline,omitzero"`
	Ended    bool      `json:"ended,omitempty"`
	Cause    cause     `json:"cause,omitempty"`
}

var redirectLogins = records[redirectLogin]{"pending login 1", 10 * time.Minute}

const (
	// finishTimeout bounds the redeeming of a code.
	finishTimeout = 80 * time.Second
	// endPoll is how often a request looks whether another has finished its login.
	endPoll = 200 * time.Millisecond
)

// redirectFor gives each server an address of its own, so that one's provider cannot answer for another's.
func (s *site) redirectFor(server string) sdk.Redirect {
	redirect := sdk.Redirect{URI: s.url + serverPath(server) + "/callback", State: rand.Text()}
	if s.isHTTPS {
		redirect.ClientMetadataURL = s.url + serverPath(server) + "/client.json"
	}
	return redirect
}

// beginRedirectLogin returns [errors.ErrUnsupported] if the server's login has no redirect.
func (p *Page) beginRedirectLogin(v *visit, a attempt) error {
	run, err := p.runOf(v.session)
	if err != nil {
		return err
	}
	redirect := p.site.redirectFor(a.Server)
	begun, err := run.BeginLink(v.req.Context(), a.Server, redirect)
	if err != nil {
		return err
	}
	login := &redirectLogin{attempt: a, Secret: begun.Secret}
	if err := redirectLogins.put(v.req.Context(), p.Store, redirect.State, login); err != nil {
		return err
	}
	return v.redirect(begun.URL)
}

func (p *Page) finishRedirectLogin(v *visit, s *session) error {
	server, answer := v.req.PathValue("server"), v.req.URL.Query()
	run, err := p.runOf(s)
	if err != nil {
		return err
	}
	// The code is spent once it is sent, so a browser that leaves now must not lose the login.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.req.Context()), finishTimeout)
	defer cancel()
	var found *redirectLogin
	isOwn := func() bool { return found.Subject == s.Subject && found.Server == server }
	err = redirectLogins.update(ctx, p.Store, answer.Get("state"), func(l *redirectLogin) *redirectLogin {
		if found = l; l == nil || !isOwn() || !l.Deadline.IsZero() {
			return l
		}
		return &redirectLogin{attempt: l.attempt, Deadline: time.Now().Add(finishTimeout)}
	})
	switch {
	case err != nil:
		return err
	case found == nil && p.personalServer(server) == nil:
		return unknownServer
	case found == nil:
		return attempt{Server: server}.tell(v, expired)
	case !isOwn():
		return strangeAnswer
	case !found.Deadline.IsZero():
		return p.awaitEnd(v, answer.Get("state"), found)
	}
	err = run.FinishLink(ctx, server, found.Secret, answer)
	ctx = context.WithoutCancel(ctx)
	ended := &redirectLogin{attempt: found.attempt, Deadline: time.Now(), Ended: true}
	ended.Cause = p.conclude(ctx, ended.attempt, err)
	_ = redirectLogins.put(ctx, p.Store, answer.Get("state"), ended) // The list has the truth in any case.
	return ended.tell(v, ended.Cause)
}

// awaitEnd tells a browser how a login ends that an earlier request has taken up, perhaps at another replica.
func (p *Page) awaitEnd(v *visit, state string, l *redirectLogin) error {
	for !l.Ended {
		select {
		case <-time.After(endPoll):
		case <-v.req.Context().Done():
			return v.req.Context().Err()
		}
		latest, err := redirectLogins.get(v.req.Context(), p.Store, state)
		if err != nil {
			return err
		} else if latest == nil || !latest.Ended && time.Now().After(latest.Deadline) {
			return l.tell(v, interrupted)
		}
		l = latest
	}
	return l.tell(v, l.Cause)
}
