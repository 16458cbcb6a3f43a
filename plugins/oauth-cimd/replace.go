package oauthcimd

import (
	"context"
	"errors"
	"slices"

	"github.com/mooring/mooring/sdk"
)

// revokeEarlier is for the start of a login, when there is no new grant that a revocation could end.
// It does nothing while old still serves. What fails stays retired, and Status reports it.
func (l *logins) revokeEarlier(ctx context.Context, old record) {
	if old.Token == nil {
		_ = l.revoker.revoke(ctx, old.Retired)
	}
}

// save stores a login that a person has just made, and revokes the logins that it replaces.
//
// A provider may end the new login with an old one of the same client. A refresh shows whether it has, and a person
// with a page can then link again. Where that cannot be done, the old login stays retired until the logout.
func (l *logins) save(ctx context.Context, next record) error {
	saved, err := l.records.replace(ctx, next)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	isRisky := func(old retiredLogin) bool { return old.mayShareGrantWith(saved) }
	replaced := saved.Retired
	if canCheck := l.isPersons && saved.Token.Refresh != ""; !canCheck {
		replaced = slices.DeleteFunc(replaced, isRisky)
	}
	_ = l.revoker.revoke(ctx, replaced) // What fails stays retired, and Status reports it.
	if !slices.ContainsFunc(replaced, isRisky) {
		return nil
	}
	if renewed, err := l.renewer.renew(ctx, saved.Token.ID); err == nil && renewed.Token == nil {
		const message = "the provider revoked the new login together with the one that it replaced; sign in again"
		return sdk.Tag(errors.New(message), sdk.LoginRevoked)
	}
	return nil
}
