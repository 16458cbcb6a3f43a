package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/mooring/mooring/internal/state/audit"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// A providerShape has the metadata and tokens of a provider, with the fields that its own documentation gives them.
// In all of its text, {site} is the provider's origin and {key} is the members of its public key.
type providerShape struct {
	name string
	// heading finds the provider's block in the manual. edit changes that block, as the manual tells.
	heading string
	edit    []string
	// documents are by their paths.
	documents map[string]string
	// isOpaque means that a token's claims are what /tokeninfo says of it.
	isOpaque bool
	tokens   []tokenShape
}

type tokenShape struct {
	what, mediaType, claims string
	status                  int
	// person is the name in the history. why is in the log, and told is in the response.
	person, why, told string
}

const (
	entraKeys     = `{"keys":[{{key},"use":"sig","issuer":"{site}/{tenantid}/v2.0"}]}`
	entraMetadata = `{"issuer":"{site}/%s/v2.0","jwks_uri":"{site}/common/discovery/v2.0/keys",
		"authorization_endpoint":"{site}/organizations/oauth2/v2.0/authorize","token_endpoint":"{site}/organizations/oauth2/v2.0/token",
		"subject_types_supported":["pairwise"],"scopes_supported":["openid","profile","email","offline_access"]}`
	entraCommon = `"aud":"APPLICATION","aio":"opaque","rh":"opaque","uti":"unique","ver":"2.0","oid":"ann-object","sub":"pairwise",`
	entraTenant = entraCommon + `"iss":"{site}/TENANT/v2.0","tid":"TENANT",`
	entraClient = `"azp":"AGENTS_CLIENT","azpacr":"0",`
	entraPerson = `"name":"Ann","preferred_username":"ann@example.com",`
	plainKeys   = `{"keys":[{{key},"use":"sig"}]}`
	endpointURL = publicURL + "/mcp"
)

var entraTokens = []tokenShape{
	{what: "a person's", claims: entraTenant + entraClient + entraPerson + `"scp":"mcp","roles":["eng"]`, status: 200, person: "ann@example.com"},
	{what: "an application's, with roles and no scp", claims: entraTenant + entraClient + `"roles":["eng"]`, status: 200},
	{what: "an ID token with the same roles", claims: entraTenant + entraPerson + `"roles":["eng"]`, status: 401, why: "ID token"},
	{what: "too many groups", status: 403, why: "_claim_names", told: "left your groups out", claims: entraTenant + entraClient +
		`"scp":"mcp","_claim_names":{"groups":"src1"},"_claim_sources":{"src1":{"endpoint":"{site}/graph"}}`},
}

func providerShapes() []providerShape {
	const otherTenant = entraCommon + entraClient + `"scp":"mcp","roles":["eng"],"iss":"{site}/OTHER/v2.0",`
	const okta = `"ver":1,"jti":"AT.id","iss":"{site}/oauth2/default","cid":"AGENTS_CLIENT","uid":"00u1","sub":"ann@example.com","groups":["eng"],`
	const cognito = `"sub":"uuid","cognito:groups":["eng"],"iss":"{site}/POOL","origin_jti":"uuid","event_id":"uuid","auth_time":1,`
	const keycloak = `"iss":"{site}/realms/company","sub":"uuid","azp":"AGENTS_CLIENT","acr":"1","sid":"uuid","preferred_username":"ann",
		"realm_access":{"roles":["offline_access","eng"]},`
	const auth0 = `"iss":"{site}/","sub":"auth0|123","scope":"openid profile","permissions":["use:tools"],`
	const google = `"azp":"AGENTS_CLIENT","sub":"1112606","scope":"openid email","expires_in":"3488","email":"ann@example.com","access_type":"online",`
	byGroup := []string{"client \"", "client \"by group\" { claims = { groups = \"GROUP\" } }\nclient \""}
	return []providerShape{{
		name: "Entra ID", heading: "Entra ID", edit: byGroup,
		documents: map[string]string{
			"/TENANT/v2.0/.well-known/openid-configuration": fmt.Sprintf(entraMetadata, "TENANT"),
			"/common/discovery/v2.0/keys":                   entraKeys,
		},
		tokens: append([]tokenShape{
			{what: "another tenant's", claims: otherTenant + `"tid":"OTHER"`, status: 401, why: "different provider"},
		}, entraTokens...),
	}, {
		name: "Entra ID for several tenants", heading: "Entra ID", edit: append(byGroup, "/TENANT/", "/organizations/"),
		documents: map[string]string{
			"/organizations/v2.0/.well-known/openid-configuration": fmt.Sprintf(entraMetadata, "{tenantid}"),
			"/common/discovery/v2.0/keys":                          entraKeys,
		},
		tokens: append([]tokenShape{
			{what: "another tenant's", claims: otherTenant + `"tid":"OTHER"`, status: 401, why: "no client block has as its tid"},
			{what: "another tenant's, with this one's tid", claims: otherTenant + `"tid":"TENANT"`, status: 401, why: "different tenants"},
		}, entraTokens...),
	}, {
		name: "Entra ID with a key for personal accounts alone", heading: "Entra ID", edit: []string{"/TENANT/", "/organizations/"},
		documents: map[string]string{
			"/organizations/v2.0/.well-known/openid-configuration": fmt.Sprintf(entraMetadata, "{tenantid}"),
			"/common/discovery/v2.0/keys":                          strings.Replace(entraKeys, "{tenantid}", "CONSUMERS", 1),
		},
		tokens: []tokenShape{{what: "a tenant's", claims: entraTokens[0].claims, status: 401, why: "no key of"}},
	}, {
		name: "Okta", heading: "Okta",
		documents: map[string]string{
			"/oauth2/default/.well-known/openid-configuration": `{"issuer":"{site}/oauth2/default","jwks_uri":"{site}/oauth2/default/v1/keys",
				"introspection_endpoint":"{site}/oauth2/default/v1/introspect","registration_endpoint":"{site}/oauth2/v1/clients"}`,
			"/oauth2/default/v1/keys": plainKeys,
		},
		tokens: []tokenShape{
			{what: "a person's", mediaType: "-", claims: okta + `"aud":"api://default","scp":["openid","email"]`, status: 200, person: "ann@example.com"},
			{what: "an ID token", mediaType: "-", claims: okta + `"aud":"AGENTS_CLIENT","amr":["pwd"],"at_hash":"h"`, status: 401, why: "its audience is"},
			{what: "the organization's own server's", mediaType: "-", status: 401, why: "different provider",
				claims: strings.Replace(okta, "/oauth2/default", "", 1) + `"aud":"api://default","scp":["openid"]`},
		},
	}, {
		name: "Cognito", heading: "Cognito",
		documents: map[string]string{
			"/POOL/.well-known/openid-configuration": `{"issuer":"{site}/POOL","jwks_uri":"{site}/POOL/.well-known/jwks.json"}`,
			"/POOL/.well-known/jwks.json":            plainKeys,
		},
		tokens: []tokenShape{
			{what: "a person's", mediaType: "-", status: 200, person: "ann",
				claims: cognito + `"version":2,"client_id":"AGENTS_CLIENT","token_use":"access","scope":"openid email","username":"ann"`},
			{what: "another app client's", mediaType: "-", status: 401, why: "its audience is",
				claims: cognito + `"version":2,"client_id":"OTHER","token_use":"access","scope":"openid email","username":"ann"`},
			{what: "an ID token", mediaType: "-", status: 401, why: `no claim \"client_id\"`,
				claims: cognito + `"aud":"AGENTS_CLIENT","token_use":"id","cognito:username":"ann"`},
			{what: "an ID token to which a trigger has added the client", mediaType: "-", status: 401, why: "ID token",
				claims: cognito + `"aud":"AGENTS_CLIENT","token_use":"id","client_id":"AGENTS_CLIENT"`},
		},
	}, {
		name: "Keycloak", heading: "Keycloak",
		documents: map[string]string{
			"/realms/company/.well-known/openid-configuration": `{"issuer":"{site}/realms/company",
				"jwks_uri":"{site}/realms/company/protocol/openid-connect/certs"}`,
			"/realms/company/protocol/openid-connect/certs": `{"keys":[{"kid":"e","kty":"RSA","alg":"RSA-OAEP","use":"enc"},{{key},"use":"sig"}]}`,
		},
		tokens: []tokenShape{
			{what: "a person's", claims: keycloak + `"typ":"Bearer","aud":["` + endpointURL + `","account"],"scope":"mcp email"`, status: 200, person: "ann"},
			{what: "one without the mapper's audience", claims: keycloak + `"typ":"Bearer","aud":"account","scope":"email"`, status: 401, why: "its audience is"},
			{what: "an ID token with the mapper's audience", claims: keycloak + `"typ":"ID","aud":["AGENTS_CLIENT","` + endpointURL + `"]`, status: 401, why: "ID token"},
		},
	}, {
		name: "Auth0", heading: "Auth0",
		documents: map[string]string{
			"/.well-known/openid-configuration": `{"issuer":"{site}/","jwks_uri":"{site}/.well-known/jwks.json","registration_endpoint":"{site}/oidc/register"}`,
			"/.well-known/jwks.json":            plainKeys,
		},
		tokens: []tokenShape{
			{what: "of its own profile", claims: auth0 + `"aud":["` + endpointURL + `","{site}/userinfo"],"azp":"AGENTS_CLIENT"`, status: 200, person: "auth0|123"},
			{what: "of RFC 9068's", mediaType: "at+jwt", claims: auth0 + `"aud":"` + endpointURL + `","client_id":"AGENTS_CLIENT","jti":"id"`, status: 200},
			{what: "another API's", claims: auth0 + `"aud":["https://api.example.com","{site}/userinfo"],"azp":"AGENTS_CLIENT"`, status: 401, why: "its audience is"},
			{what: "of an issuer without the slash", status: 401, why: "different provider",
				claims: strings.Replace(auth0, "{site}/", "{site}", 1) + `"aud":"` + endpointURL + `"`},
		},
	}, {
		name: "Google", heading: "Google", isOpaque: true,
		documents: map[string]string{
			"/.well-known/openid-configuration": `{"issuer":"{site}","jwks_uri":"{site}/oauth2/v3/certs"}`,
			"/oauth2/v3/certs":                  plainKeys,
		},
		tokens: []tokenShape{
			{what: "a person's", claims: google + `"aud":"AGENTS_CLIENT","email_verified":"true"`, status: 200, person: "ann@example.com"},
			{what: "another application's", claims: google + `"aud":"OTHER","email_verified":"true"`, status: 401, why: "its audience is"},
			{what: "with an address that is not verified", claims: google + `"aud":"AGENTS_CLIENT","email_verified":"false"`, status: 403},
			{what: "a revoked one", status: 401, why: "has revoked it"},
			{what: "an ID token", mediaType: "JWT", status: 401, why: "ID token",
				claims: `"iss":"{site}","azp":"AGENTS_CLIENT","aud":"AGENTS_CLIENT","sub":"1112606","email":"ann@example.com","email_verified":true`},
		},
	}}
}

// A shapedProvider serves a shape, and makes its tokens.
type shapedProvider struct {
	shape providerShape
	key   *jose.JSONWebKey
	fill  *strings.Replacer
	site  string
}

func startShapedProvider(t *testing.T, shape providerShape) *shapedProvider {
	p := &shapedProvider{shape: shape, key: testissuer.NewCompany().Key()}
	server := httptest.NewUnstartedServer(p)
	p.site = "http://" + server.Listener.Addr().String()
	public := string(expect.Value(p.key.Public().MarshalJSON())(t))
	p.fill = strings.NewReplacer("{site}", p.site, "{key}", strings.Trim(public, "{}"))
	server.Start()
	t.Cleanup(server.Close)
	return p
}

func (p *shapedProvider) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if document, exists := p.shape.documents[req.URL.Path]; exists {
		fmt.Fprint(w, p.fill.Replace(document))
		return
	}
	for i, token := range p.shape.tokens {
		if req.URL.Path == "/tokeninfo" && req.Header.Get("Authorization") == "Bearer "+opaqueToken(i) && token.claims != "" {
			fmt.Fprintf(w, `{%s,"exp":"%d"}`, token.claims, time.Now().Add(time.Hour).Unix())
			return
		}
	}
	http.Error(w, `{"error":"invalid_token","error_description":"Invalid Value"}`, http.StatusBadRequest)
}

func opaqueToken(i int) string { return fmt.Sprintf("ya29.opaque-%d", i) }

func (p *shapedProvider) token(t *testing.T, i int) string {
	shape := p.shape.tokens[i]
	if p.shape.isOpaque && shape.mediaType == "" {
		return opaqueToken(i)
	}
	options := new(jose.SignerOptions)
	if shape.mediaType != "-" { // That stands for a header without typ.
		options.WithType(jose.ContentType(cmp.Or(shape.mediaType, "JWT")))
	}
	payload := fmt.Sprintf(`{%s,"iat":%d,"exp":%d}`, p.fill.Replace(shape.claims), time.Now().Unix(), time.Now().Add(time.Hour).Unix())
	expect.Equal(t, json.Valid([]byte(payload)), true)
	signer := expect.Value(jose.NewSigner(jose.SigningKey{Algorithm: jose.RS256, Key: p.key}, options))(t)
	return expect.Value(expect.Value(signer.Sign([]byte(payload)))(t).CompactSerialize())(t)
}

// block returns the manual's config for the provider, with each of its addresses on this machine.
func (p *shapedProvider) block(t *testing.T) string {
	manual := string(expect.Value(os.ReadFile("../../../../docs/team.md"))(t))
	found := regexp.MustCompile(`(?s)\*\*` + p.shape.heading + "\\.\\*\\*.*?```hcl\n(.*?)```").FindStringSubmatch(manual)
	if found == nil {
		t.Fatalf("the manual has no block for %s", p.shape.heading)
	}
	return regexp.MustCompile(`https://[^/"]+`).ReplaceAllString(strings.NewReplacer(p.shape.edit...).Replace(found[1]), p.site)
}

func TestTheManualsBlockForEachProviderTakesItsTokensAndNoNearMiss(t *testing.T) {
	t.Parallel()
	for _, shape := range providerShapes() {
		t.Run(shape.name, func(t *testing.T) {
			t.Parallel()
			provider := startShapedProvider(t, shape)
			d := newDesk(t, testserver.Start(t, testserver.HTTP).Entry("s")+provider.block(t))
			p := d.serveTeam()
			for i, token := range shape.tokens {
				logged := len(p.stderr.String())
				answer := p.modernCall("s_echo", "{}", "", bearing(provider.token(t, i))...)
				if answer.status != token.status {
					t.Fatalf("%s: got %d, want %d\n%s", token.what, answer.status, token.status, p.stderr.String()[logged:])
				}
				expect.Contains(t, answer.body, token.told)
				await.Until(t, token.what+": "+token.why, func() bool { return strings.Contains(p.stderr.String()[logged:], token.why) })
				if token.person != "" {
					await.Until(t, "the history names "+token.person, func() bool {
						return slices.ContainsFunc(d.history(), func(line audit.Line) bool { return line.Person == token.person })
					})
				}
			}
		})
	}
}
