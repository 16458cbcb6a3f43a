package oauthcimd

import (
	"context"
	"errors"
	"fmt"

	"github.com/mooring/mooring/sdk"
)

// A renewer keeps a stored login's token fresh.
type renewer struct {
	settings  *settings
	records   *records
	discovery *discovery
	minter    *minter
}

// needsPerson reports whether how has to ask somebody in order to replace r's token.
func (s *settings) needsPerson(how grant, r record) bool {
	return how == authorizationCode || how == deviceCode || how == enterprise && s.IDPToken == "" && r.Identity == nil
}

func (s *settings) canRenew(r record) bool {
	return r.Token.Refresh != "" || !s.needsPerson(s.grant(), r)
}

// usable returns the record to sign a request with, renewed if it is due. A token
// that is still good outlasts an outage of the provider or of the store.
func (n *renewer) usable(ctx context.Context) (record, error) {
	r, err := n.records.recent(ctx)
	held := r.Token
	switch {
	case err != nil, held == nil, !held.due(), !n.settings.canRenew(r):
		return r, err
	case held.expired():
		return n.renewOrLeave(ctx, held.ID)
	}
	ctx, cancel := context.WithTimeout(ctx, n.records.patience())
	defer cancel()
	if renewed, err := n.renew(ctx, held.ID); err == nil {
		return renewed, nil
	}
	return r, nil
}

// renewOrLeave is renew for a token that is of no more use. A provider that the
// server has left may fail for good, and its token is then dropped as if refused.
func (n *renewer) renewOrLeave(ctx context.Context, spent string) (record, error) {
	r, err := n.renew(ctx, spent)
	isPinned := n.settings.Issuer != "" || n.settings.TokenEndpoint != ""
	if err == nil || r.Token == nil || isPinned || !n.discovery.hasLeft(ctx, r.Target.Provider.Issuer) {
		return r, err
	}
	return n.records.modify(ctx, func(_ context.Context, r *record) error {
		if !r.holdsOtherThan(spent) {
			r.Token = nil
		}
		return nil
	})
}

// renew replaces the token whose id is spent, unless somebody else already has.
// The record comes back without a token if that takes a new login. After an error
// it still has its token.
func (n *renewer) renew(ctx context.Context, spent string) (record, error) {
	return n.records.modify(ctx, func(ctx context.Context, r *record) (err error) {
		switch {
		case r.Token == nil || r.holdsOtherThan(spent):
			return nil
		case r.Token.Refresh != "":
			err = n.minter.refresh(ctx, r)
		case n.settings.canRenew(*r):
			err = n.minter.mint(ctx, r)
		default:
			err = sdk.ErrLoginRequired
		}
		unknownClient := isFinal(err) && hasCode(err, "invalid_client")
		switch {
		case err == nil:
		case isFinal(err) && refusesClient(err) && r.Client.Registration != nil:
			r.Token, r.Client = nil, client{}
		case isFinal(err) && !unknownClient, errors.Is(err, sdk.ErrLoginRequired):
			r.Token = nil
		default: // an outage, or a mistake in the settings
			return fmt.Errorf("renewing the token: %w", err)
		}
		return nil
	})
}
