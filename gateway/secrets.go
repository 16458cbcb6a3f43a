package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/mooring/mooring/gateway/internal/access"
)

// A digest stands for a token, so that the time of a look-up tells nothing about any token.
type digest = [sha256.Size]byte

// secrets are those of a handler's tokens. The table does not change once it is in force.
type secrets map[digest]*secret

type secret struct {
	holder *holder
	// inForce ends when the secret is taken no more.
	inForce  context.Context
	withdraw context.CancelFunc
}

// SetTokens replaces the tokens, unless it fails. A caller whose rights change keeps its sessions, and loses only the
// tasks that it has no more right to. It must not be called concurrently with itself or with [Handler.SetProvider].
func (h *Handler) SetTokens(tokens []Token) error {
	if err := checkTokens(tokens); err != nil {
		return err
	}
	old, next := *h.secrets.Load(), secrets{}
	var byClaims access.Rights
	serving := map[*holder]Token{}
	for _, token := range tokens {
		if token.Claims != nil {
			byClaims = append(byClaims, token.role())
			continue
		}
		holder, err := h.holderFor(token, old, serving)
		if err != nil {
			return err
		}
		serving[holder] = token
		for _, text := range token.secrets() {
			key := sha256.Sum256([]byte(text))
			if next[key] = old[key]; old[key] == nil || old[key].holder != holder {
				inForce, withdraw := context.WithCancel(context.Background())
				next[key] = &secret{holder, inForce, withdraw}
			}
		}
	}
	for holder, token := range serving {
		holder.setRights(access.Rights{token.role()})
		for _, text := range slices.Backward(token.secrets()) {
			if text != "" {
				holder.endpoint.keys.use(h.opts.Key + text)
			}
		}
	}
	h.secrets.Store(&next)
	for key, was := range old {
		if next[key] != was {
			was.withdraw()
		}
		if _, isKept := serving[was.holder]; !isKept {
			was.holder.end()
		}
	}
	h.people.admit(h.people.admission.Load().provider, byClaims)
	return nil
}

func checkTokens(tokens []Token) error {
	taken := map[string]bool{}
	for _, t := range tokens {
		if t.Claims != nil {
			if t.Secret != "" || t.OtherSecrets != nil || t.Subject != "" || t.Anonymous || t.Operator {
				return fmt.Errorf("the token %q has claims, and so cannot have a secret or say whose it is", t.Name)
			}
			continue
		}
		for _, text := range t.secrets() {
			if t.Anonymous != (text == "") || taken[text] {
				return fmt.Errorf("the token %q needs a secret of its own, or none if it is anonymous", t.Name)
			}
			taken[text] = true
		}
	}
	return nil
}

// holderFor returns the holder that has served the same caller under one of a token's secrets, or else a new one.
func (h *Handler) holderFor(token Token, old secrets, taken map[*holder]Token) (*holder, error) {
	for _, text := range token.secrets() {
		if was := old[sha256.Sum256([]byte(text))]; was != nil && was.holder.bearer == token.bearer() {
			if _, isTaken := taken[was.holder]; !isTaken {
				return was.holder, nil
			}
		}
	}
	sealUnder := cmp.Or(h.opts.Key+token.Secret, rand.Text())
	fresh, err := h.newHolder(access.Rights{token.role()}, token.bearer().caller(), sealUnder)
	if err == nil {
		fresh.bearer = token.bearer()
	}
	return fresh, err
}
