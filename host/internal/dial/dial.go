// Package dial starts what has been resolved: plugins, and sessions through them.
package dial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/authrelay"
	"github.com/mooring/mooring/host/internal/packages"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/plugin/settings"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/printable"
)

// A Dialer holds what all of a host's connections share, across reloads.
type Dialer struct {
	Pool     *launch.Pool
	Logins   *authrelay.Queue
	Packages *packages.Store
	Redactor *redact.Redactor
	Log      hclog.Logger
	// StateDir is looked for only when something needs it.
	StateDir func() (string, error)
	// Identity is what servers are told of the client. Without a name, it is Mooring's own.
	Identity mcp.Implementation

	// PersonalKey is that of host.Options, and may be nil.
	PersonalKey func(ctx context.Context, subject, server, name string) (string, error)

	SubjectTokens SubjectTokens

	approver atomic.Pointer[launch.Handle]
}

// KeepApprover takes over a handle, and releases the previous one. In this way a plugin
// that has a page or a window open keeps it between questions.
func (d *Dialer) KeepApprover(plugin *launch.Handle) {
	if before := d.approver.Swap(plugin); before != nil {
		before.Release()
	}
}

// Start starts a plugin, unless it is running, and checks its settings.
func (d *Dialer) Start(ctx context.Context, kind wire.Kind, plugin resolve.Plugin) (*launch.Handle, error) {
	if plugin.Err != nil {
		return nil, plugin.Err
	}
	process, release, err := d.Pool.Get(ctx, plugin.Spec)
	if err != nil {
		return nil, err
	}
	contract, err := process.Description.Negotiate(kind)
	if err != nil {
		err = process.Explain(err)
	} else {
		settings.LearnSecrets(contract.Schema, plugin.HostSettings, d.Redactor)
		err = checkSettings(plugin.Use, contract.Schema, plugin.Settings)
	}
	if err != nil {
		release()
		return nil, err
	}
	return &launch.Handle{Process: process, Settings: plugin.Settings, Release: release}, nil
}

// Resolve fills in an entry's references, and completes its sandbox. If its package is locked, the command
// becomes that of the installed program.
func (d *Dialer) Resolve(ctx context.Context, r *resolve.Resolver, target resolve.Target) (resolve.Connection, error) {
	c, err := r.Connection(ctx, target)
	c.Server.ClientName = cmp.Or(d.Identity.Title, d.Identity.Name)
	if err != nil || c.Err != nil || c.Server.Command == nil {
		return c, cmp.Or(err, c.Err)
	}
	entry := packageEntry(c, r, target)
	if err := r.Confine(c.Server.Command, target); err != nil {
		return c, err
	}
	c.Server.Command, err = d.Packages.Command(ctx, entry, c.Package)
	return c, err
}

// Relay starts a server's auth plugin, so that a mistake in its settings shows at once.
func (d *Dialer) Relay(
	ctx context.Context, c resolve.Connection, scope config.Scope, cfg *config.Config,
) (*authrelay.Relay, error) {
	dir, err := d.StateDir()
	if err != nil {
		return nil, err
	}
	start := func(ctx context.Context) (*launch.Handle, error) { return d.startAuth(ctx, c.Auth, scope) }
	login := "login " + printable.Word(c.Server.Name)
	if c.Server.Subject != "" {
		login += " --user " + printable.Word(c.Server.Subject)
	}
	relay := &authrelay.Relay{
		Server:       c.Server,
		StateDir:     dir,
		Plugin:       launch.NewKeeper(start),
		Logins:       d.Logins,
		Redactor:     d.Redactor.For(c.KeysOf),
		LoginCommand: CommandLine(cfg, login),
	}
	if c.Server.Subject != "" && c.Auth.Use.ExchangesToken() {
		relay.SubjectToken = func() string { return d.SubjectTokens.get(c.Server.Subject) }
	}
	return relay, relay.Use(ctx, func(*wire.AuthClient) error { return nil })
}

// startAuth refuses a plugin that might give one person another's login.
func (d *Dialer) startAuth(ctx context.Context, plugin resolve.Plugin, scope config.Scope) (*launch.Handle, error) {
	handle, err := d.Start(ctx, wire.Auth, plugin)
	if err != nil || scope != config.ScopeUser {
		return handle, err
	}
	if contract, _ := handle.Process.Description.Negotiate(wire.Auth); !contract.KeepsLoginsApart {
		handle.Release()
		const message = `%v does not declare that it keeps logins apart, which scope = "user" needs; ` +
			`ask its vendor for a build that does`
		return nil, fmt.Errorf(message, plugin.Spec)
	}
	return handle, nil
}

// Fetch is for [resolve.Resolver].
func (d *Dialer) Fetch(ctx context.Context, store resolve.Plugin, key string) (value string, err error) {
	err = d.UseStore(ctx, store, func(c *wire.SecretsClient) (err error) {
		value, err = c.Get(ctx, key)
		return err
	})
	return value, err
}

// UseStore calls f with the plugin of a secret store.
func (d *Dialer) UseStore(ctx context.Context, store resolve.Plugin, f func(*wire.SecretsClient) error) error {
	plugin, err := d.Start(ctx, wire.Secrets, store)
	if err != nil {
		return err
	}
	defer plugin.Release()
	if err = f(wire.NewSecretsClient(plugin.Process.Conn, plugin.Settings)); errors.Is(err, wire.ErrPluginLost) {
		return plugin.Process.Explain(err)
	}
	return err
}
