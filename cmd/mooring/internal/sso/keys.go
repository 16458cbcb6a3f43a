package sso

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk/tenant"
)

// A signingKey is a public key of an issuer.
type signingKey struct {
	Key jose.JSONWebKey `json:"key"`
	// Issuer, if set, is the only issuer for which the key signs, or a template for those.
	Issuer string `json:"issuer,omitempty"`
}

// downloadKeys leaves out those that are not for checking signatures, and those that it cannot read.
func (i *issuer) downloadKeys(ctx context.Context) (keys []signingKey, _ error) {
	address := i.keysURL
	if address == "" {
		m, err := i.metadata.known(ctx)
		if address = m.Value.Keys; address == "" {
			return nil, cmp.Or(err, errors.New("its metadata has no jwks_uri; set jwks_url"))
		}
	}
	set, err := getJSON[struct{ Keys []json.RawMessage }](ctx, i.web, address)
	if err != nil || set.Keys == nil {
		return nil, cmp.Or(err, errors.New("its jwks_uri has no set of keys"))
	}
	for _, raw := range set.Keys {
		members, _ := rawjson.ParseObject(raw)
		if members.String("use") == "enc" {
			continue
		}
		key := signingKey{Issuer: members.String("issuer")}
		if err := key.Key.UnmarshalJSON(raw); err != nil || !key.Key.IsPublic() {
			cause := cmp.Or(err, errors.New("it is not a public key")).Error()
			i.log.Warn("a key of the provider cannot be read, so its tokens are refused", "issuer", i.url,
				"kid", printable.Line(members.String("kid"), 80), "error", printable.Line(cause, 200))
			continue
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// checkSignature fails with an error that is not that of an invalid token if the key may be one that it cannot get now.
func (i *issuer) checkSignature(ctx context.Context, token signedToken) error {
	arrived := time.Now()
	keys, err := i.keys.known(ctx)
	if err != nil || token.isSignedByOneOf(keys.Value) {
		return err
	}
	if token.mayHaveNewerKey(keys) && keys.Fetched.Before(arrived) {
		switch keys = i.keys.renewed(ctx); {
		case token.isSignedByOneOf(keys.Value):
			return nil
		case token.mayHaveNewerKey(keys) && keys.Fetched.Before(arrived):
			return cmp.Or(keys.err, fmt.Errorf("its key is unknown, and %s has only just been asked for keys", i.url))
		}
	}
	return invalid("no key of %s has signed it", i.url)
}

func (t signedToken) isSignedByOneOf(keys []signingKey) bool {
	issuer := t.claims.Text("iss")
	return slices.ContainsFunc(keys, func(k signingKey) bool {
		isNamed := t.header().KeyID == "" || t.header().KeyID == k.Key.KeyID
		if !isNamed || k.Issuer != "" && k.Issuer != issuer && tenant.In(k.Issuer, issuer) == "" {
			return false
		}
		_, err := t.signed.Verify(k.Key)
		return err == nil
	})
}

// mayHaveNewerKey is false of a token whose key is known, and of one that is older than the keys. So the tokens of a
// withdrawn key cause no fetch, and their holders are told at once to get new ones.
func (t signedToken) mayHaveNewerKey(keys edition[[]signingKey]) bool {
	isNamed := func(k signingKey) bool { return k.Key.KeyID != "" && k.Key.KeyID == t.header().KeyID }
	issued, saysWhen := t.claims.time("iat")
	isOlder := saysWhen && issued.Before(keys.Fetched.Add(-clockSkew))
	return !isOlder && !slices.ContainsFunc(keys.Value, isNamed)
}
