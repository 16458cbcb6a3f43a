package oauthcimd

import (
	"slices"
	"time"
)

// A record keeps so many retired logins, for so long. That bounds what a provider which never answers leaves behind.
const maxRetired, retiredLifetime = 16, 90 * 24 * time.Hour

// A retiredLogin is no longer used, and is kept only until its provider has revoked it.
type retiredLogin struct {
	Provider provider  `json:"provider"`
	Client   client    `json:"client"`
	Token    token     `json:"token"`
	Identity *identity `json:"identity,omitempty"`
	Since    time.Time `json:"since"`
}

// retire returns r's retired logins, and r's own login as one more. It returns nil if there is none.
func (r *record) retire() []retiredLogin {
	all := slices.Clone(r.Retired)
	if r.Token != nil || r.Identity != nil {
		own := retiredLogin{Provider: r.Target.Provider, Client: r.Client, Identity: r.Identity, Since: time.Now()}
		if r.Token != nil {
			own.Token = *r.Token
		}
		all = append(all, own)
	}
	if all = slices.DeleteFunc(all, retiredLogin.hasLapsed); len(all) == 0 {
		return nil
	}
	return all[max(0, len(all)-maxRetired):]
}

func (r *record) hasUnrevoked() bool {
	return slices.ContainsFunc(r.Retired, func(l retiredLogin) bool { return !l.hasLapsed() })
}

func (l retiredLogin) hasLapsed() bool {
	isSpent := l.Token.Refresh == "" && l.Token.expired() && l.Identity == nil
	return isSpent || time.Since(l.Since) > retiredLifetime
}

func (l retiredLogin) equal(other retiredLogin) bool {
	return l.Token.ID == other.Token.ID && l.Identity.refreshToken() == other.Identity.refreshToken()
}

// sharesTokenWith reports whether the provider has given a new login a token that it gave l before.
func (l retiredLogin) sharesTokenWith(r record) bool {
	same := func(a, b string) bool { return a != "" && a == b }
	return same(l.Token.Access, r.Token.Access) || same(l.Token.Refresh, r.Token.Refresh) ||
		same(l.Identity.refreshToken(), r.Identity.refreshToken())
}

// mayShareGrantWith reports whether revoking l could end r too. RFC 7009 lets a provider revoke the whole grant,
// and some keep one grant for all that a person has allowed a client.
func (l retiredLogin) mayShareGrantWith(r record) bool {
	return sameIssuer(l.Provider.Issuer, r.Target.Provider.Issuer) && l.Client.ID == r.Client.ID
}

// refreshToken returns "" for nil.
func (id *identity) refreshToken() string {
	if id == nil {
		return ""
	}
	return id.Refresh
}
