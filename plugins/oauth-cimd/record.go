package oauthcimd

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"
)

const recordVersion = 1

// A record is one person's stored login at one server.
type record struct {
	Version int `json:"version"`
	// Settings is the fingerprint of the settings that the login was made with.
	Settings string `json:"settings"`
	Target   target `json:"target"`
	Client   client `json:"client"`
	// Requested are the scopes that the login asked for, and Wanted those that
	// the server has demanded since, for the next login to add.
	Requested []string `json:"requested_scopes,omitempty"`
	Wanted    []string `json:"wanted_scopes,omitempty"`
	// Challenge is from the server's last refusal, for a login that no request causes.
	Challenge *keptChallenge `json:"challenge,omitempty"`

	Token    *token    `json:"token,omitempty"`
	ProofKey proofKey  `json:"dpop_key,omitempty"`
	Identity *identity `json:"identity,omitempty"`
	// Account is how the provider has named the person, for them to read. Nothing is decided by it.
	Account string `json:"account,omitempty"`
	// Retired are the earlier logins that have yet to be revoked.
	Retired []retiredLogin `json:"retired,omitempty"`
}

type token struct {
	// ID names this token without revealing it.
	ID      string   `json:"id"`
	Access  string   `json:"access_token"`
	Refresh string   `json:"refresh_token,omitempty"`
	Bound   bool     `json:"dpop,omitempty"`
	Scopes  []string `json:"scopes,omitempty"`

	Obtained time.Time `json:"obtained"`
	RenewAt  time.Time `json:"renew_at,omitzero"`
	Expires  time.Time `json:"expires,omitzero"`
}

func (t *token) due() bool     { return !t.RenewAt.IsZero() && time.Now().After(t.RenewAt) }
func (t *token) expired() bool { return !t.Expires.IsZero() && time.Now().After(t.Expires) }
func (t *token) isNew() bool   { return time.Since(t.Obtained) < requestTimeout }

// isBlank reports whether r has no login, nor anything that a login has left for the next one.
func (r *record) isBlank() bool { return r.Target.Resource == "" }

// holdsOtherThan reports whether r has a token, and not the one with that id.
func (r *record) holdsOtherThan(id string) bool { return r.Token != nil && r.Token.ID != id }

// recordKey tells apart two entries with one URL, and two URLs with one name. A
// person's key is the operator's, followed by a digest of the subject.
func recordKey(name string, u *url.URL, subject string) string {
	sum := sha256.Sum256([]byte(name + "\x00" + origin(u) + u.RequestURI()))
	safe := strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	key := fmt.Sprintf("%.48s-%x", safe, sum[:12])
	if subject != "" {
		key += fmt.Sprintf(".user-%x", sha256.Sum256([]byte(subject)))
	}
	return key
}

// decodeRecord treats a damaged record as missing, so that a login replaces it. A record
// of a later version is an error, and is never replaced.
func decodeRecord(data []byte) (record, error) {
	var r record
	err := json.Unmarshal(data, &r)
	if r.Version > recordVersion {
		return record{}, fmt.Errorf("the stored login has format %d, from a newer Mooring", r.Version)
	}
	if err != nil {
		r = record{}
	}
	return r, nil
}

// tokenID is "" unless data is a record that holds a token.
func tokenID(data []byte) string {
	if r, _ := decodeRecord(data); r.Token != nil {
		return r.Token.ID
	}
	return ""
}
