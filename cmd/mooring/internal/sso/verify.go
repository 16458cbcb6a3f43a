package sso

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mooring/mooring/internal/text/printable"
)

// clockSkew is how far the provider's clock may differ from this machine's. It prolongs no token.
const clockSkew = 5 * time.Minute

// A Person is somebody for whom the provider has vouched.
type Person struct {
	// Subject has the issuer in it, so that it is no static token's, and nobody's at a later provider.
	Subject string
	Claims  Claims
	Expires time.Time
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %s", auth.ErrInvalidToken, fmt.Sprintf(format, args...))
}

// Verify checks an access token. Its error is [auth.ErrInvalidToken], unless the provider cannot be asked. The error
// never has the token in it.
func (p *Provider) Verify(ctx context.Context, raw string) (Person, error) {
	check := p.checkOpaque
	if looksLikeJWT(raw) {
		check = p.checkAccessJWT
	}
	token, err := check(ctx, raw)
	if err != nil {
		return Person{}, err
	} else if token.hasAny("cnf") {
		return Person{}, invalid("it is bound to a key, and only bearer tokens are taken")
	}
	return p.person(token)
}

func (p *Provider) checkAccessJWT(ctx context.Context, raw string) (Claims, error) {
	token, err := p.checkJWT(ctx, raw, p.audience())
	if err == nil && !p.isAccessToken(token) {
		err = invalid("it is an ID token, or of some other kind than an access token")
	}
	return token.claims, err
}

// An audience says for whom a token must be: one of names, in that claim.
type audience struct {
	claim string
	names []string
}

func (p *Provider) audience() audience {
	return audience{cmp.Or(p.AudienceClaim, "aud"), p.audiences()}
}

func (a audience) check(token Claims) error {
	switch {
	case token.namesAny(a.claim, a.names...):
		return nil
	case !token.hasAny(a.claim):
		return invalid("it has no claim %q that names its audience; audience_claim can name another", a.claim)
	}
	return invalid("its audience is %s, and not one of %q", printable.Line(string(token[a.claim]), 200), a.names)
}

func checkTime(token Claims) error {
	expires, saysWhen := token.time("exp")
	begins, _ := token.time("nbf")
	switch {
	case !saysWhen:
		return invalid("it does not say when it has expired")
	case !time.Now().Before(expires):
		return invalid("it expired at %s", expires.UTC().Format(time.RFC3339))
	case time.Until(begins) > clockSkew:
		return invalid("it is good not before %s", begins.UTC().Format(time.RFC3339))
	}
	return nil
}

// person takes claims whose issuer and time have been checked.
func (p *Provider) person(token Claims) (Person, error) {
	claim, set := cmp.Or(p.SubjectClaim, "sub"), token.Set()
	person := Person{Subject: set.Subject(token.Text("iss"), claim), Claims: token}
	person.Expires, _ = token.time("exp")
	switch {
	case !token.hasAny(claim):
		return Person{}, invalid("it has no claim %q that says whose it is", claim)
	case person.Subject == "":
		return Person{}, invalid("its claim %q does not say whose it is: that takes text or a whole number", claim)
	case claim == "email" && token.namesAny("email_verified", "false"):
		return Person{}, invalid("its email is not verified")
	}
	if leftOut := set.LeftOut(); leftOut != nil {
		p.leftOut.Do(func() {
			p.log.Warn("the provider has left claims out of a token for its size, so no block can match them",
				"person", printable.Line(person.Subject, 200), "claims", printable.Line(strings.Join(leftOut, ", "), 200))
		})
	}
	return person, nil
}
