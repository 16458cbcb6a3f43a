// Package resolve turns config entries into what a plugin needs, and teaches the
// redactor every secret that it meets on the way.
package resolve

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/secret/redact"
)

// A Resolver serves one config. It reads variables and files anew on each call.
type Resolver struct {
	Registry *registry.Registry
	Redactor *redact.Redactor
	// Fetch gets a secret from the plugin of its store.
	Fetch func(ctx context.Context, store Plugin, key string) (string, error)
	// PersonalKey is that of host.Options, and may be nil.
	PersonalKey func(ctx context.Context, subject, server, name string) (string, error)
	// StateDir is asked only for a sandbox or a home.
	StateDir func() (string, error)

	lookup          func(string) (string, bool)
	referenced      func() map[string]bool
	hasSecrets      func() bool
	databasePlugins func() []string
}

// New returns a resolver. A nil lookup means the process's environment.
func New(plugins *registry.Registry, lookup func(string) (string, bool), redactor *redact.Redactor) *Resolver {
	if lookup == nil {
		lookup = os.LookupEnv
	}
	hasSecrets := sync.OnceValue(func() bool { return plugins.Config.Secrets() != nil })
	referenced := sync.OnceValue(func() map[string]bool {
		names := map[string]bool{}
		for _, name := range plugins.Config.Variables() {
			names[name] = true
		}
		for _, server := range plugins.Config.Servers {
			for _, name := range slices.Concat(leftToProgram(server), server.PersonalKeys()) {
				names[name] = true
			}
		}
		return names
	})
	return &Resolver{
		Registry: plugins, Redactor: redactor,
		lookup: lookup, referenced: referenced, hasSecrets: hasSecrets,
		databasePlugins: sync.OnceValue(plugins.Config.DatabasePlugins),
	}
}

// leftToProgram returns the variables of a server's env that its arguments refer to, for its program to fill in.
func leftToProgram(s config.Server) (names []string) {
	for name := range s.Env {
		refersToIt := func(arg config.Value) bool { return strings.Contains(arg.String(), "${"+name+"}") }
		if slices.ContainsFunc(s.Args, refersToIt) {
			names = append(names, name)
		}
	}
	return names
}

// A Pass resolves several values against one reading of each variable, and
// gathers their errors.
type Pass struct {
	resolver *Resolver
	// redactor learns the secrets that the pass recognizes in resolved values.
	redactor   *redact.Redactor
	references config.Resolver
	errs       []error
	// environ returns what children inherit from.
	environ func() []string
	// host is the pass in the host's own environment, which may be this one. A plugin's process
	// serves every client, so it gets nothing of any client's environment.
	host *Pass
}

// Begin starts a pass.
func (r *Resolver) Begin() *Pass {
	p := &Pass{resolver: r, redactor: r.Redactor, references: r.Registry.Config.Resolver(r.lookup), environ: os.Environ}
	p.host = p
	p.references.Secret = func(config.SecretKey) (string, error) { return "", nil }
	p.references.Personal = func(string) (string, error) { return "", nil }
	p.references.Found = func(name, value string) {
		if !environ.IsMinimal(name) {
			r.Redactor.Add(name, value)
		}
	}
	return p
}

// in returns the pass as it is in a client's environment, or p itself for nil.
func (p *Pass) in(env []string) *Pass {
	if env == nil {
		return p
	}
	references := p.resolver.Registry.Config.Resolver(environ.LookupIn(env))
	references.Secret, references.Found = p.references.Secret, p.references.Found
	references.Personal = p.references.Personal
	given := func() []string { return env }
	return &Pass{resolver: p.resolver, redactor: p.redactor, references: references, environ: given, host: p}
}

// Err returns all that went wrong in the pass.
func (p *Pass) Err() error { return errors.Join(p.errs...) }

func (p *Pass) fail(key string, err error) {
	if err != nil {
		p.errs = append(p.errs, fmt.Errorf("%s: %w", key, err))
	}
}

func (p *Pass) value(key string, v config.Value) string {
	text, err := v.Resolve(p.references)
	p.fail(key, err)
	p.redactor.AddURL(text)
	return text
}

// named resolves headers or variables. One with a credential-like name is a
// secret even where it is literal.
func (p *Pass) named(key string, values map[string]config.Value) map[string]string {
	out := make(map[string]string, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		out[name] = p.value(key+"."+name, values[name])
		p.learn(name, out[name])
		p.learnEmbedded(out[name])
		if redact.IsKey(name, out[name]) {
			p.redactor.Add(name, out[name])
		}
	}
	return out
}

func (p *Pass) learn(name, value string) {
	if redact.CredentialName(name) {
		p.redactor.Add(name, value)
	}
}

func (p *Pass) learnEmbedded(text string) {
	for _, c := range redact.Embedded(text) {
		p.redactor.Add(strings.TrimLeft(c.Name, "-"), text[c.Start:c.End])
	}
}

// LearnAll teaches the redactor the secrets of clients and of every enabled
// server, started or not. What does not resolve is no secret here.
func (p *Pass) LearnAll() {
	for _, server := range p.resolver.Registry.Config.Servers {
		if !server.Disabled && server.Err == nil {
			p.connection(Target{Server: server, Project: p.resolver.Registry.Config.Abs(".")}) // Any folder will do.
		}
	}
	for _, client := range p.resolver.Registry.Config.Clients {
		for _, token := range client.Tokens {
			p.redactor.Add("token", p.value("token", token))
		}
	}
	if oidc := p.resolver.Registry.Config.OIDC; oidc != nil {
		p.redactor.Add("client_secret", p.value("client_secret", oidc.ClientSecret))
	}
	for _, name := range []string{environ.ServeToken, environ.ServeKey} {
		secret, _ := p.resolver.lookup(name)
		p.redactor.Add(name, secret)
	}
}
