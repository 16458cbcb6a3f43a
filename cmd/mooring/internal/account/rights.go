package account

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mooring/mooring/host/config"
)

// An offer says whether a person's agent gets a server.
type offer int

const (
	notOffered offer = iota
	offered
	// offeredLater means that the person has gained the server since their agent got its token.
	offeredLater
	// offeredForNow means that the person has lost the server, and their agent's token is from before that.
	offeredForNow
)

// rights are those of one person.
type rights struct {
	offers func(json.RawMessage, *config.Server) bool
	// now are the claims that their agent has. next are those of its next token, as far as the page knows.
	now, next json.RawMessage
}

func (p *Page) rightsOf(ctx context.Context, s *session) (rights, error) {
	r := rights{p.Offers, s.Claims, s.Claims}
	switch token, err := agentTokenRecords.get(ctx, p.Store, s.Subject); {
	case token == nil:
		return r, err
	case token.Seen.After(s.Began):
		r.now, r.next = token.Claims, token.Claims
	case time.Now().Before(token.Expires):
		r.now = token.Claims
	}
	return r, nil
}

func (r rights) offerOf(server *config.Server) offer {
	switch now, next := r.offers(r.now, server), r.offers(r.next, server); {
	case server.Disabled:
	case now && next:
		return offered
	case now:
		return offeredForNow
	case next:
		return offeredLater
	}
	return notOffered
}
