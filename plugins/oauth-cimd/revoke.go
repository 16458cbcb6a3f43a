package oauthcimd

import (
	"context"
	"errors"
	"net/url"
	"time"
)

// revokePatience bounds one round of revocations. What it cuts off is kept for the next round.
const revokePatience = 10 * time.Second

// A revoker ends retired logins at their providers (RFC 7009).
type revoker struct {
	settings  *settings
	records   *records
	endpoints *endpoints
}

// revoke forgets each login that has been revoked, or whose provider offers no revocation. The others stay retired.
func (v *revoker) revoke(ctx context.Context, retired []retiredLogin) error {
	asking, cancel := context.WithTimeout(ctx, revokePatience)
	defer cancel()
	var revoked []retiredLogin
	var failures []error
	for _, l := range retired {
		if err := v.revokeLogin(asking, l); err != nil {
			failures = append(failures, err)
		} else {
			revoked = append(revoked, l)
		}
	}
	if revoked != nil {
		failures = append(failures, v.records.forget(ctx, revoked))
	}
	return errors.Join(failures...)
}

func (v *revoker) revokeLogin(ctx context.Context, l retiredLogin) error {
	au := v.settings.authority(record{Target: target{Provider: l.Provider}, Client: l.Client})
	err := v.revokeToken(ctx, au, l.Token)
	if l.Identity != nil {
		idp := v.settings.identityAuthority(l.Identity.Provider)
		err = errors.Join(err, v.revokeToken(ctx, idp, token{Refresh: l.Identity.Refresh}))
	}
	return err
}

// revokeToken goes by the answer for the refresh token if there is one, since only those have to be revocable.
func (v *revoker) revokeToken(ctx context.Context, au authority, t token) error {
	if err := v.post(ctx, au, "refresh_token", t.Refresh); err != nil {
		return err
	}
	if err := v.post(ctx, au, "access_token", t.Access); t.Refresh == "" && !hasCode(err, "unsupported_token_type") {
		return err
	}
	return nil
}

func (v *revoker) post(ctx context.Context, au authority, kind, value string) error {
	if value == "" || au.Revocation == "" {
		return nil
	}
	_, err := v.endpoints.post(ctx, au, au.Revocation, url.Values{"token": {value}, "token_type_hint": {kind}})
	if hasCode(err, "invalid_token") { // Some providers say so of a token that has ended already.
		return nil
	}
	return err
}
