package daemon

import (
	"crypto/tls"
	"errors"
	"fmt"
	"reflect"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/host/config"
)

// access says who may use the daemon: commands with this identity, the holders of these tokens, and the people of
// this provider.
type access struct {
	identity *control.Identity
	tokens   []clientToken
	oidc     *sso.Settings
	database *database
	// certificate is nil unless the daemon serves HTTPS.
	certificate *tls.Certificate
}

func (d *Daemon) accessFor(cfg *config.Config) (a *access, err error) {
	a = &access{identity: new(control.IdentityOf(cfg))}
	if d.flags.Listen == "" {
		return a, nil
	}
	if a.certificate, err = d.loadCertificate(); err != nil {
		return nil, err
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
		if a.oidc, err = resolveOIDC(cfg, d.flags.PublicURL, references); err != nil {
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
	return d.web.mcp.SetTokens(forGateway(a.tokens))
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
