package account

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"
)

// Over HTTPS, a cookie has the prefix __Host-, which keeps a neighbouring site from setting it. That prefix needs the
// path "/", so the host's other applications would be sent the cookie. Below a path, the page therefore keeps the
// value in a cookie of its own path, and only a digest of the value in the cookie with the prefix.

// cookieNames returns the name of the cookie that has the value, and of the one that has its digest, if any.
func (s *site) cookieNames(name string) (ofValue, ofDigest string) {
	if s.prefix != "" { // Two gateways may share a host.
		name += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(s.prefix)))
	}
	switch {
	case !s.isHTTPS:
		return name, ""
	case s.prefix == "":
		return "__Host-" + name, ""
	}
	return "__Secure-" + name, "__Host-" + name
}

func digestOf(value string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(value))) }

func (v *visit) setCookie(name, value string, lifetime time.Duration) {
	set := func(name, value, path string) {
		http.SetCookie(v, &http.Cookie{
			Name: name, Value: value, MaxAge: int(lifetime.Seconds()),
			Path: path, Secure: v.site.isHTTPS, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
	}
	ofValue, ofDigest := v.site.cookieNames(name)
	set(ofValue, value, v.site.at("/"))
	if ofDigest != "" {
		set(ofDigest, digestOf(value), "/")
	}
}

func (v *visit) removeCookie(name string) { v.setCookie(name, "", -time.Second) }

// cookie returns "" if the browser has none.
func (v *visit) cookie(name string) string {
	ofValue, ofDigest := v.site.cookieNames(name)
	digest, _ := v.req.Cookie(ofDigest)
	for _, c := range v.req.CookiesNamed(ofValue) {
		if ofDigest == "" || digest != nil && digest.Value == digestOf(c.Value) {
			return c.Value
		}
	}
	return ""
}
