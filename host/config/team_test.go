package config_test

import (
	"testing"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestATeamsConfigIsRead(t *testing.T) {
	c := load(t, "testdata/samples/team.hcl")
	engineers, everybody := c.Clients[0], c.Clients[1]
	expect.Equal(t, engineers.Claims, map[string]string{"groups": "eng", "realm.verified": "true"})
	expect.Equal(t, []bool{engineers.Tools.Allows("tracker_get"), engineers.Tools.Allows("tracker_delete_all")}, []bool{true, false})
	expect.Equal(t, everybody.Claims, map[string]string{})
	expect.Equal(t, everybody.Tools.Allows("tracker_get"), false)
	expect.Equal(t, []string{c.OIDC.Audiences[0].String(), c.OIDC.SubjectClaim, c.OIDC.Scopes[1]}, []string{"api://mooring", "oid", "groups"})
}

func TestMistakesInATeamsConfigAreNamed(t *testing.T) {
	const oidc = "oidc { issuer = \"https://sso.example.com\" }\n"
	for text, want := range map[string]string{
		`oidc {}`: ":1: oidc: it needs an issuer",
		"oidc {\nissuer = \"i\"\nclient_secret = \"s\"\n}":     "client_secret needs client_id",
		"oidc {\nissuer = \"i\"\nscopes = [\"a b\"]\n}":        "one word",
		`client "c" { claims = {} }`:                           "need an oidc block",
		oidc + `client "c" {}`:                                 "needs a token",
		oidc + "client \"c\" {\nclaims = {}\ntoken = \"t\"\n}": "both a token and claims",
		oidc + `client "c" { claims = { groups = ["a"] } }`:    "a claim takes one value",
		oidc + `client "c" { claims = { groups = null } }`:     "a claim takes one value",
		oidc + `client "c" { claims = "eng" }`:                 "claims",
		`store_key = "k"`:                                      "need store",
	} {
		_, err := config.Parse("m.hcl", []byte(text))
		wantError(t, err, want)
	}
}
