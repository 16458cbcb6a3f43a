package oauthcimd

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/sdk"
)

const offlineAccess = "offline_access"

// logins makes new logins, by whichever grant the settings name, and stores them.
type logins struct {
	settings  *settings
	records   *records
	discovery *discovery
	registrar *registrar
	idp       *identityProvider
	minter    *minter
	person    *personFlows
	renewer   *renewer
	revoker   *revoker
	// isPersons means that the logins are one person's, and not the operator's.
	isPersons bool
}

// signIn makes a new login to replace old. No lock is held while a person is asked.
func (l *logins) signIn(ctx context.Context, old record, h hints, how grant, ui sdk.LoginUI) error {
	if ui == nil && l.settings.needsPerson(how, old) {
		l.rememberChallenge(ctx, old, h)
		return sdk.ErrLoginRequired
	}
	next, err := l.prepare(ctx, old, h)
	if err != nil {
		return err
	}
	if ui != nil {
		l.revokeEarlier(ctx, old)
	}
	switch how {
	case authorizationCode:
		err = l.person.byBrowser(ctx, &next, ui)
	case deviceCode:
		err = l.person.byDevice(ctx, &next, ui)
	default:
		if err = l.signInByAssertion(ctx, old, next, ui); err == nil {
			return nil // it has stored the login
		}
	}
	if err != nil {
		l.dropSuspects(ctx, old, err)
		return err
	}
	return l.save(ctx, next)
}

// rememberChallenge is for the next `mooring login`, which most servers will challenge again. So a failure is no loss.
func (l *logins) rememberChallenge(ctx context.Context, old record, h hints) {
	if !h.refused || reflect.DeepEqual(old.Challenge, h.kept()) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, min(l.records.patience(), time.Second))
	defer cancel()
	_ = l.records.remember(ctx, h.kept())
}

// prepare returns the record for a new login, lacking only its token and perhaps
// its client. Nothing is carried over from another provider.
func (l *logins) prepare(ctx context.Context, old record, h hints) (next record, err error) {
	if next.Target, err = l.discovery.discover(ctx, h); err != nil {
		return record{}, err
	}
	was, is := old.Target.Provider.Issuer, next.Target.Provider.Issuer
	if was != is && was != "" && l.settings.ClientID != "" {
		const message = "the server has moved from %s to %s, which may not know client_id: if it does, set issuer to it"
		return record{}, fmt.Errorf(message, was, is)
	}
	if was != is {
		old = record{}
	}
	next.Client, next.Challenge = old.Client, h.kept()
	if next.Requested = l.settings.scopes(); len(next.Requested) == 0 {
		suggested := h.scopes
		if len(suggested) == 0 {
			suggested = next.Target.scopes
		}
		next.Requested = union(old.Requested, old.Wanted, suggested)
	}
	if l.settings.DPoP || next.Target.dpop {
		next.ProofKey, err = newProofKey()
	}
	return next, err
}

// signInByAssertion mints under the lock, so that many callers make one request.
func (l *logins) signInByAssertion(ctx context.Context, old, next record, ui sdk.LoginUI) (err error) {
	if next.Client, err = l.settings.assertingClient(next.Target.Provider); err != nil {
		return err
	}
	if l.settings.needsPerson(l.settings.grant(), old) {
		if next.Identity, err = l.idp.signIn(ctx, ui); err != nil {
			return err
		}
	}
	var replaced string
	if old.Token != nil {
		replaced = old.Token.ID
	}
	_, err = l.records.modify(ctx, func(ctx context.Context, r *record) error {
		if next.Identity == nil {
			if r.holdsOtherThan(replaced) {
				return nil
			}
			next.Identity = r.Identity
		}
		err := l.minter.mint(ctx, &next)
		if err == nil {
			next.Retired = r.Retired
			*r = next
		}
		r.Identity = next.Identity // it may have been refreshed or refused
		return err
	})
	return err
}

// assertingClient returns the client for a grant with an assertion, for which nobody registers one.
func (s *settings) assertingClient(p provider) (client, error) {
	c, known := s.configuredClient(p)
	if !known && s.grant() == enterprise {
		return c, fmt.Errorf("%s does not take client_metadata_url: set client_id", p.Issuer)
	}
	return c, nil
}

// dropSuspects keeps what a failed login took over from old from failing every later
// one too: scopes that were refused, or else a registered client, since a provider
// that has forgotten one tells only the browser.
func (l *logins) dropSuspects(ctx context.Context, old record, failure error) {
	scopesRefused := hasCode(failure, "invalid_scope", "access_denied")
	if !scopesRefused && old.Client.Registration == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	_, _ = l.records.modify(ctx, func(_ context.Context, r *record) error { // the login's own error matters more
		switch {
		case r.Token == nil && hasCode(failure, "invalid_scope"):
			r.Wanted, r.Requested = nil, nil
		case scopesRefused:
			r.Wanted = nil
		case r.Client.ID == old.Client.ID && r.Client.Registration != nil:
			r.Client.Registration.Doubted = true
		}
		return nil
	})
}

func without(scopes, others []string) []string {
	return slices.DeleteFunc(slices.Clone(scopes), func(s string) bool { return slices.Contains(others, s) })
}

// wantScopes notes that the server demands more scopes, so that the next login asks
// for them, even if that is `mooring login` in another process. It fails if
// asking is pointless or not allowed.
func (l *logins) wantScopes(ctx context.Context, r *record, scopes []string) error {
	missing := without(scopes, r.Requested)
	switch {
	case len(missing) == 0:
		return sdk.ErrGiveUp
	case len(l.settings.scopes()) > 0:
		const message = "the server requires %q, which is not in scopes: add it to allow this"
		return fmt.Errorf(message, strings.Join(missing, " "))
	}
	if len(r.Requested) == 0 {
		missing = union(r.Token.Scopes, missing) // naming any scope forgoes the provider's defaults
	}
	r.Wanted = union(r.Wanted, missing)
	_, err := l.records.modify(ctx, func(_ context.Context, stored *record) error {
		stored.Wanted = union(stored.Wanted, missing)
		return nil
	})
	return err
}

// lastingScopes also asks for a refresh token, where that takes a scope. It leaves
// an empty list alone, since that stands for the provider's defaults.
func (p provider) lastingScopes(scopes []string) []string {
	if len(scopes) > 0 && slices.Contains(p.Scopes, offlineAccess) {
		return union(scopes, []string{offlineAccess})
	}
	return scopes
}
