package host

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/dial"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/host/internal/waiting"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/plugin/wire"
)

// Plugins are those of one config, for a program that inspects them or asks a person
// without starting a server. They are an [sdk.Approver] and an [sdk.Elicitor].
type Plugins struct {
	resolver  *resolve.Resolver
	dialer    *dial.Dialer
	questions *waiting.List
	standby   func() Person
	// close is nil in those of a host.
	close func()
}

// PluginReport describes a plugin's binary.
type PluginReport struct {
	Name string
	// Path is empty for a bundled plugin.
	Path string
	// State is "bundled", "verified" or "unpinned" if it can be run. Otherwise it is
	// "unlocked", "changed", "missing" or "refused", and Err says why.
	State string
	Err   error
}

// PluginContract is one version of one kind that a plugin serves, and the schema of its settings.
type PluginContract struct {
	Kind    string          `json:"kind"`
	Version uint32          `json:"version"`
	Schema  json.RawMessage `json:"settings,omitempty"`
}

// OpenPlugins reads cfg's lock, and starts nothing. Close what it returns.
func OpenPlugins(cfg *config.Config, opts Options) (*Plugins, error) {
	known, err := registry.Read(cfg, opts.Plugins)
	if err != nil {
		return nil, err
	}
	dialer, closeDialer := dial.New(opts.Logger, opts.Identity, opts.StateDir)
	p := newPlugins(known, opts, dialer, new(waiting.List))
	p.close = closeDialer
	return p, nil
}

func newPlugins(plugins *registry.Registry, opts Options, dialer *dial.Dialer, questions *waiting.List) *Plugins {
	resolver := dialer.NewResolver(plugins, opts.LookupEnv)
	return &Plugins{resolver: resolver, dialer: dialer, questions: questions, standby: opts.Standby}
}

// Close stops the plugins that were started.
func (p *Plugins) Close() { p.close() }

// Folder returns the folder that plugins are dropped into.
func (p *Plugins) Folder() (string, error) { return p.resolver.Registry.Folder() }

// Names returns those that are bundled, in the folder or in the config, sorted.
func (p *Plugins) Names() ([]string, error) { return p.resolver.Registry.Available() }

// Inspect vets a plugin's binary, and does not run it.
func (p *Plugins) Inspect(name string) PluginReport {
	spec, state, err := p.resolver.Registry.Inspect(name)
	if spec.Bundled {
		spec.Path = ""
	}
	return PluginReport{name, spec.Path, state, err}
}

// Describe starts a plugin to ask what it offers.
func (p *Plugins) Describe(ctx context.Context, name string) (version string, contracts []PluginContract, err error) {
	spec, _, err := p.resolver.Registry.Inspect(name)
	if err == nil {
		withEnv := func() (launch.Spec, error) { return p.resolver.BeginFetching(ctx).WithEnv(spec) }
		spec, err = async.Interruptibly(ctx, withEnv)
	}
	if err != nil {
		return "", nil, p.dialer.Redactor.Error(err)
	}
	process, release, err := p.dialer.Pool.Get(ctx, spec)
	if err != nil {
		return "", nil, p.dialer.Redactor.Error(err)
	}
	defer release()
	for _, c := range process.Description.Contracts {
		contracts = append(contracts, PluginContract{string(c.Kind), c.Version, c.Schema})
	}
	return process.Description.Version, contracts, nil
}

// Validate returns what is wrong in the config's entries and in their plugins' settings.
// It reads no variable, and starts only bundled plugins unless thirdParty is set.
func (p *Plugins) Validate(ctx context.Context, thirdParty bool) (problems config.Problems) {
	add := func(server string, pos config.Pos, err error) {
		found, ok := errors.AsType[config.Problems](err)
		if !ok && err != nil {
			found = config.Problems{{Pos: pos, Message: p.dialer.Redactor.String(err.Error())}}
		}
		for _, problem := range found {
			problem.Server = server
			problems = append(problems, problem)
		}
	}
	for _, s := range p.resolver.Registry.Config.Servers {
		add(s.Name, s.Pos, s.Err)
	}
	for _, use := range p.resolver.Registry.Uses() {
		plugin, hasSettings := p.resolver.Unresolved(use.Block), len(use.Block.Settings) > 0 || use.Kind == wire.Secrets
		if thirdParty || plugin.Spec.Bundled && hasSettings {
			handle, err := p.dialer.Start(ctx, use.Kind, plugin)
			if err == nil {
				handle.Release()
			}
			add(use.Server, use.Block.Pos, err)
		}
	}
	return problems
}
