package daemon

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/sdk"
)

// A clientToken is a caller's rights, with the secrets by which that caller is known.
type clientToken struct {
	// rights has no secret.
	rights  gateway.Token
	secrets []clientSecret
}

type clientSecret struct {
	// written is the value as the config has it, with its references. It is empty for that of the environment.
	written, text string
}

func forGateway(tokens []clientToken) (all []gateway.Token) {
	for _, t := range tokens {
		token := t.rights
		for i, secret := range t.secrets {
			if i == 0 {
				token.Secret = secret.text
			} else {
				token.OtherSecrets = append(token.OtherSecrets, secret.text)
			}
		}
		all = append(all, token)
	}
	return all
}

// tokens resolves who may use the endpoint.
func (d *Daemon) tokens(cfg *config.Config, references config.Resolver) ([]clientToken, error) {
	if d.flags.NoAuth && (len(cfg.Clients) > 0 || cfg.OIDC != nil) {
		return nil, errors.New("--no-auth would lift the limits of the config's client blocks; drop one or the other")
	} else if d.flags.NoAuth {
		return []clientToken{{rights: gateway.Token{Name: "http", Anonymous: true, Operator: true}}}, nil
	}
	var tokens []clientToken
	owners := map[string]string{}
	if text := strings.TrimSpace(os.Getenv(environ.ServeToken)); text != "" {
		tokens = append(tokens, clientToken{gateway.Token{Name: "http", Operator: true}, []clientSecret{{text: text}}})
		owners[text] = "http"
	}
	for _, client := range cfg.Clients {
		token := clientToken{rights: tokenOf(client)}
		for _, value := range client.Tokens {
			secret, err := d.secretOf(client, value, references)
			owner, isTaken := owners[secret.text]
			switch {
			case client.Claims != nil, token.has(secret.text): // Two places may hold one token between two rotations.
				continue
			case err == nil && isTaken:
				err = fmt.Errorf("its token is also that of %q; give each its own", owner)
			}
			if err != nil {
				return nil, fmt.Errorf("%v: client %q: %w", client.Pos, client.Name, err)
			}
			owners[secret.text], token.secrets = client.Name, append(token.secrets, secret)
		}
		tokens = append(tokens, token)
	}
	return tokens, nil
}

func (t clientToken) has(text string) bool {
	return slices.ContainsFunc(t.secrets, func(s clientSecret) bool { return s.text == text })
}

// secretOf makes do with the secret in force if its store cannot be asked.
func (d *Daemon) secretOf(client config.Client, value config.Value, references config.Resolver) (clientSecret, error) {
	text, err := value.Resolve(references)
	if kept := d.secretInForce(client.Name, value); kept != "" && storeFailed(value, err) {
		const warning = "%v: client %q: its token is still accepted, since its store could not be asked: %v"
		d.streams.Stderr.Warn(warning, client.Pos, client.Name, err)
		text = kept
	}
	if text = strings.TrimSpace(text); text == "" {
		return clientSecret{}, cmp.Or(err, errors.New("its token is empty"))
	}
	return clientSecret{value.String(), text}, nil
}

// tokenOf returns the rights of a client block, without its secret.
func tokenOf(client config.Client) gateway.Token {
	return gateway.Token{
		Name: client.Name, Claims: client.Claims,
		Servers: client.Servers, Tools: client.Tools, Resources: client.Resources, Prompts: client.Prompts,
		ApprovesOwnCalls: client.ApprovesOwnCalls,
	}
}

// TokensOf returns the rights of a config's client blocks, without their secrets.
func TokensOf(cfg *config.Config) (tokens []gateway.Token) {
	for _, client := range cfg.Clients {
		tokens = append(tokens, tokenOf(client))
	}
	return tokens
}

func storeFailed(value config.Value, err error) bool {
	return err != nil && value.Secrets() != nil && !errors.Is(err, sdk.ErrNoSecret)
}

// secretInForce returns what is now accepted from a client for one of its values, or "" if that value is new.
func (d *Daemon) secretInForce(client string, value config.Value) string {
	inForce := d.access.Load()
	if inForce == nil {
		return ""
	}
	for _, token := range inForce.tokens {
		for _, secret := range token.secrets {
			if token.rights.Name == client && secret.written == value.String() {
				return secret.text
			}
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
	deleted := map[string]bool{}
	for _, client := range cfg.Clients {
		for _, value := range client.Tokens {
			text, err := value.Resolve(references)
			isUnparsed := errors.As(err, new(config.Problem)) || errors.As(err, new(config.Problems))
			deleted[value.String()] = strings.TrimSpace(text) == "" && !isUnparsed && !storeFailed(value, err)
		}
	}
	inForce := next.tokens
	next.tokens = nil
	for _, token := range inForce {
		left := slices.DeleteFunc(slices.Clone(token.secrets), func(s clientSecret) bool { return deleted[s.written] })
		hasLost := len(left) < len(token.secrets)
		if hasLost {
			clients = append(clients, token.rights.Name)
		}
		if !hasLost || len(left) > 0 {
			next.tokens = append(next.tokens, clientToken{token.rights, left})
		}
	}
	_ = d.setAccess(&next) // Tokens that are unchanged cannot fail.
	return clients
}
