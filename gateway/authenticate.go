package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// A Refusal is a request that a [Handler] did not let in.
type Refusal struct {
	// Reason is host, origin, no_token, invalid_token, no_rights or unavailable.
	Reason     string
	RemoteAddr string
	// Err is for the operator. It has no token, unless [Provider.Verify] puts one there.
	Err error
}

// A refusalReply is what a client is told.
type refusalReply struct {
	reason  string
	status  int
	message string
}

var (
	otherHost = refusalReply{"host", http.StatusForbidden,
		"the Host header is not one of this endpoint's names; add it with --allow-host"}
	otherOrigin = refusalReply{"origin", http.StatusForbidden,
		"pages of other origins may not use this endpoint"}
	noToken = refusalReply{"no_token", http.StatusUnauthorized,
		"a valid bearer token is required"}
	invalidToken = refusalReply{"invalid_token", http.StatusUnauthorized,
		noToken.message}
	noRights = refusalReply{"no_rights", http.StatusForbidden,
		"you are signed in, and have been given no servers here; ask the operator"}
	limitedToken = refusalReply{"no_rights", http.StatusForbidden,
		"this token is limited to some servers"}
	cannotVerify = refusalReply{"unavailable", http.StatusServiceUnavailable,
		"the token cannot be checked now; try again"}
)

var anonymous = sha256.Sum256(nil)

// Guard lets through only the holders of a [Token] that has no Claims, and is not limited to some servers or tools.
func (h *Handler) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		out := &responder{w: w}
		holder, req := h.authenticate(out, req)
		if holder == nil {
			return
		}
		if !holder.rights().AreComplete() {
			h.refuse(out, req, limitedToken, nil)
			return
		}
		next.ServeHTTP(w, req)
	})
}

// authenticate returns the request's holder, or answers the request and returns nil. The request of a person is
// returned with their verified token in its context.
func (h *Handler) authenticate(out *responder, req *http.Request) (*holder, *http.Request) {
	if !h.checkOrigin(out, req) {
		return nil, req
	}
	if resumed := h.resumed.Load(); resumed != nil {
		<-*resumed
	}
	scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	holders, key := *h.holders.Load(), sha256.Sum256([]byte(token))
	if found := holders[key]; found != nil {
		return found, req
	} else if token == "" {
		h.refuse(out, req, noToken, nil)
		return nil, req
	}
	switch p, err := h.personOf(req, token, key); {
	case p != nil:
		p.holder.endpoint.first.SetSubjectToken(token, p.expires)
		return p.holder, req.WithContext(context.WithValue(req.Context(), personKey{}, p))
	case holders[anonymous] != nil:
		return holders[anonymous], req
	case err == nil, errors.Is(err, auth.ErrInvalidToken):
		h.refuse(out, req, invalidToken, err)
	case errors.Is(err, errNoRights):
		h.refuse(out, req, noRights, err)
	default:
		out.w.Header().Set("Retry-After", "10")
		h.refuse(out, req, cannotVerify, err)
	}
	return nil, req
}

// refuse takes a cause that may be nil.
func (h *Handler) refuse(out *responder, req *http.Request, r refusalReply, cause error) {
	if h.opts.OnRefusal != nil {
		cause = cmp.Or(cause, errors.New(r.message))
		h.opts.OnRefusal(Refusal{Reason: r.reason, RemoteAddr: req.RemoteAddr, Err: cause})
	}
	if r.status == http.StatusUnauthorized {
		out.w.Header().Set("WWW-Authenticate", h.people.admission.Load().provider.challenge(r))
	}
	out.refuseInvalid(r.status, nil, "%s", r.message)
}

// challenge follows RFC 6750, which gives no error to a request without a token. p may be nil.
func (p *Provider) challenge(r refusalReply) string {
	challenge := `Bearer realm="mooring"`
	if p == nil {
		return challenge
	}
	if r == invalidToken {
		challenge += `, error="invalid_token"`
	}
	if p.MetadataURL != "" {
		challenge += fmt.Sprintf(", resource_metadata=%q", p.MetadataURL)
	}
	if len(p.Scopes) > 0 {
		challenge += fmt.Sprintf(", scope=%q", strings.Join(p.Scopes, " "))
	}
	return challenge
}

// personKey is the key of a person's verified token in the context of their request.
type personKey struct{}

func claimsIn(ctx context.Context) json.RawMessage {
	if p, ok := ctx.Value(personKey{}).(*verifiedToken); ok {
		return p.claims
	}
	return nil
}

// addressKey is the key of the address that a request has come from, in the context of that request.
type addressKey struct{}

func withAddress(req *http.Request) context.Context {
	return context.WithValue(req.Context(), addressKey{}, &req.RemoteAddr)
}

// addressIn leaves out the port, and returns "" for a request on a stream.
func addressIn(ctx context.Context) string {
	address, ok := ctx.Value(addressKey{}).(*string)
	if !ok {
		return ""
	} else if ip, _, err := net.SplitHostPort(*address); err == nil {
		return ip
	}
	return *address
}

// untilExpiry ends with the token of the request, if that is a person's.
func untilExpiry(ctx context.Context) (context.Context, context.CancelFunc) {
	if p, ok := ctx.Value(personKey{}).(*verifiedToken); ok {
		return context.WithDeadline(ctx, p.expires)
	}
	return context.WithCancel(ctx)
}
