package oauthcimd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/mooring/mooring/sdk"
)

var _ sdk.Linker = (*scheme)(nil)

// A pendingLink is a login that lacks only the browser's answer.
type pendingLink struct {
	Record  record      `json:"record"`
	Request codeRequest `json:"request"`
	// IdentityProvider is set if that is where the browser has gone.
	IdentityProvider *provider `json:"identity_provider,omitempty"`
}

func (s *settings) authorityOf(link pendingLink) authority {
	if link.IdentityProvider != nil {
		return s.identityAuthority(*link.IdentityProvider)
	}
	return s.authority(link.Record)
}

// linkPatience is how long a person looks at a page before they are told that the server or its provider is silent.
const linkPatience = 15 * time.Second

func (s *scheme) BeginLink(
	ctx context.Context, server sdk.Server, redirect sdk.Redirect,
) (_ sdk.PendingLink, err error) {
	defer addFault(&err, server)
	if how := s.grant(); how != authorizationCode && how != enterprise {
		return sdk.PendingLink{}, errors.ErrUnsupported
	}
	a, old, err := s.begin(ctx, server)
	if err != nil {
		return sdk.PendingLink{}, err
	}
	link, scopes, err := a.logins.prepareLink(ctx, old, redirect)
	if err != nil {
		return sdk.PendingLink{}, err
	}
	a.logins.revokeEarlier(ctx, old)
	address, err := link.Request.address(s.authorityOf(link), redirect.State, scopes)
	if err != nil {
		return sdk.PendingLink{}, err
	}
	link.Record.Version, link.Record.Settings = recordVersion, s.fingerprint()
	secret, err := json.Marshal(link)
	return sdk.PendingLink{URL: address, Secret: secret}, err
}

// prepareLink also returns the scopes that the browser is to ask for.
func (l *logins) prepareLink(
	ctx context.Context, old record, redirect sdk.Redirect,
) (link pendingLink, scopes []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, linkPatience)
	defer cancel()
	h, err := l.discovery.hintsFor(ctx, old)
	if err != nil {
		return link, nil, err
	}
	if link.Record, err = l.prepare(ctx, old, h); err != nil {
		return link, nil, err
	}
	r := &link.Record
	if l.settings.grant() == enterprise {
		p, err := l.idp.find(ctx)
		link.IdentityProvider, link.Request = &p, newCodeRequest(redirect.URI, "")
		return link, []string{"openid"}, err
	}
	p := r.Target.Provider
	if err := l.settings.checkBrowserFlow(p); err != nil {
		return link, nil, err
	}
	link.Request = newCodeRequest(redirect.URI, r.Target.Resource)
	_, configured := l.settings.configuredClient(p)
	if !configured && p.TakesDocuments && redirect.ClientMetadataURL != "" {
		r.Client = client{ID: redirect.ClientMetadataURL, AuthMethod: authNone}
	} else {
		r.Client, err = l.registrar.chooseClient(ctx, *r, redirect.URI)
	}
	return link, r.Requested, err
}

func (s *scheme) FinishLink(ctx context.Context, server sdk.Server, secret []byte, query url.Values) (err error) {
	defer addFault(&err, server)
	a, err := s.newAgent(server)
	if err != nil {
		return err
	}
	var link pendingLink
	err = json.Unmarshal(secret, &link)
	if err != nil || link.Record.Version != recordVersion || link.Record.Settings != s.fingerprint() {
		const message = "the server's settings have changed since this login began; begin again"
		return sdk.Tag(errors.New(message), sdk.LoginExpired)
	}
	next := link.Record
	i, err := a.endpoints.redeem(ctx, s.authorityOf(link), link.Request, query)
	switch {
	case err != nil:
		if old, loadErr := a.records.load(ctx); loadErr == nil {
			a.logins.dropSuspects(ctx, old, err)
		}
		return err
	case link.IdentityProvider == nil:
		next.accept(i)
		return a.logins.save(ctx, next)
	}
	if next.Identity, err = newIdentity(*link.IdentityProvider, i); err != nil {
		return fmt.Errorf("signing in: %w", err)
	}
	if next.Client, err = s.assertingClient(next.Target.Provider); err != nil {
		return err
	} else if err := a.logins.minter.mint(ctx, &next); err != nil {
		return err
	}
	return a.logins.save(ctx, next)
}
