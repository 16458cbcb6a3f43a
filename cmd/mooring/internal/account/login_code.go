package account

import (
	"context"
	"crypto/rand"
	"io"
	"time"
)

// A codeLogin is one without a redirect, such as the device flow. It runs at the replica that began it, which keeps
// this record up to date for all the others. A person has one at most at a server, and removing the record ends it.
type codeLogin struct {
	ID string `json:"id"`
	// URL is empty until the provider has answered. Some logins have no Code.
	URL  string `json:"url,omitempty"`
	Code string `json:"code,omitempty"`
	// AliveUntil is when the login counts as interrupted, unless its replica has said more by then.
	AliveUntil time.Time `json:"alive_until"`
	Ended      bool      `json:"ended,omitempty"`
	Cause      cause     `json:"cause,omitempty"`
}

var codeLogins = records[codeLogin]{"code login 1", 10 * time.Minute}

// A replica renews a record at each heartbeat, for heartbeatLife.
const heartbeat, heartbeatLife = 2 * time.Second, 20 * time.Second

// settled returns l as ended if its replica has gone. l may be nil.
func (l *codeLogin) settled() *codeLogin {
	if l != nil && !l.Ended && time.Now().After(l.AliveUntil) {
		return &codeLogin{ID: l.ID, Ended: true, Cause: interrupted}
	}
	return l
}

// isRunning is false for nil.
func (l *codeLogin) isRunning() bool { return l != nil && !l.settled().Ended }

// Stage changes whenever a page that shows the login is out of date.
func (l *codeLogin) Stage() string {
	switch {
	case !l.isRunning():
		return "ended"
	case l.URL == "":
		return "asking " + l.ID
	}
	return "waiting " + l.ID
}

// beginCodeLogin leaves a login that is running as it is, so that the code which the person has read stays good.
func (p *Page) beginCodeLogin(v *visit, a attempt) error {
	run, err := p.runOf(v.session)
	if err != nil {
		return err
	}
	fresh, isNew := &codeLogin{ID: rand.Text(), AliveUntil: time.Now().Add(heartbeatLife)}, false
	ctx := context.WithoutCancel(v.req.Context()) // A record that is written must get its login.
	err = codeLogins.update(ctx, p.Store, accountID(a.Subject, a.Server), func(l *codeLogin) *codeLogin {
		if isNew = !l.isRunning(); isNew {
			return fresh
		}
		return l
	})
	if err != nil {
		return err
	}
	if isNew {
		runner := &codeRunner{page: p, run: run, attempt: a, login: *fresh, shown: make(chan struct{})}
		p.life.Go(runner.signIn)
		select { // Most providers answer at once, and the first page can then have the code.
		case <-runner.shown:
		case <-time.After(heartbeat):
		}
	}
	v.reportAt(a.page(), report{Server: a.Server, Deed: usingCode})
	return nil
}

func (p *Page) cancelCodeLogin(v *visit, s *session) error {
	server := v.req.PathValue("server")
	if err := codeLogins.put(v.req.Context(), p.Store, accountID(s.Subject, server), nil); err != nil {
		return err
	}
	v.reportAt(Path, report{Server: server, Deed: cancelling})
	return nil
}

// showCodeStage is for the page's script.
func (p *Page) showCodeStage(v *visit, s *session) error {
	l, err := codeLogins.get(v.req.Context(), p.Store, accountID(s.Subject, v.req.PathValue("server")))
	if err != nil {
		return err
	}
	v.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(v, l.Stage()) // The browser has gone.
	return nil
}
