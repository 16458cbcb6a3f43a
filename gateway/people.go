package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mooring/mooring/gateway/internal/access"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/async"
)

// A Provider vouches for people, and makes a [Handler] an OAuth protected resource.
type Provider struct {
	// Verify checks a bearer token that is no [Token.Secret]. It must give an Expiration, the person as UserID,
	// and their claims as Extra. A UserID is a [Token.Subject], and so must differ from those of others.
	// An error that is not [auth.ErrInvalidToken] means that it cannot tell now.
	Verify auth.TokenVerifier
	// VerifiedFor is how long an answer of Verify holds, for new requests and for open streams. The default is a minute.
	VerifiedFor time.Duration
	// MetadataURL, where the resource's metadata is served, and Scopes go into challenges.
	MetadataURL string
	Scopes      []string
	// SignInURL is that of [host.RunOptions], for these people.
	SignInURL func(subject, server string) string
	// ApprovalPage, if set, serves the people with [Token.ApprovesOwnCalls] whose clients show no forms.
	ApprovalPage ApprovalPage
}

const (
	sweepInterval = time.Minute
	// personIdle is how long a person's endpoint is kept once nothing is left in it.
	personIdle = time.Hour
)

// people are those who have come with a provider's token.
type people struct {
	admission atomic.Pointer[admission]

	// mu is also held to replace admission.
	mu sync.Mutex
	// bySubject has an endpoint for each set of rights that a person's tokens have had.
	bySubject map[string][]*personHolder
	// sweeper is set while bySubject has anybody.
	sweeper *time.Timer
}

// An admission says which people are let in. Only its table changes.
type admission struct {
	provider *Provider
	byClaims access.Rights
	verified async.Table[digest, *verifiedToken]
}

// A personHolder is one of a person's holders.
type personHolder struct {
	holder *holder
	// claims are those of the token with which the holder was last used, at the time seen.
	claims json.RawMessage
	seen   time.Time
}

// A verifiedToken is a person's.
type verifiedToken struct {
	holder  *holder
	claims  json.RawMessage
	expires time.Time
	// recheck is when the token must be verified again.
	recheck time.Time
}

// SetProvider replaces the provider, or with nil removes it. Unless p is the provider that the handler already has,
// people's streams end. It must not be called concurrently with [Handler.SetTokens].
func (h *Handler) SetProvider(p *Provider) { h.people.admit(p, h.people.admission.Load().byClaims) }

// Offers reports whether a person with these claims, a JSON object, may use a server.
func (h *Handler) Offers(claims json.RawMessage, server *config.Server) bool {
	if h.opts.Servers != nil && !h.opts.Servers(server) {
		return false
	}
	return h.people.admission.Load().byClaims.Matching(claims).AllowsServer(server.Name)
}

// admit gives each person their new rights, and ends the endpoints of those who have no rights left.
func (all *people) admit(p *Provider, byClaims access.Rights) {
	all.mu.Lock()
	was := all.admission.Swap(&admission{provider: p, byClaims: byClaims})
	ended := all.remove(func(ph *personHolder) bool {
		matched := byClaims.Matching(ph.claims)
		ph.holder.setRights(matched)
		return p != was.provider || matched == nil
	})
	all.mu.Unlock()
	for _, ph := range ended {
		ph.holder.end()
	}
}

// remove is called with all.mu held.
func (all *people) remove(gone func(*personHolder) bool) (removed []*personHolder) {
	for subject, own := range all.bySubject {
		all.bySubject[subject] = slices.DeleteFunc(own, func(ph *personHolder) bool {
			isGone := gone(ph)
			if isGone {
				removed = append(removed, ph)
			}
			return isGone
		})
	}
	maps.DeleteFunc(all.bySubject, func(_ string, own []*personHolder) bool { return len(own) == 0 })
	return removed
}

// A noRightsError is about a person whose token is good, and matches no role.
type noRightsError struct {
	subject string
	lack    access.Lack
}

func (e noRightsError) Error() string {
	text := e.subject + ": no client block has claims that this person's token matches"
	switch {
	case e.lack.LeftOut != nil:
		return fmt.Sprintf("%s, since the provider has left %q out of it for its size (_claim_names)", text, e.lack.LeftOut)
	case e.lack.Scopes != nil:
		return fmt.Sprintf("%s, since it lacks the scope %q", text, e.lack.Scopes[len(e.lack.Scopes)-1])
	}
	return text
}

// personOf returns nil and no error if there is no provider.
func (h *Handler) personOf(req *http.Request, token string, key digest) (*verifiedToken, error) {
	for {
		a := h.people.admission.Load()
		if a.provider == nil {
			return nil, nil
		} else if p, known := a.verified.Get(key); known && time.Now().Before(p.recheck) {
			return p, nil
		}
		subject, p, err := a.verify(req, token)
		if err != nil {
			return nil, err
		}
		matched := a.byClaims.Matching(p.claims)
		if matched == nil {
			return nil, noRightsError{subject, a.byClaims.Lacking(p.claims)}
		}
		if p.holder, err = h.holderOf(a, subject, matched, p.claims); err != nil {
			return nil, err
		} else if p.holder != nil {
			a.verified.Set(key, p)
			return p, nil
		}
	}
}

func (a *admission) verify(req *http.Request, token string) (subject string, _ *verifiedToken, _ error) {
	info, err := a.provider.Verify(req.Context(), token, req)
	switch {
	case err != nil:
		return "", nil, err
	case info == nil || info.UserID == "":
		return "", nil, fmt.Errorf("%w: it names nobody", auth.ErrInvalidToken)
	case !time.Now().Before(info.Expiration):
		return "", nil, fmt.Errorf("%w: it has expired", auth.ErrInvalidToken)
	}
	p := &verifiedToken{
		claims:  []byte("{}"),
		expires: info.Expiration,
		recheck: time.Now().Add(min(cmp.Or(a.provider.VerifiedFor, time.Minute), time.Until(info.Expiration))),
	}
	if info.Extra != nil {
		p.claims, err = json.Marshal(info.Extra)
	}
	return info.UserID, p, err
}

// holderOf finds or makes the holder of a person with some rights. It returns nil if the caller must try again.
func (h *Handler) holderOf(a *admission, subject string, r access.Rights, claims json.RawMessage) (*holder, error) {
	all := &h.people
	if known := all.find(subject, r, claims); known != nil {
		return known, nil
	}
	// All of a person's endpoints seal alike, so a session outlives a change of their claims.
	secret := cmp.Or(h.opts.Key, processKey()) + "\x00person\x00" + subject
	caller := remoteCaller{subject: subject, signInURL: a.provider.SignInURL, approvalPage: a.provider.ApprovalPage}
	fresh, err := h.newHolder(r, caller, secret)
	if err != nil {
		return nil, err
	}
	if !all.add(a, &personHolder{fresh, claims, time.Now()}) {
		fresh.endpoint.close()
		return nil, nil
	}
	return fresh, nil
}

var processKey = sync.OnceValue(rand.Text)

func (all *people) find(subject string, r access.Rights, claims json.RawMessage) *holder {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, ph := range all.bySubject[subject] {
		if ph.holder.rights().Equal(r) {
			ph.claims, ph.seen = claims, time.Now()
			return ph.holder
		}
	}
	return nil
}

// add reports false if a is out of date, or if a concurrent request has added such a holder first.
func (all *people) add(a *admission, fresh *personHolder) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	subject := fresh.holder.endpoint.remote.subject
	own := all.bySubject[subject]
	hasSameRights := func(ph *personHolder) bool { return ph.holder.rights().Equal(fresh.holder.rights()) }
	if all.admission.Load() != a || slices.ContainsFunc(own, hasSameRights) {
		return false
	}
	all.bySubject[subject] = append(own, fresh)
	if all.sweeper == nil {
		all.sweeper = time.AfterFunc(sweepInterval, all.sweep)
	}
	return true
}

// sweep forgets old tokens and idle people. It runs once a minute until nobody is left.
func (all *people) sweep() {
	all.mu.Lock()
	defer all.mu.Unlock()
	now := time.Now()
	all.admission.Load().verified.DeleteFunc(func(p *verifiedToken) bool { return now.After(p.recheck) })
	hasLeft := func(ph *personHolder) bool { return now.Sub(ph.seen) > personIdle && ph.holder.endpoint.isEmpty() }
	for _, ph := range all.remove(hasLeft) {
		ph.holder.endpoint.close()
	}
	if all.sweeper = nil; len(all.bySubject) > 0 {
		all.sweeper = time.AfterFunc(sweepInterval, all.sweep)
	}
}
