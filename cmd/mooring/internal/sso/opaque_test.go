package sso

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
)

func TestWhichOpaqueTokensAreRefused(t *testing.T) {
	p, c := newProvider(Settings{})
	defer p.Close()
	person := expect.Value(p.Verify(t.Context(), c.Opaque("ann", resource, with{"iss": "", "exp": ""})))(t)
	expect.Equal(t, person.Subject, "sso.example.com#ann")
	expect.Equal(t, person.Expires.After(time.Now()), true)

	for _, bad := range []struct{ token, why string }{
		{rand.Text(), "does not know it"},
		{strings.Repeat("x", maxOpaqueBytes+1), "longer than"},
		{c.Opaque("ann", "https://other.example.com/mcp", nil), "audience"},
		{c.Opaque("ann", resource, with{"aud": ""}), "audience"},
		{c.Opaque("ann", resource, with{"iss": `"https://other.example.com"`}), "different provider"},
		{c.Opaque("ann", resource, with{"exp": "1"}), "expired"},
		{c.Opaque("ann", resource, with{"token_type": `"Bearer"`, "token_use": `"refresh_token"`}), "refresh token"},
		{c.Opaque("ann", resource, with{"token_type": `"DPoP"`}), "other kind"},
		{c.Opaque("ann", resource, with{"cnf": `{"x5t#S256":"h"}`}), "bound to a key"},
		{c.Opaque("ann", resource, with{"sub": ""}), "whose it is"},
	} {
		err := verify(p, bad.token)
		expect.Error(t, err, auth.ErrInvalidToken, bad.why)
		expect.Lacks(t, err.Error(), bad.token)
	}
}

func TestARefreshTokenOfTheRightClientIsRefused(t *testing.T) {
	agents := []string{"agents"}
	for name, test := range map[string]struct {
		settings Settings
		claims   with
	}{
		"the audience is in another claim": {
			Settings{AudienceClaim: "client_id", Audiences: agents}, with{"client_id": `"agents"`},
		},
		"the audience is the agents' client": {Settings{AgentClientID: "agents", Audiences: agents}, with{}},
		"the audience is the token's client": {Settings{Audiences: agents}, with{"client_id": `"agents"`}},
	} {
		t.Run(name, func(t *testing.T) {
			p, c := newProvider(test.settings)
			defer p.Close()
			expect.Error(t, verify(p, c.Opaque("ann", "agents", test.claims)), auth.ErrInvalidToken, "refresh token")
			test.claims["token_type"] = `"Bearer"`
			expect.OK(t, verify(p, c.Opaque("ann", "agents", test.claims)))
		})
	}
}

func TestAnOpaqueTokenIsAskedAboutOnceAndStopsWhenRevoked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		defer p.Close()
		token := c.Opaque("ann", resource, nil)
		var callers sync.WaitGroup
		for range 32 {
			callers.Go(func() { expect.OK(t, verify(p, token)) })
		}
		callers.Wait()
		expect.Equal(t, c.Requests.Load(), 2) // The first was for the metadata.

		c.Revoke(token)
		time.Sleep(askAgainAfter + time.Second)
		expect.Error(t, verify(p, token), auth.ErrInvalidToken, "revoked")
	})
}

func TestAProviderThatHangsHoldsUpNoKnownToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		defer p.Close()
		token := c.Opaque("ann", resource, nil)
		expect.OK(t, verify(p, token))

		c.Hung.Store(true)
		cannotTell(t, p, c.Opaque("bob", resource, nil), "cannot ask the provider")
		for range 100 {
			time.Sleep(7 * time.Second)
			atOnce(t, p, token)
		}
		c.Revoke(token)
		c.Hung.Store(false)
		time.Sleep(requestTimeout + askAgainAfter + time.Second)
		expect.Error(t, verify(p, token), auth.ErrInvalidToken, "revoked")
	})
}

func TestAnOutageProlongsNoToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		defer p.Close()
		token := c.Opaque("ann", resource, with{"exp": fmt.Sprint(time.Now().Add(100 * time.Second).Unix())})
		expect.OK(t, verify(p, token))
		c.Down.Store(true)
		time.Sleep(100 * time.Second)
		expect.Error(t, verify(p, token), auth.ErrInvalidToken, "expired")
	})
}

func TestAnUnusedTokenIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		defer p.Close()
		expect.OK(t, verify(p, c.Opaque("ann", resource, nil)))
		expect.Error(t, verify(p, "made-up"), auth.ErrInvalidToken)
		time.Sleep(forgetAfter + 2*askAgainAfter)
		synctest.Wait()
		expect.Equal(t, len(p.opaque.known), 0)
	})
}

func TestMadeUpTokensCauseNoStormAndHoldUpNoKnownOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		defer p.Close()
		token := c.Opaque("ann", resource, nil)
		expect.OK(t, verify(p, token))
		for range 10 * missBurst {
			expect.Error(t, verify(p, rand.Text()), nil)
		}
		expect.Equal(t, c.Requests.Load(), 2+missBurst)
		atOnce(t, p, token)
		cannotTell(t, p, c.Opaque("bob", resource, nil), "too many unknown tokens")
	})
}

func TestANewClientSecretIsUsedAndKnownTokensAreKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		right, c := newProvider(Settings{})
		known, s := c.Opaque("ann", resource, nil), right.Settings
		expect.OK(t, verify(right, known))

		s.ClientSecret = "wrong"
		wrong := New(s, right, optionsFor(c))
		cannotTell(t, right, c.Opaque("bob", resource, nil), "check client_id and client_secret")
		atOnce(t, wrong, known)

		s.ClientSecret = testissuer.ClientSecret
		defer New(s, wrong, optionsFor(c)).Close()
		expect.OK(t, verify(right, c.Opaque("bob", resource, nil)))
	})
}
