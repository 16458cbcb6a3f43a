package sso

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/internal/claims"
	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// Claims are those of a token.
type Claims map[string]json.RawMessage

// Text returns "" unless the claim is a string.
func (c Claims) Text(name string) string { return rawjson.String(c[name]) }

// Set returns the claims in the form in which the rest of Mooring reads them.
func (c Claims) Set() (set claims.Set) {
	for name, value := range c {
		set = append(set, rawjson.Member{Key: name, Value: value})
	}
	return set
}

func (c Claims) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return c[name] != nil })
}

// namesAny reports whether a claim is one of some values, or has one in its list.
func (c Claims) namesAny(claim string, wanted ...string) bool {
	return slices.ContainsFunc(c.Set().Values(claim), func(value string) bool {
		return value != "" && slices.Contains(wanted, value)
	})
}

// time reads seconds since 1970. Google writes them in quotes.
func (c Claims) time(name string) (_ time.Time, ok bool) {
	const farFuture = 1 << 40
	seconds, err := strconv.ParseFloat(strings.Trim(string(c[name]), `"`), 64)
	if err != nil || !(seconds >= 0) {
		return time.Time{}, false
	}
	return time.Unix(int64(min(seconds, farFuture)), 0), true
}
