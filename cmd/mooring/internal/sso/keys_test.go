package sso

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/auth"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
)

func cannotTell(t *testing.T, p *Provider, token, why string) {
	t.Helper()
	err := verify(p, token)
	expect.Error(t, err, nil, why)
	expect.Equal(t, errors.Is(err, auth.ErrInvalidToken), false)
}

// atOnce fails unless a token is taken without any wait. It is for synctest's clock.
func atOnce(t *testing.T, p *Provider, token string) {
	t.Helper()
	began := time.Now()
	expect.OK(t, verify(p, token))
	expect.Equal(t, time.Since(began), 0)
}

func withStrangeKey(c *testissuer.Company, key jose.JSONWebKey, id int, changed with) string {
	key.KeyID = fmt.Sprint(id)
	return testissuer.Sign(jose.SigningKey{Algorithm: jose.RS256, Key: key}, "JWT", c.Payload("ann", resource, changed))
}

func TestMadeUpKeysCauseNoStormAndNeverHaveAGoodTokenCalledInvalid(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		stranger := *testissuer.NewCompany().Key()
		var senders sync.WaitGroup
		for i := range 60 {
			senders.Go(func() {
				time.Sleep(time.Duration(i) * 100 * time.Millisecond)
				expect.Error(t, verify(p, withStrangeKey(c, stranger, i, nil)), nil)
			})
		}
		senders.Wait()
		expect.Equal(t, c.Requests.Load(), 1+fetchBurst)

		old := c.Token("ann", resource, nil)
		c.Rotate()
		cannotTell(t, p, c.Token("ann", resource, nil), "only just been asked")
		time.Sleep(fetchInterval)
		expect.OK(t, verify(p, c.Token("ann", resource, nil)))
		expect.Error(t, verify(p, old), auth.ErrInvalidToken, "no key")
	})
}

func TestStaleTokensSpendNothingOfTheAllowanceForKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		expect.OK(t, verify(p, c.Token("ann", resource, nil)))
		time.Sleep(time.Second)
		withdrawn, anHourAgo := *testissuer.NewCompany().Key(), fmt.Sprint(time.Now().Add(-time.Hour).Unix())
		for i := range 20 {
			expect.Error(t, verify(p, withStrangeKey(c, withdrawn, i, with{"iat": anHourAgo})), auth.ErrInvalidToken)
			expect.Error(t, verify(p, withStrangeKey(c, withdrawn, i, with{"exp": anHourAgo})), auth.ErrInvalidToken)
		}
		c.Rotate()
		expect.OK(t, verify(p, c.Token("ann", resource, nil)))
	})
}

func TestAWithdrawnKeyStopsWorking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		token := c.Token("ann", resource, nil)
		expect.OK(t, verify(p, token))
		c.Rotate()
		time.Sleep(refreshInterval + time.Second)
		expect.Error(t, verify(p, token), auth.ErrInvalidToken)
	})
}

func TestAProviderThatIsDownOrHangsCostsOnlyUnknownKeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, c := newProvider(Settings{})
		token := c.Token("ann", resource, nil)
		c.Down.Store(true)
		cannotTell(t, p, token, "cannot get the keys")
		c.Down.Store(false)
		expect.OK(t, verify(p, token))

		c.Hung.Store(true)
		for range 200 {
			time.Sleep(7 * time.Second)
			p = New(p.Settings, p, optionsFor(c))
			atOnce(t, p, token)
		}
		c.Rotate()
		cannotTell(t, p, c.Token("ann", resource, nil), "cannot get the keys")
		p.Close()
	})
}

func TestTheLastKnownKeysOutliveARestart(t *testing.T) {
	for name, fail := range map[string]func(*testissuer.Company){
		"down": func(c *testissuer.Company) { c.Down.Store(true) },
		"hung": func(c *testissuer.Company) { c.Hung.Store(true) },
	} {
		t.Run(name, func(t *testing.T) {
			folder := Folder(t.TempDir())
			synctest.Test(t, func(t *testing.T) {
				first, c := newProvider(Settings{})
				opts := optionsFor(c)
				opts.Archive = folder
				verifyAfterRestart := func() error {
					p := New(first.Settings, nil, opts)
					defer p.Close()
					defer synctest.Wait()
					return verify(p, c.Token("ann", resource, nil))
				}
				expect.OK(t, verifyAfterRestart())

				fail(c)
				time.Sleep(24 * time.Hour)
				began := time.Now()
				expect.OK(t, verifyAfterRestart())
				expect.Equal(t, time.Since(began) <= archiveAfter, true)

				time.Sleep(archivedFor)
				expect.Error(t, verifyAfterRestart(), nil, "cannot get the keys")
			})
		})
	}
}

func TestAKeyThatWasWithdrawnDuringARestartIsNotTakenFromTheArchive(t *testing.T) {
	folder := Folder(t.TempDir())
	synctest.Test(t, func(t *testing.T) {
		first, c := newProvider(Settings{})
		opts, token := optionsFor(c), c.Token("ann", resource, nil)
		opts.Archive = folder
		expect.OK(t, verify(New(first.Settings, nil, opts), token))
		synctest.Wait()
		c.Rotate()
		expect.Error(t, verify(New(first.Settings, nil, opts), token), auth.ErrInvalidToken)
	})
}

func TestWhereMetadataAndKeysAreFound(t *testing.T) {
	c := testissuer.NewCompany()
	c.URL = "https://sso.example.com/realm"
	key := expect.Value(c.Key().Public().MarshalJSON())(t)
	metadata := `{"issuer":"https://sso.example.com/realm","jwks_uri":"https://keys.example.com/"}`
	keys := fmt.Sprintf(`{"keys":[{"kid":"next","kty":"of the future"},%s]}`, key)
	for name, test := range map[string]struct {
		site    site
		keysURL string
		why     string
	}{
		"only RFC 8414": {site: site{
			"sso.example.com/.well-known/oauth-authorization-server/realm": metadata, "keys.example.com/": keys,
		}},
		"a web page in place of OpenID's": {site: site{
			"sso.example.com/realm/.well-known/openid-configuration":       "<html>",
			"sso.example.com/.well-known/oauth-authorization-server/realm": metadata, "keys.example.com/": keys,
		}},
		"jwks_url, and an issuer out of reach": {site: site{"inside.example.com/": keys}, keysURL: "https://inside.example.com/"},
		"none":                                 {site: site{}, why: "neither"},
		"another issuer's": {why: `says that its issuer is "https://sso.example.net"`, site: site{
			"sso.example.com/realm/.well-known/openid-configuration": `{"issuer":"https://sso.example.net"}`,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			opts := optionsFor(test.site)
			opts.Log = hclog.New(&hclog.LoggerOptions{Output: &log})
			p := New(Settings{Issuer: c.URL, Resource: resource, KeysURL: test.keysURL}, nil, opts)
			defer p.Close()
			if token := c.Token("ann", resource, nil); test.why != "" {
				cannotTell(t, p, token, test.why)
			} else {
				expect.OK(t, verify(p, token))
				expect.Contains(t, log.String(), "a key of the provider cannot be read", "kid=next")
			}
		})
	}
}

// A site has documents by their hosts and paths.
type site map[string]string

func (s site) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if document, exists := s[req.URL.Host+req.URL.Path]; exists {
		fmt.Fprint(w, document)
	} else {
		http.NotFound(w, req)
	}
}
