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
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
)

// A Refusal is a request that a [Handler] did not let in.
type Refusal struct {
	// Reason is host, origin, no_token, invalid_token, insufficient_scope, no_rights or unavailable.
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
	claimsLeftOut = refusalReply{"no_rights", http.StatusForbidden,
		"you are signed in, but your provider has left your groups out of the token, as it does when there are too many; " +
			"ask the operator to give rights by roles, or to have only this application's groups sent"}
	insufficientScope = refusalReply{"insufficient_scope", http.StatusForbidden,
		"your token lacks a scope that is needed here; sign in again"}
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
	token := bearerToken(req)
	secrets, key := *h.secrets.Load(), sha256.Sum256([]byte(token))
	if found := secrets[key]; found != nil {
		return found.holder, req
	} else if token == "" {
		h.refuse(out, req, noToken, nil)
		return nil, req
	}
	p, err := h.personOf(req, token, key)
	switch unmatched, isUnmatched := errors.AsType[noRightsError](err); {
	case p != nil:
		p.holder.endpoint.first.SetSubjectToken(token, p.expires)
		return p.holder, req.WithContext(context.WithValue(req.Context(), personKey{}, p))
	case secrets[anonymous] != nil:
		return secrets[anonymous].holder, req
	case err == nil, errors.Is(err, auth.ErrInvalidToken):
		h.refuse(out, req, invalidToken, err)
	case isUnmatched && unmatched.lack.LeftOut != nil:
		h.refuse(out, req, claimsLeftOut, err)
	case isUnmatched && unmatched.lack.Scopes != nil:
		provider := h.people.admission.Load().provider
		out.w.Header().Set("WWW-Authenticate", provider.challenge(insufficientScope, unmatched.lack.Scopes))
		h.refuse(out, req, insufficientScope, err)
	case isUnmatched:
		h.refuse(out, req, noRights, err)
	default:
		out.w.Header().Set("Retry-After", "10")
		h.refuse(out, req, cannotVerify, err)
	}
	return nil, req
}

func bearerToken(req *http.Request) string {
	scheme, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// refuse takes a cause that may be nil.
func (h *Handler) refuse(out *responder, req *http.Request, r refusalReply, cause error) {
	if h.opts.OnRefusal != nil {
		cause = cmp.Or(cause, errors.New(r.message))
		h.opts.OnRefusal(Refusal{Reason: r.reason, RemoteAddr: req.RemoteAddr, Err: cause})
	}
	if r.status == http.StatusUnauthorized {
		out.w.Header().Set("WWW-Authenticate", h.people.admission.Load().provider.challenge(r, nil))
	}
	out.refuseInvalid(r.status, nil, "%s", r.message)
}

// challenge follows RFC 6750, which gives no error to a request without a token. It asks for the provider's scopes, and
// for more. p may be nil.
func (p *Provider) challenge(r refusalReply, more []string) string {
	challenge := `Bearer realm="mooring"`
	if p == nil {
		return challenge
	}
	if r == invalidToken || r == insufficientScope {
		challenge += fmt.Sprintf(", error=%q", r.reason)
	}
	if p.MetadataURL != "" {
		challenge += fmt.Sprintf(", resource_metadata=%q", p.MetadataURL)
	}
	scopes := slices.Clone(p.Scopes)
	for _, scope := range more {
		if !slices.Contains(scopes, scope) {
			scopes = append(scopes, scope)
		}
	}
	if len(scopes) > 0 {
		challenge += fmt.Sprintf(", scope=%q", strings.Join(scopes, " "))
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

// requestKey is the key of an HTTP request, in the context of the messages that it has brought.
type requestKey struct{}

func contextOf(req *http.Request) context.Context {
	return context.WithValue(req.Context(), requestKey{}, req)
}

// addressIn leaves out the port, and returns "" for a request on a stream.
func addressIn(ctx context.Context) string {
	req, ok := ctx.Value(requestKey{}).(*http.Request)
	if !ok {
		return ""
	} else if ip, _, err := net.SplitHostPort(req.RemoteAddr); err == nil {
		return ip
	}
	return req.RemoteAddr
}
