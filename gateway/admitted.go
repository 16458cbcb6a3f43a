package gateway

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mooring/mooring/internal/async"
)

// whileAdmitted is for a response that stays open. The context that it returns ends when the token of the request has
// expired, or has been withdrawn or revoked.
func (e *endpoint) whileAdmitted(ctx context.Context) (context.Context, context.CancelFunc) {
	req, isHTTP := ctx.Value(requestKey{}).(*http.Request)
	if !isHTTP {
		return context.WithCancel(ctx)
	}
	h := e.remote.handler
	if p, isPerson := ctx.Value(personKey{}).(*verifiedToken); isPerson {
		return h.whileVerified(ctx, req, p)
	}
	ctx, cancel := context.WithCancel(ctx)
	secrets := *h.secrets.Load()
	used := secrets[sha256.Sum256([]byte(bearerToken(req)))]
	if used == nil {
		used = secrets[anonymous]
	}
	if used == nil { // It has been withdrawn since the request came in.
		cancel()
		return ctx, cancel
	}
	stop := context.AfterFunc(used.inForce, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// whileVerified has a person's token verified again whenever that is due. A provider that cannot tell ends nothing.
func (h *Handler) whileVerified(
	ctx context.Context, req *http.Request, p *verifiedToken,
) (context.Context, context.CancelFunc) {
	const leastInterval = time.Second
	ctx, cancel := context.WithDeadline(ctx, p.expires)
	token := bearerToken(req)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for due := p.recheck; async.Sleep(ctx, max(time.Until(due), leastInterval)) == nil; {
			again, err := h.personOf(req.WithContext(ctx), token, sha256.Sum256([]byte(token)))
			if due = time.Now().Add(sweepInterval); again != nil {
				due = again.recheck
			} else if errors.Is(err, auth.ErrInvalidToken) || errors.As(err, new(noRightsError)) {
				cancel()
			}
		}
	}()
	return ctx, func() {
		cancel()
		<-ended
	}
}
