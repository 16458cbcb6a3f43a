// Package sso is a team's OpenID provider, as Mooring uses it: to check access tokens, and to sign a browser in.
//
// Nobody who has been let in waits for the provider again. What the provider publishes, and what it says of each
// opaque token, is asked for again in the background, and the last answer holds while the provider is down.
package sso

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

// Settings are those of an oidc block, resolved.
type Settings struct {
	// Issuer is where browsers sign in, and opaque tokens are checked. The JWTs of OtherIssuers are taken too.
	Issuer       string
	OtherIssuers []string
	// Tenants are those whose tokens are taken if Issuer stands for many.
	Tenants []string
	// KeysURL, if set, is where the keys of Issuer are. TokenInfoURL, if set, takes the place of introspection.
	KeysURL, TokenInfoURL  string
	ClientID, ClientSecret string
	// AgentClientID, if set, is the client that people give their agents.
	AgentClientID string
	// Resource is the endpoint's URL. Audiences, if there are any, are what tokens name in its place.
	Resource  string
	Audiences []string
	// AudienceClaim defaults to "aud", SubjectClaim to "sub", and NameClaim to "email".
	AudienceClaim, SubjectClaim, NameClaim string
	Scopes                                 []string
}

// TakesAllOf reports whether each token that was good under earlier settings is good under s, as the same person's.
func (s *Settings) TakesAllOf(earlier *Settings) bool {
	hasAll := func(list, of []string) bool {
		return !slices.ContainsFunc(of, func(item string) bool { return !slices.Contains(list, item) })
	}
	return s.Issuer == earlier.Issuer && s.ClientID == earlier.ClientID &&
		s.KeysURL == earlier.KeysURL && s.TokenInfoURL == earlier.TokenInfoURL &&
		s.AudienceClaim == earlier.AudienceClaim && s.SubjectClaim == earlier.SubjectClaim &&
		hasAll(s.audiences(), earlier.audiences()) &&
		hasAll(s.OtherIssuers, earlier.OtherIssuers) && hasAll(s.Tenants, earlier.Tenants)
}

// Check finds what is wrong with the addresses.
func (s *Settings) Check() error {
	for key, addresses := range map[string][]string{
		"issuer": {s.Issuer}, "other_issuers": s.OtherIssuers, "jwks_url": {s.KeysURL}, "tokeninfo_url": {s.TokenInfoURL},
	} {
		for _, address := range addresses {
			if err := CheckURL(address); err != nil && (address != "" || key == "other_issuers") {
				return fmt.Errorf("%s: %w", key, err)
			}
		}
	}
	return nil
}

// Issuers returns Issuer, and then the others.
func (s *Settings) Issuers() []string { return slices.Concat([]string{s.Issuer}, s.OtherIssuers) }

func (s *Settings) audiences() []string {
	if len(s.Audiences) == 0 {
		return []string{s.Resource}
	}
	return s.Audiences
}

// Options are what a provider needs besides its settings. They are the same for each that [New] makes of another.
type Options struct {
	Log hclog.Logger
	// Archive may be nil.
	Archive Archive

	// transport replaces the network in tests.
	transport http.RoundTripper
}

// A Provider contacts nobody until it is used. Its methods may be called concurrently.
type Provider struct {
	Settings
	log hclog.Logger
	web *http.Client
	// issuers are in the order of [Settings.Issuers].
	issuers []*issuer
	opaque  *opaqueTokens
	// leftOut keeps the log from repeating that claims are missing.
	leftOut rate.Sometimes
	// checking has the requests of [Provider.CheckSignInPage].
	checking singleflight.Group
}

// New takes over what previous has learnt, as far as that holds under s, and ends the rest. previous may be nil.
// It can still answer those who are using it.
func New(s Settings, previous *Provider, opts Options) *Provider {
	p := &Provider{Settings: s, log: opts.Log, web: newClient(opts.transport)}
	p.leftOut.Interval = time.Minute
	var unused []*issuer
	if previous != nil {
		unused = slices.Clone(previous.issuers)
	}
	keysURL := s.KeysURL
	for _, url := range s.Issuers() {
		isSame := func(old *issuer) bool { return old.url == url && old.keysURL == keysURL }
		if i := slices.IndexFunc(unused, isSame); i >= 0 {
			p.issuers, unused = append(p.issuers, unused[i]), slices.Delete(unused, i, i+1)
		} else {
			p.issuers = append(p.issuers, newIssuer(url, keysURL, p.web, opts))
		}
		keysURL = ""
	}
	for _, old := range unused {
		old.close()
	}
	if previous != nil && previous.Issuer == s.Issuer && previous.TokenInfoURL == s.TokenInfoURL {
		p.opaque = previous.opaque
	} else {
		if previous != nil {
			previous.opaque.close()
		}
		p.opaque = newOpaqueTokens(opts.Log)
	}
	p.opaque.askThrough(p.introspect)
	return p
}

// LacksRegistration reports whether the provider has no registration endpoint. It asks until the provider has
// answered, and reports false if ctx ends first or the provider has been replaced.
func (p *Provider) LacksRegistration(ctx context.Context) bool {
	for published := p.issuers[0].metadata; ; {
		if m, err := published.known(ctx); err == nil {
			return m.Value.Registration == ""
		}
		select {
		case <-time.After(refreshInterval):
		case <-published.life.Done():
			return false
		case <-ctx.Done():
			return false
		}
	}
}

// Close ends the requests that are made in the background. It is not for a provider that was passed to [New].
func (p *Provider) Close() {
	for _, i := range p.issuers {
		i.close()
	}
	p.opaque.close()
}
