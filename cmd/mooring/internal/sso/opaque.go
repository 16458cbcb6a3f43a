package sso

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/auth"
	"golang.org/x/time/rate"

	"github.com/mooring/mooring/internal/text/printable"
)

const (
	// askAgainAfter is how long the provider's word on a token holds, while the provider answers.
	askAgainAfter = 30 * time.Second
	// forgetAfter is how long a token is kept fresh without being used.
	forgetAfter = 10 * time.Minute

	// Tokens that turn out to be no good cause missBurst requests, and then missRate in a second.
	missBurst, missRate = 200, 20
	// maxFirstQuestions bounds the new tokens that the provider is being asked about.
	maxFirstQuestions = 512
	// maxOpaqueBytes is more than any provider's token has.
	maxOpaqueBytes = 8 << 10
)

// opaqueTokens remembers what the provider has said of the tokens that are in use, and asks again in the background.
// While the provider gives no answer, its last one holds until the token expires.
type opaqueTokens struct {
	log    hclog.Logger
	misses *rate.Limiter
	outage rate.Sometimes
	life   context.Context
	close  context.CancelFunc

	mu             sync.Mutex
	ask            func(ctx context.Context, raw string) (Claims, error)
	known          map[[sha256.Size]byte]*opaqueToken
	firstQuestions int
}

// The fields of an opaqueToken that change are guarded by the mutex of its table.
type opaqueToken struct {
	raw string
	// answered is closed once the first question has had its answer, or has failed.
	answered chan struct{}
	claims   Claims
	err      error
	used     time.Time
}

func newOpaqueTokens(log hclog.Logger) *opaqueTokens {
	all := &opaqueTokens{log: log, misses: rate.NewLimiter(missRate, missBurst)}
	all.known, all.outage.Interval = map[[sha256.Size]byte]*opaqueToken{}, time.Minute
	all.life, all.close = context.WithCancel(context.Background())
	return all
}

// askThrough sets how the provider is asked from now on.
func (all *opaqueTokens) askThrough(ask func(context.Context, string) (Claims, error)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.ask = ask
}

// claimsOf waits for the provider only if the token is new. The caller must not change the claims.
func (all *opaqueTokens) claimsOf(ctx context.Context, raw string) (Claims, error) {
	if len(raw) > maxOpaqueBytes {
		return nil, invalid("it is not a JWT, and is longer than %d bytes", maxOpaqueBytes)
	}
	token, err := all.use(raw)
	if err != nil {
		return nil, err
	}
	select {
	case <-token.answered:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	return token.claims, token.err
}

// use finds a token, or begins to ask about it.
func (all *opaqueTokens) use(raw string) (*opaqueToken, error) {
	key := sha256.Sum256([]byte(raw))
	all.mu.Lock()
	defer all.mu.Unlock()
	token := all.known[key]
	if token == nil {
		if all.misses.Tokens() < 1 || all.firstQuestions == maxFirstQuestions {
			return nil, errors.New("too many unknown tokens have arrived to ask the provider about one more")
		}
		token = &opaqueToken{raw: raw, answered: make(chan struct{})}
		all.known[key] = token
		all.firstQuestions++
		go all.askFirst(token, all.ask)
	}
	token.used = time.Now()
	return token, nil
}

func (all *opaqueTokens) askFirst(token *opaqueToken, ask func(context.Context, string) (Claims, error)) {
	claims, err := ask(all.life, token.raw)
	all.mu.Lock()
	defer all.mu.Unlock()
	defer close(token.answered)
	all.firstQuestions--
	if token.claims, token.err = claims, err; err != nil {
		all.misses.Allow()
	}
	if isOutage(err) {
		token.err = fmt.Errorf("cannot ask the provider about it: %s", printable.Line(err.Error(), 300))
		delete(all.known, sha256.Sum256([]byte(token.raw)))
		return
	}
	time.AfterFunc(askAgainAfter, func() { all.askAgain(token) })
}

func (all *opaqueTokens) askAgain(token *opaqueToken) {
	all.mu.Lock()
	ask := all.ask
	isOver := token.err != nil || checkTime(token.claims) != nil || time.Since(token.used) > forgetAfter
	if isOver = isOver || all.life.Err() != nil; isOver {
		delete(all.known, sha256.Sum256([]byte(token.raw)))
	}
	all.mu.Unlock()
	if isOver {
		return
	}
	if claims, err := ask(all.life, token.raw); !isOutage(err) {
		all.mu.Lock()
		token.claims, token.err = claims, err
		all.mu.Unlock()
	} else if all.life.Err() == nil {
		all.outage.Do(func() {
			const text = "known tokens are taken until they expire, since the provider cannot say whether it has revoked any"
			all.log.Warn(text, "error", printable.Line(err.Error(), 300))
		})
	}
	time.AfterFunc(askAgainAfter, func() { all.askAgain(token) })
}

func isOutage(err error) bool { return err != nil && !errors.Is(err, auth.ErrInvalidToken) }
