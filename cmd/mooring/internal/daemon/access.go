package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/sdk"
)

// access says who may use the daemon: commands with this identity, the holders of these tokens, and the people of
// this provider.
type access struct {
	identity *control.Identity
	tokens   []gateway.Token
	oidc     *sso.Settings
	database *database
}

func (d *Daemon) accessFor(cfg *config.Config) (a *access, err error) {
	a = &access{identity: new(control.IdentityOf(cfg))}
	if d.flags.Listen == "" {
		return a, nil
	}
	references, done := cfg.Resolver(nil), func() {}
	if cfg.Clients != nil || cfg.OIDC != nil || cfg.Database != nil {
		if references, done, err = d.references(cfg); err != nil {
			return nil, err
		}
	}
	defer done()
	if a.tokens, err = d.tokens(cfg, references); err != nil {
		return nil, err
	}
	if cfg.OIDC != nil {
		if a.oidc, err = resolveOIDC(cfg.OIDC, d.flags.PublicURL, references); err != nil {
			return nil, fmt.Errorf("%v: oidc: %w", cfg.OIDC.Pos, err)
		}
	}
	if cfg.Database != nil {
		if a.database, err = resolveDatabase(cfg.Database, references); err != nil {
			return nil, fmt.Errorf("%v: store: %w", cfg.Database.Pos, err)
		}
	}
	if was := d.access.Load(); was != nil && !reflect.DeepEqual(was.database, a.database) {
		return nil, errors.New("store or its keys have changed, and that takes a restart")
	}
	return a, nil
}

func (d *Daemon) setAccess(a *access) error {
	d.access.Store(a)
	if d.web == nil {
		return nil
	}
	d.setProvider(a.oidc)
	return d.web.mcp.SetTokens(a.tokens)
}

// pause lets no command attach and no request in until resume is called, so that
// nobody meets the servers of one config with the rights of another.
func (d *Daemon) pause() (resume func()) {
	anonymous := *d.access.Load()
	anonymous.identity = nil
	d.access.Store(&anonymous)
	if d.web == nil {
		return func() {}
	}
	return d.web.mcp.Pause()
}

// tokens resolves who may use the endpoint.
func (d *Daemon) tokens(cfg *config.Config, references config.Resolver) ([]gateway.Token, error) {
	if d.flags.NoAuth && (len(cfg.Clients) > 0 || cfg.OIDC != nil) {
		return nil, errors.New("--no-auth would lift the limits of the config's client blocks; drop one or the other")
	} else if d.flags.NoAuth {
		return []gateway.Token{{Name: "http", Anonymous: true, Operator: true}}, nil
	}
	var tokens []gateway.Token
	if secret := strings.TrimSpace(os.Getenv(environ.ServeToken)); secret != "" {
		tokens = append(tokens, gateway.Token{Name: "http", Secret: secret, Operator: true})
	}
	for _, client := range cfg.Clients {
		token := tokenOf(client)
		if client.Claims != nil {
			tokens = append(tokens, token)
			continue
		}
		where := fmt.Sprintf("%v: client %q", client.Pos, client.Name)
		secret, err := client.Token.Resolve(references)
		if kept := d.tokenInForce(client); kept != "" && storeFailed(client, err) {
			const text = "%s: its token is still accepted, since its store could not be asked: %v"
			d.streams.Stderr.Warn(text, where, err)
			secret = kept
		}
		if secret = strings.TrimSpace(secret); secret == "" {
			return nil, fmt.Errorf("%s: %w", where, cmp.Or(err, errors.New("its token is empty")))
		}
		for _, other := range tokens {
			if other.Secret == secret {
				return nil, fmt.Errorf("%s: its token is also that of %q; give each its own", where, other.Name)
			}
		}
		token.Secret = secret
		tokens = append(tokens, token)
	}
	return tokens, nil
}

// tokenOf returns the rights of a client block, without its secret.
func tokenOf(client config.Client) gateway.Token {
	return gateway.Token{
		Name: client.Name, Claims: client.Claims,
		Servers: client.Servers, Tools: client.Tools, Resources: client.Resources, Prompts: client.Prompts,
	}
}

// TokensOf returns the rights of a config's client blocks, without their secrets.
func TokensOf(cfg *config.Config) (tokens []gateway.Token) {
	for _, client := range cfg.Clients {
		tokens = append(tokens, tokenOf(client))
	}
	return tokens
}

func storeFailed(client config.Client, err error) bool {
	return err != nil && client.Token.Secrets() != nil && !errors.Is(err, sdk.ErrNoSecret)
}

// tokenInForce returns the secret that is now accepted from a client, or "" if the client's block names another token
// than before.
func (d *Daemon) tokenInForce(client config.Client) string {
	unchanged := func(old config.Client) bool {
		return old.Name == client.Name && old.Token.String() == client.Token.String()
	}
	if cfg := d.config.Load(); cfg == nil || !slices.ContainsFunc(cfg.Clients, unchanged) {
		return ""
	}
	for _, token := range d.access.Load().tokens {
		if token.Name == client.Name {
			return token.Secret
		}
	}
	return ""
}

// revokeDeleted withdraws each token of the config in force whose variable, file or secret is gone or
// empty, and returns the names of their clients. A token does not count as deleted if its file does not parse, or if
// its store fails.
func (d *Daemon) revokeDeleted() (clients []string) {
	cfg, next := d.config.Load(), *d.access.Load()
	references, done, err := d.references(cfg)
	if err != nil { // The lock cannot be read, and without it no store can.
		references, done = cfg.Resolver(nil), func() {}
	}
	defer done()
	for _, client := range cfg.Clients {
		secret, err := client.Token.Resolve(references)
		isUnparsed := errors.As(err, new(config.Problem)) || errors.As(err, new(config.Problems))
		if strings.TrimSpace(secret) != "" || isUnparsed || storeFailed(client, err) {
			continue
		}
		isClients := func(t gateway.Token) bool { return t.Name == client.Name && t.Claims == nil }
		if i := slices.IndexFunc(next.tokens, isClients); i >= 0 {
			next.tokens = slices.Delete(slices.Clone(next.tokens), i, i+1)
			clients = append(clients, client.Name)
		}
	}
	_ = d.setAccess(&next) // Tokens that are unchanged cannot fail.
	return clients
}
