package account

import (
	"context"
	"errors"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/sdk"
)

// unlinkServer asks for no right, since a person can take back what is theirs at a server that they have lost.
func (p *Page) unlinkServer(v *visit, s *session) error {
	name := v.req.PathValue("server")
	server := p.personalServer(name)
	if server == nil {
		return unknownServer
	}
	err := p.unlink(context.WithoutCancel(v.req.Context()), s, server)
	if err != nil {
		p.Log.Warn("an account was not wholly unlinked", "server", name, "subject", s.Subject, "error", err)
	} else {
		p.Log.Info("an account was unlinked", "server", name, "subject", s.Subject)
	}
	v.reportAt(Path, report{Server: name, Deed: unlinking, Cause: causeOf(err)})
	return nil
}

// unlink removes the keys last, since the entry's auth plugin cannot be asked without them.
func (p *Page) unlink(ctx context.Context, s *session, server *config.Server) error {
	run, err := p.runOf(s)
	if err != nil {
		return err
	}
	if takesLogin(server) {
		if err := codeLogins.put(ctx, p.Store, accountID(s.Subject, server.Name), nil); err != nil {
			return err
		}
		if err := run.Logout(ctx, server.Name); err != nil && !meansNoLogin(err) {
			return err
		}
	}
	if keys, err := p.Keys.all(ctx, s.Subject, server.Name); keys == nil {
		return err
	} else if err := p.Keys.remove(ctx, s.Subject, server.Name); err != nil {
		return err
	}
	run.LoginChanged(server.Name)
	return nil
}

// meansNoLogin reports whether an auth plugin keeps no login, or cannot be asked for lack of the person's key.
func meansNoLogin(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, sdk.ErrLoginRequired)
}
