package config

import (
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
)

// OIDC is an OpenID provider, whose access tokens mooring serve accepts.
type OIDC struct {
	Pos    Pos
	Issuer Value
	// ClientID and ClientSecret sign a browser in. Without them nobody can link an account.
	ClientID, ClientSecret Value
	// AgentClientID is the client that people's agents use, at a provider where they cannot register.
	AgentClientID Value
	// Audiences default to the endpoint's URL. A token names one of them in AudienceClaim, which defaults to "aud".
	Audiences     []Value
	AudienceClaim string
	// SubjectClaim names the claim that tells people apart, and defaults to "sub".
	SubjectClaim string
	// NameClaim names the claim with a person's readable name, and defaults to "email".
	NameClaim string
	// OtherIssuers each have their own keys and people. Browsers sign in only at Issuer.
	OtherIssuers []Value
	// KeysURL, if set, is where the keys of Issuer are.
	KeysURL Value
	// TokenInfoURL, if set, is asked about opaque tokens in Google's way, in place of an introspection endpoint.
	TokenInfoURL Value
	// Scopes are those that clients and browsers are told to ask for.
	Scopes []string
}

func oidcBlock(field **OIDC) binding {
	keepPosition := func(in *decode.Section, name string) {
		if *field != nil {
			(*field).Pos = Pos(in.PosOf(name))
		}
	}
	return optionalBlock(field).then(keepPosition).ownedBy("oidc")
}

func (c *Config) oidcFaults() (fs faults) {
	o := c.OIDC
	if o == nil {
		return nil
	}
	require := func(ok bool, message string) {
		if !ok {
			fs.addAt(o.Pos, "oidc: %s", message)
		}
	}
	require(!o.Issuer.IsZero(), `it needs an issuer, such as "https://sso.example.com"`)
	require(o.ClientSecret.IsZero() || !o.ClientID.IsZero(), "client_secret needs client_id")
	require(!anyUsesProject(valuesIn(o)), errNoProject.Error())
	require(!slices.ContainsFunc(o.Scopes, isNoScope), `each of scopes is one word of ASCII, without " or \`)
	return fs
}

// isNoScope follows RFC 6749, section 3.3.
func isNoScope(s string) bool {
	return s == "" || strings.ContainsFunc(s, func(r rune) bool {
		return r <= ' ' || r > '~' || r == '"' || r == '\\'
	})
}
