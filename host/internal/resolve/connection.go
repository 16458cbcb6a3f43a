package resolve

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// A Target is an entry, and whom an instance of it is for.
type Target struct {
	config.Server
	Project, Subject string
	// Environ, unless nil, takes the place of the host's environment for the entry.
	Environ []string
}

// A Connection is all that goes into one connection to a server.
type Connection struct {
	Server    sdk.Server
	Transport Plugin
	// Auth has no Use if the server has no auth block.
	Auth Plugin
	// Package is what the lock has for the entry, or nil.
	Package *lockfile.Package
	Digest  Digest
	// KeysOf is the subject of the person whose own keys are in the connection, if there is one.
	KeysOf string
	// Err is why Server is incomplete.
	Err error
}

// A Plugin is all that is needed to start the plugin of a block.
type Plugin struct {
	Use      *config.Use
	Spec     launch.Spec
	Settings json.RawMessage
	// HostSettings are Settings without a person's own keys. Only their secrets are masked for everybody.
	HostSettings json.RawMessage
	// Err is why it cannot be started.
	Err error
}

// Connection resolves a target. It fails only if ctx ends first.
func (r *Resolver) Connection(ctx context.Context, target Target) (Connection, error) {
	return async.Interruptibly(ctx, func() (Connection, error) {
		c := r.Begin().connection(target)
		references, f := c.Digest.References, r.fetcher(ctx, min(storeTimeout, target.ConnectTimeout*9/10))
		if r.hasSecrets() {
			c = f.connection(f.begin(), target)
		}
		if target.Scope == config.ScopeUser && target.PersonalKeys() != nil {
			c = f.withPersonalKeys(target, c)
		}
		c.Digest.References = references
		return c, nil
	})
}

// CommandOf returns a target's command without the values of secrets, or nil if it has none. It asks no store.
func (r *Resolver) CommandOf(target Target) (*sdk.Command, error) {
	if target.Command.IsZero() {
		return nil, nil
	}
	c := r.Begin().connection(target)
	return c.Server.Command, c.Err
}

// Plugin resolves a block.
func (r *Resolver) Plugin(ctx context.Context, use *config.Use) Plugin {
	plugin, err := async.Interruptibly(ctx, func() (Plugin, error) { return r.BeginFetching(ctx).plugin(use), nil })
	plugin.Err = cmp.Or(err, plugin.Err)
	return plugin
}

// Unresolved is Plugin without reading a variable: it has no Settings, and only the literal part of env.
func (r *Resolver) Unresolved(use *config.Use) Plugin {
	literals := maps.Clone(r.Registry.Block(use.Plugin).Env)
	maps.DeleteFunc(literals, func(_ string, value config.Value) bool {
		_, literal := value.Literal()
		return !literal
	})
	spec, err := r.Registry.Runnable(use.Plugin)
	spec.Env = r.Begin().environment(environ.Policy{}, nil, literals)
	spec, sandboxErr := r.Begin().withSandbox(spec)
	return Plugin{Use: use, Spec: spec, Err: cmp.Or(err, sandboxErr)}
}

func (p *Pass) connection(target Target) Connection {
	entry := target.Server
	p = p.in(target.Environ)
	p.errs, p.references.Project, p.references.Layer = nil, target.Project, entry.Layer
	c := Connection{Server: p.Server(entry), Package: p.resolver.Registry.PackageOf(entry)}
	c.Err = cmp.Or(p.Err(), p.resolver.Registry.Config.CheckAddress(entry, addressOf(c.Server)))
	if !entry.IsInProcess() {
		c.Transport = p.plugin(registry.Transport(entry))
	}
	if entry.Auth != nil {
		c.Auth = p.plugin(p.resolver.Registry.Config.AuthOf(entry))
	}
	c.Digest.References = c.sumOfReferences()
	c.Server.Subject = target.Subject
	return c
}

func addressOf(s sdk.Server) config.Address {
	if s.Command == nil {
		return config.Address{URL: s.URL}
	}
	return config.Address{Command: append([]string{s.Command.Path}, s.Command.Args...)}
}

func (p *Pass) plugin(use *config.Use) Plugin {
	settings, settingsErr := use.ResolveSettings(p.references)
	spec, err := p.resolver.Registry.Runnable(use.Plugin)
	if err == nil {
		spec, err = p.host.WithEnv(spec)
	}
	return Plugin{Use: use, Spec: spec, Settings: settings, HostSettings: settings, Err: cmp.Or(settingsErr, err)}
}
