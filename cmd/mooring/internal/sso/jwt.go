package sso

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"github.com/mooring/mooring/internal/mcp/rawjson"
)

// algorithms has none with a shared secret, for which a public key could pass.
var algorithms = []jose.SignatureAlgorithm{
	jose.RS256, jose.RS384, jose.RS512,
	jose.PS256, jose.PS384, jose.PS512,
	jose.ES256, jose.ES384, jose.ES512, jose.EdDSA,
}

// A signedToken is a JWT. Its claims are believed only once its signature has been checked.
type signedToken struct {
	signed *jose.JSONWebSignature
	claims Claims
}

func (t signedToken) header() jose.Header { return t.signed.Signatures[0].Header }

// looksLikeJWT also holds for one with an algorithm that is refused, which so is never taken for an opaque token.
func looksLikeJWT(raw string) bool {
	encoded, _, _ := strings.Cut(raw, ".")
	header, err := base64.RawURLEncoding.DecodeString(encoded)
	return strings.Count(raw, ".") == 2 && err == nil && rawjson.IsObject(header)
}

// checkJWT looks at time, audience, issuer and signature. The signature comes last, so that a token which would be
// refused anyway causes no request for keys.
func (p *Provider) checkJWT(ctx context.Context, raw string, to audience) (token signedToken, err error) {
	if token.signed, err = jose.ParseSignedCompact(raw, algorithms); err != nil {
		return token, invalid("it is not a JWT that is signed with a private key")
	} else if json.Unmarshal(token.signed.UnsafePayloadWithoutVerification(), &token.claims) != nil {
		return token, invalid("its payload is not a JSON object")
	} else if err := cmp.Or(checkTime(token.claims), to.check(token.claims)); err != nil {
		return token, err
	}
	signer, err := p.issuerOf(ctx, token.claims)
	if err != nil {
		return token, err
	}
	return token, signer.checkSignature(ctx, token)
}

// issuerOf returns the issuer whose keys must have signed a token.
func (p *Provider) issuerOf(ctx context.Context, token Claims) (*issuer, error) {
	named := token.Text("iss")
	if i := slices.Index(p.Issuers(), named); i >= 0 {
		return p.issuers[i], nil
	}
	var tenant string
	var err error
	if token.hasAny("tid") {
		tenant, err = p.issuers[0].tenantOf(ctx, named)
	}
	switch {
	case err != nil:
		return nil, err
	case tenant == "":
		return nil, invalid("it is from a different provider, %.200q", named)
	case tenant != token.Text("tid"):
		return nil, invalid("its issuer and its tid name different tenants")
	case !slices.Contains(p.Tenants, tenant):
		return nil, invalid("it is from the tenant %.80q, which no client block has as its tid", tenant)
	}
	return p.issuers[0], nil
}

// isAccessToken goes by RFC 9068, and else by the marks that providers use in its place.
func (p *Provider) isAccessToken(token signedToken) bool {
	c := token.claims
	mediaType, _ := token.header().ExtraHeaders[jose.HeaderType].(string)
	mediaType = strings.TrimPrefix(strings.ToLower(mediaType), "application/")
	use := strings.ToLower(cmp.Or(c.Text("typ"), c.Text("token_use")))
	isEntras := c.hasAny("azpacr", "appidacr") || c.hasAny("tid") && c.hasAny("ver")
	switch {
	case mediaType == "at+jwt", use == "bearer", use == "access":
		return true
	case strings.HasSuffix(mediaType, "+jwt"), use != "":
		return false
	case c.hasAny("nonce", "at_hash", "c_hash", "events"):
		return false
	case c.hasAny("scope", "scp"):
		return true
	case isEntras: // Both kinds have roles there, and only an access token names the client that holds it.
		return c.hasAny("azp", "appid")
	}
	return p.isForResource(c)
}

// isForResource reports whether a token's audience is no client. Only an access token has such an audience.
func (p *Provider) isForResource(token Claims) bool {
	isForClient := token.namesAny("aud", p.ClientID, p.AgentClientID) || token.namesAny("azp", p.audiences()...)
	return !isForClient && p.audience().claim == "aud"
}
