package oauthcimd

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mooring/mooring/sdk"
	"github.com/mooring/mooring/sdk/serve"
)

// Plugin returns the plugin.
func Plugin() serve.Plugin { return serve.Plugin{Name: "oauth-cimd", Auth: &scheme{}} }

// Main serves the plugin and exits.
func Main() { serve.Main(Plugin()) }

// maxReuse bounds how long a host goes on using a token after another process has
// logged out or replaced it.
const maxReuse = time.Minute

// A scheme is the plugin as configured for one server and person. All that lasts is in the
// store, which other processes share.
type scheme struct {
	settings
	nonce atomic.Pointer[string] // the MCP server's latest DPoP nonce

	opening  sync.Once
	store    store
	storeErr error
}

var (
	_ sdk.Challenger = (*scheme)(nil)
	_ sdk.Observer   = (*scheme)(nil)
	_ sdk.Account    = (*scheme)(nil)
	_ sdk.MultiUser  = (*scheme)(nil)
)

func (*scheme) KeepsLoginsApart() bool { return true }

func (s *scheme) Credentials(ctx context.Context, server sdk.Server, req sdk.Request) (sdk.Credentials, error) {
	a, err := s.newAgent(server)
	if err != nil {
		return sdk.Credentials{}, err
	}
	r, err := a.renewer.usable(ctx)
	if canReplace(server, err) {
		return sdk.Credentials{}, sdk.Tag(err, sdk.ErrLoginRequired)
	} else if err != nil {
		return sdk.Credentials{}, err
	}
	t := r.Token
	if t == nil {
		return sdk.Credentials{}, nil
	}
	if !t.Bound {
		until := time.Now().Add(maxReuse)
		if !t.RenewAt.IsZero() && t.RenewAt.Before(until) {
			until = t.RenewAt
		}
		headers := http.Header{"Authorization": {"Bearer " + t.Access}}
		return sdk.Credentials{ID: t.ID, Headers: headers, ReuseUntil: until}, nil
	}
	claims := proofClaims{Method: req.Method, URL: req.URL}
	if nonce := s.nonce.Load(); nonce != nil {
		claims.Nonce = *nonce
	}
	proof, err := r.ProofKey.prove(claims, t.Access)
	headers := http.Header{"Authorization": {"DPoP " + t.Access}, "Dpop": {proof}}
	return sdk.Credentials{ID: t.ID, Headers: headers, Observe: []string{nonceHeader}}, err
}

// Observe keeps the nonce that a server sends for the next proof (RFC 9449, sections 8.2 and 9).
func (s *scheme) Observe(_ context.Context, _ sdk.Server, response sdk.Response) {
	if nonce := response.Headers.Get(nonceHeader); nonce != "" {
		s.nonce.Store(&nonce)
	}
}

func (s *scheme) Challenge(ctx context.Context, server sdk.Server, challenge sdk.Challenge, ui sdk.LoginUI) error {
	h := hintsOfRefusal(challenge.Headers)
	if nonce := challenge.Headers.Get(nonceHeader); nonce != "" {
		s.nonce.Store(&nonce)
		if h.code == useNonce && challenge.CredentialID != "" {
			return nil
		}
	}
	stepUp := h.code == "insufficient_scope"
	if challenge.Status == http.StatusForbidden && !stepUp && (challenge.CredentialID != "" || h.metadataURL == "") {
		return sdk.ErrGiveUp
	}
	a, r, err := s.begin(ctx, server)
	switch {
	case err != nil:
		return err
	case r.Token == nil:
	case r.Token.ID != challenge.CredentialID:
		return nil // another request or process has replaced it already
	case stepUp:
		if err := a.logins.wantScopes(ctx, &r, a.discovery.demandedScopes(ctx, h)); err != nil {
			return err
		}
	case challenge.Attempt > 1 && r.Token.isNew():
		// Another like it would fare no better, unless the server has moved.
		target, err := a.discovery.discover(ctx, h)
		if err != nil {
			return err
		}
		if target.sameAs(r.Target) {
			return sdk.ErrGiveUp
		}
	default:
		if r, err = a.renewer.renewOrLeave(ctx, r.Token.ID); err != nil || r.Token != nil {
			return err
		}
	}
	return a.logins.signIn(ctx, r, h, s.grant(), ui)
}

func (s *scheme) Login(ctx context.Context, server sdk.Server, login sdk.Login) (_ sdk.LoginStatus, err error) {
	defer addFault(&err, server)
	if login.Flow == "client-metadata" {
		document, err := s.metadataDocument(server.ClientName)
		return sdk.LoginStatus{Document: document}, err
	}
	a, r, err := s.begin(ctx, server)
	if err != nil {
		return sdk.LoginStatus{}, err
	}
	how := s.grant()
	switch {
	case login.Flow == "":
	case login.Flow != "device":
		return sdk.LoginStatus{}, fmt.Errorf("OAuth has no flow called %q", login.Flow)
	case how != authorizationCode && how != deviceCode:
		return sdk.LoginStatus{}, fmt.Errorf("the device flow does not go with grant = %q", how)
	default:
		how = deviceCode
	}
	h, err := a.discovery.hintsFor(ctx, r)
	if err != nil {
		return sdk.LoginStatus{}, err
	}
	if login.UI != nil {
		r.Identity = nil // a login that was asked for starts from the beginning
	}
	if err := a.logins.signIn(ctx, r, h, how, login.UI); err != nil {
		return sdk.LoginStatus{}, err
	}
	return s.Status(ctx, server)
}

func (s *scheme) Status(ctx context.Context, server sdk.Server) (status sdk.LoginStatus, err error) {
	defer addFault(&err, server)
	_, r, err := s.begin(ctx, server)
	status.Unattended, status.Unrevoked = !s.needsPerson(s.grant(), record{}), r.hasUnrevoked()
	if err != nil || r.Token == nil {
		return status, err
	}
	status.LoggedIn, status.Account, status.Detail = true, r.Account, r.Target.Provider.Issuer
	if r.Identity != nil {
		status.Account = accountIn(r.Identity.IDToken)
	}
	if len(r.Token.Scopes) > 0 {
		status.Detail += ", scopes: " + strings.Join(r.Token.Scopes, " ")
	}
	if r.Token.Bound {
		status.Detail += ", DPoP"
	}
	if !s.canRenew(r) {
		status.LoggedIn, status.Expires = !r.Token.expired(), r.Token.Expires
	}
	return status, nil
}

func (s *scheme) Logout(ctx context.Context, server sdk.Server) (err error) {
	defer addFault(&err, server)
	a, err := s.newAgent(server)
	if err != nil {
		return err
	}
	retired, err := a.records.retire(ctx)
	if err != nil {
		return err
	}
	if err := a.revoker.revoke(ctx, retired); err != nil {
		return fmt.Errorf("the login is no longer used, but was not revoked; log out again to retry: %w", err)
	}
	return nil
}

func (s *scheme) begin(ctx context.Context, server sdk.Server) (*agent, record, error) {
	a, err := s.newAgent(server)
	if err != nil {
		return nil, record{}, err
	}
	r, err := a.records.load(ctx)
	if canReplace(server, err) {
		return a, record{}, nil
	}
	return a, r, err
}

// canReplace reports whether err is about a person's login that the store's keys no longer open. That counts as no
// login, so that the person can sign in again. The operator's login may be in use elsewhere, so it stays an error.
func canReplace(server sdk.Server, err error) bool {
	return server.Subject != "" && errors.Is(err, errOtherKey)
}
