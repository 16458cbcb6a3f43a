package account

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/seal"
)

// A link is what a person's agent is given. It connects one account, in a browser that signs in as that person, and
// is good until it has done so or has expired.
type link struct {
	ID      string `json:"i"`
	Subject string `json:"p"`
	Server  string `json:"s"`
	Expires int64  `json:"e"`
}

const (
	linkLifetime = 10 * time.Minute
	linkPurpose  = "link"
)

// usedLinks has the IDs of those that have linked an account. They outlast a link at a replica whose clock is slow.
var usedLinks = records[bool]{"used link 1", 2 * linkLifetime}

// LinkURL is for [host.RunOptions]. It stores nothing.
func (p *Page) LinkURL(subject, server string) string {
	l := link{ID: rand.Text(), Subject: subject, Server: server, Expires: time.Now().Add(linkLifetime).Unix()}
	return p.site.url + linkPath(seal.ToText(p.site.key, []byte(linkPurpose), l))
}

func linkPath(sealed string) string { return Path + "/link/" + url.PathEscape(sealed) }

// openLink returns the attempt that the visit's link stands for. It leaves another person's link as it is, for them.
func (p *Page) openLink(v *visit, s *session) (attempt, *config.Server, error) {
	sealed := v.req.PathValue("link")
	l, ok := seal.FromText[link](p.site.key, []byte(linkPurpose), sealed)
	if !ok {
		return attempt{}, nil, brokenLink
	} else if l.Subject != s.Subject {
		p.Log.Warn("a link was opened by somebody else", "server", l.Server, "for", l.Subject, "by", s.Subject)
		return attempt{}, nil, &notice{
			Status: http.StatusForbidden, Title: "This link is for somebody else",
			Text: "You are signed in as " + s.Name + ", and nothing was linked. " +
				"If another person sent it to you, do not go on.",
			Next: &action{"Sign in as somebody else", signInPath(linkPath(sealed), true)},
		}
	}
	// The endpoint has judged their claims, of which a browser's sign-in may have fewer.
	server := p.personalServer(l.Server)
	if server == nil || server.Disabled {
		return attempt{}, nil, unknownServer
	}
	used, err := usedLinks.get(v.req.Context(), p.Store, l.ID)
	switch {
	case err != nil:
	case used != nil:
		err = p.whatBecameOf(v.req.Context(), s, server, usedLink)
	case time.Now().Unix() >= l.Expires:
		err = p.whatBecameOf(v.req.Context(), s, server, expiredLink)
	}
	return attempt{Subject: s.Subject, Server: l.Server, LinkID: l.ID, LinkPath: linkPath(sealed)}, server, err
}

// whatBecameOf returns the notice for a link that is spent, which says first whether the account is linked.
func (p *Page) whatBecameOf(ctx context.Context, s *session, server *config.Server, spent *notice) error {
	switch now := (inquiry{p, s}).standingAt(ctx, server); {
	case now.err != nil:
		return now.err
	case !now.isReady():
		return spent
	}
	return &notice{
		Status: http.StatusOK, Title: server.Name + " is linked",
		Text: spent.Title + ", and you do not need it again. You can return to your agent.", Next: toServers,
	}
}

// showLink asks first, so that to be sent here is not yet to have agreed.
func (p *Page) showLink(v *visit, s *session) error {
	a, server, err := p.openLink(v, s)
	if err != nil {
		return err
	}
	now, told := inquiry{p, s}.standingAt(v.req.Context(), server), v.report()
	now.offer, now.isAsked = offered, true
	if told.Cause != "" {
		told.Server = server.Name
	}
	r := now.row(told)
	r.LinkPath, r.Proof = a.LinkPath, s.Proof
	return v.render(http.StatusOK, "link.html", "Link "+server.Name, r)
}

func (p *Page) followLink(v *visit, s *session) error {
	a, server, err := p.openLink(v, s)
	if _, isNotice := errors.AsType[*notice](err); isNotice { // The link's page has the same notice.
		return v.redirect(v.formPage())
	} else if err != nil {
		return err
	}
	return p.attemptLink(v, a, server)
}
