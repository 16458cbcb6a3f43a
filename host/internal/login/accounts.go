// Package login signs people in to servers and out again: by a host's methods, by the tool that a server shows until
// its person has signed in, and by a page of the embedder's. The auth plugins keep the logins themselves.
package login

import (
	"context"
	"errors"
	"fmt"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/authrelay"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/host/internal/request"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/plugin/pendinglogin"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/suggest"
	"github.com/mooring/mooring/sdk"
)

// Accounts are the logins of one host's callers.
type Accounts struct {
	life   *async.Life
	dialer *dial.Dialer
	fleet  *fleet.Fleet
	// feed is nil unless the host is one of several replicas.
	feed *feed
	// pending has the logins that go on with no call waiting for them.
	pending async.Table[*fleet.Instance, *pendinglogin.Pending]
}

// New returns the accounts of a fleet. store is nil unless the host is one of several replicas.
func New(life *async.Life, dialer *dial.Dialer, f *fleet.Fleet, store request.Store) *Accounts {
	a := &Accounts{life: life, dialer: dialer, fleet: f}
	dialer.Logins.Log = dialer.Log
	if store != nil {
		a.feed = newFeed(store, a.takeUpFromReplica)
	}
	return a
}

// Login signs a view's person in to a server.
func (a *Accounts) Login(ctx context.Context, v *fleet.View, server string, how sdk.Login) (sdk.LoginStatus, error) {
	var status sdk.LoginStatus
	err := a.use(ctx, v, server, func(auth *wire.AuthClient) error {
		signIn := func(ctx context.Context, ui sdk.LoginUI) (err error) {
			status, err = auth.Login(ctx, sdk.Login{Flow: how.Flow, UI: ui})
			return err
		}
		return a.dialer.Logins.Do(ctx, authrelay.Account(server, v.Subject()), how.UI, a.redactor(v), signIn)
	})
	if err == nil {
		a.Changed(v, server)
	} else { // The plugin may have stored a login all the same.
		a.dialer.Logins.Changed()
	}
	return a.redacted(v, status), err
}

// Status reports on a stored login, without contacting the server.
func (a *Accounts) Status(ctx context.Context, v *fleet.View, server string) (status sdk.LoginStatus, err error) {
	err = a.useStored(ctx, v, server, func(auth *wire.AuthClient) (err error) {
		status, err = auth.Status(ctx)
		return err
	})
	return a.redacted(v, status), err
}

// redactor masks the host's secrets, and the keys that a view's person has entered.
func (a *Accounts) redactor(v *fleet.View) *redact.Redactor {
	return a.dialer.Redactor.For(v.Subject())
}

func (a *Accounts) redacted(v *fleet.View, status sdk.LoginStatus) sdk.LoginStatus {
	status.Detail, status.Account = a.redactor(v).String(status.Detail), a.redactor(v).String(status.Account)
	return status
}

// Logout revokes and forgets a stored login.
func (a *Accounts) Logout(ctx context.Context, v *fleet.View, server string) error {
	err := a.useStored(ctx, v, server, func(auth *wire.AuthClient) error { return auth.Logout(ctx) })
	if err == nil {
		a.dialer.Log.Info("a login was forgotten", authrelay.Details(server, v.Subject())...)
	}
	if !errors.Is(err, errors.ErrUnsupported) {
		a.Changed(v, server)
	}
	return err
}

// Changed takes up a login or a logout, and tells the other replicas.
func (a *Accounts) Changed(v *fleet.View, server string) {
	a.takeUp(v, server)
	if a.feed == nil || v.Subject() == "" {
		return
	}
	if err := a.feed.announce(a.life, server, v.Subject()); err != nil {
		a.dialer.Log.Warn("the other replicas were not told of a login or a logout", "server", server, "error", err)
	}
}

// takeUp has credentials asked for again, and the person's instance keep nothing from before.
func (a *Accounts) takeUp(v *fleet.View, server string) {
	a.dialer.Logins.Changed()
	if s := v.Server(server); s.Usable() && s.Config.Scope == config.ScopeUser {
		s.Instance.Reset()
	}
}

func (a *Accounts) takeUpFromReplica(server, subject string) {
	v := a.fleet.NewView(fleet.Selection{}, fleet.Viewer{Subject: subject})
	_, _ = a.Status(a.life, v, server) // That has the plugin drop a copy of its own.
	a.takeUp(v, server)
}

// use calls f with the auth plugin of a server of the config, whether or not the fleet has that server.
func (a *Accounts) use(ctx context.Context, v *fleet.View, name string, f func(*wire.AuthClient) error) error {
	return a.withEntry(v, name, func(resolver *resolve.Resolver, server config.Server) error {
		return a.useEntry(ctx, v, resolver, server, f)
	})
}

// useStored is use for looking at a stored login or ending it. A person can do that at a disabled server too, since
// their tokens are still good there.
func (a *Accounts) useStored(ctx context.Context, v *fleet.View, name string, f func(*wire.AuthClient) error) error {
	return a.withEntry(v, name, func(resolver *resolve.Resolver, server config.Server) error {
		server.Disabled = server.Disabled && v.Subject() == ""
		return a.useEntry(ctx, v, resolver, server, f)
	})
}

// withEntry calls f with the entry of a name, and makes the error fit for the caller.
func (a *Accounts) withEntry(v *fleet.View, name string, f func(*resolve.Resolver, config.Server) error) error {
	resolver := a.fleet.Current().Resolver
	var names []string
	for _, server := range resolver.Registry.Config.Servers {
		if !v.Selects(&server) {
			continue
		} else if server.Name != name {
			names = append(names, server.Name)
			continue
		}
		if err := f(resolver, server.WithDefaults()); err != nil {
			return failure.Public(failure.Of(name, err), a.redactor(v))
		}
		return nil
	}
	return failure.Public(sdk.Tag(suggest.Unknown("server", name, names), errors.ErrUnsupported), a.redactor(v))
}

func (a *Accounts) useEntry(
	ctx context.Context, v *fleet.View, resolver *resolve.Resolver, server config.Server,
	f func(*wire.AuthClient) error,
) error {
	if err := checkHasLogin(&server, v.Subject()); err != nil {
		return err
	}
	target, err := v.Target(&server)
	if err != nil {
		return err
	}
	c, err := a.dialer.Resolve(ctx, resolver, target)
	if err != nil {
		return err
	}
	relay, err := a.dialer.Relay(ctx, c, server.Scope, resolver.Registry.Config)
	if err != nil {
		return err
	}
	defer relay.Close()
	if err = relay.Use(ctx, f); errors.Is(err, errors.ErrUnsupported) {
		return sdk.Tag(fmt.Errorf("its auth plugin %q keeps no login", server.Auth.Plugin), err)
	}
	return err
}

// checkHasLogin says why a person can have no login of their own at a server, if so.
func checkHasLogin(server *config.Server, subject string) error {
	unsupported := func(reason string) error { return sdk.Tag(errors.New(reason), errors.ErrUnsupported) }
	switch {
	case server.Err != nil:
		return server.Err
	case server.Disabled:
		return unsupported("it is disabled")
	case server.Auth == nil:
		return unsupported(`it has no auth block; add auth "oauth" {} to its entry`)
	case server.Scope != config.ScopeUser && subject != "":
		return unsupported(`it has one login for everybody; for each person to have their own, give it scope = "user"`)
	}
	return nil
}
