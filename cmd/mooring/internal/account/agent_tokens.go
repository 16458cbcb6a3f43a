package account

import (
	"context"
	"encoding/json"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/host"
)

// An agentToken is what the newest token of a person's agents says of them. The endpoint goes by those claims,
// which differ from a browser's once the person has lost or gained a group.
type agentToken struct {
	Claims  json.RawMessage `json:"claims"`
	Expires time.Time       `json:"expires"`
	// Seen is when an agent first came with it.
	Seen time.Time `json:"seen"`
}

var agentTokenRecords = records[agentToken]{"agent token 1", 2 * time.Hour}

const (
	// maxWaitingTokens is how many may wait for the store. One that finds no room comes again within a minute.
	maxWaitingTokens = 256
	// maxWrittenTokens is how many are remembered as written, to spare the store a second write.
	maxWrittenTokens = 10_000
)

// agentTokens writes people's tokens to the store, off the path of their calls.
type agentTokens struct {
	store   host.Store
	waiting chan sso.Person
}

func newAgentTokens(store host.Store) *agentTokens {
	return &agentTokens{store, make(chan sso.Person, maxWaitingTokens)}
}

// NoteToken tells the page of a token that the endpoint has verified. It does not wait.
func (p *Page) NoteToken(person sso.Person) {
	select {
	case p.tokens.waiting <- person:
	default:
	}
}

// keep returns when ctx ends.
func (t *agentTokens) keep(ctx context.Context) {
	for written := map[string]bool{}; ; {
		select {
		case person := <-t.waiting:
			claims, _ := json.Marshal(person.Claims) // They were JSON when they came.
			if digest := digestOf(person.Subject + string(claims)); !written[digest] {
				written[digest] = t.write(ctx, person.Subject, &agentToken{claims, person.Expires, time.Now()}) == nil
			}
			if len(written) > maxWrittenTokens {
				clear(written)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (t *agentTokens) write(ctx context.Context, subject string, token *agentToken) error {
	return agentTokenRecords.update(ctx, t.store, subject, func(old *agentToken) *agentToken {
		if old != nil && (old.Expires.After(token.Expires) || string(old.Claims) == string(token.Claims)) {
			return old
		}
		return token
	})
}
