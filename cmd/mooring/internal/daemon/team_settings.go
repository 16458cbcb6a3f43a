package daemon

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
)

const (
	minKeyLength = 32
	makeAKey     = "of at least 32 characters, the same at each replica; make one with: openssl rand -base64 32"
)

func serveKey() string { return strings.TrimSpace(os.Getenv(environ.ServeKey)) }

// resolveAll resolves each value that is set into its place.
func resolveAll(references config.Resolver, values map[*string]config.Value) error {
	for place, value := range values {
		if value.IsZero() {
			continue
		}
		text, err := value.Resolve(references)
		if *place = strings.TrimSpace(text); err != nil {
			return err
		} else if *place == "" {
			return fmt.Errorf("%s is empty", value)
		}
	}
	return nil
}

// resolveOIDC returns the settings of an oidc block, for an endpoint at publicURL.
func resolveOIDC(cfg *config.Config, publicURL string, references config.Resolver) (*sso.Settings, error) {
	switch {
	case publicURL == "":
		return nil, errors.New("it needs --public-url, the address at which clients reach this endpoint, " +
			"such as https://mcp.example.com")
	case len(serveKey()) < minKeyLength:
		return nil, fmt.Errorf("it needs $%s, %s", environ.ServeKey, makeAKey)
	}
	block := cfg.OIDC
	s := &sso.Settings{
		Resource:      publicURL + mcpPath,
		Audiences:     make([]string, len(block.Audiences)),
		OtherIssuers:  make([]string, len(block.OtherIssuers)),
		Tenants:       tenantsOf(cfg.Clients),
		AudienceClaim: block.AudienceClaim,
		SubjectClaim:  block.SubjectClaim,
		NameClaim:     block.NameClaim,
		Scopes:        block.Scopes,
	}
	values := map[*string]config.Value{
		&s.Issuer:        block.Issuer,
		&s.ClientID:      block.ClientID,
		&s.ClientSecret:  block.ClientSecret,
		&s.AgentClientID: block.AgentClientID,
		&s.KeysURL:       block.KeysURL,
		&s.TokenInfoURL:  block.TokenInfoURL,
	}
	addList(values, s.Audiences, block.Audiences)
	addList(values, s.OtherIssuers, block.OtherIssuers)
	if err := resolveAll(references, values); err != nil {
		return nil, err
	}
	s.Audiences = slices.DeleteFunc(s.Audiences, func(audience string) bool { return audience == "" })
	return s, s.Check()
}

// addList gives each of a list's values its place in texts, which has the same length.
func addList(values map[*string]config.Value, texts []string, list []config.Value) {
	for i, value := range list {
		values[&texts[i]] = value
	}
}

// tenantsOf returns the tenants that client blocks name, sorted.
func tenantsOf(clients []config.Client) (tenants []string) {
	for _, client := range clients {
		if tenant, isNamed := client.Claims["tid"]; isNamed {
			tenants = append(tenants, tenant)
		}
	}
	slices.Sort(tenants)
	return slices.Compact(tenants)
}

// database is the config's store, resolved.
type database struct {
	url  string
	keys []string
}

func resolveDatabase(block *config.Database, references config.Resolver) (*database, error) {
	db := &database{keys: make([]string, 1+len(block.OtherKeys))}
	values := map[*string]config.Value{&db.url: block.URL, &db.keys[0]: block.SealingKey()}
	addList(values, db.keys[1:], block.OtherKeys)
	if err := resolveAll(references, values); err != nil {
		return nil, err
	} else if len(db.keys[0]) < minKeyLength {
		return nil, fmt.Errorf("it needs store_key or $%s, %s", environ.ServeKey, makeAKey)
	}
	return db, nil
}
