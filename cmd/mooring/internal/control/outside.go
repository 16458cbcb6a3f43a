package control

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
)

// outside makes digests of what the parts of a config take from outside the file, in one environment.
type outside struct {
	cfg        *config.Config
	references config.Resolver
	env        []string
}

func newOutside(cfg *config.Config, env []string) outside {
	references := cfg.Resolver(environ.LookupIn(env))
	references.Project = cfg.Dir                                                  // Any folder will do.
	references.Secret = func(config.SecretKey) (string, error) { return "", nil } // The worker has the same stores.
	return outside{cfg, references, env}
}

// ofPlugins covers all that commands use of the config, but for its servers.
func (o outside) ofPlugins() digest {
	rest := *o.cfg
	rest.Servers, rest.Clients, rest.OIDC = nil, nil, nil
	found := o.resolve(rest.Values())
	for _, plugin := range o.cfg.Plugins {
		found.noteVariables(o.env, environ.Policy{Pass: plugin.PassEnv}.Names)
	}
	return found.digest()
}

func (o outside) namedBy(s config.Server) digest {
	alone := config.Config{Servers: []config.Server{s}}
	o.references.Layer = s.Layer
	found := o.resolve(alone.Values())
	found.noteVariables(o.env, environ.Policy{Pass: s.PassEnv}.Names)
	if s.EnvFile != "" && !config.InProject(s.EnvFile) {
		content, _ := os.ReadFile(o.cfg.Abs(s.EnvFile))
		found.note(s.EnvFile, string(content))
	}
	return found.digest()
}

// shellVariables differ from one shell to the next, and mean nothing to a server.
var shellVariables = []string{"PWD", "OLDPWD", "SHLVL", "_", "TERM"}

func (o outside) inheritedBy(s config.Server) digest {
	found, policy := facts{}, environ.Policy{Scrubbed: s.ScrubbedEnv}
	found.noteVariables(o.env, func(name string) bool {
		if s.Command.IsZero() {
			return environ.IsMinimal(name) && strings.HasSuffix(strings.ToUpper(name), "_PROXY")
		}
		return policy.Inherits(name) && !slices.Contains(shellVariables, name)
	})
	return found.digest()
}

// resolve leaves no fact for what does not resolve, which so differs from what does.
func (o outside) resolve(values []config.Value) facts {
	found := facts{}
	o.references.Found = found.note
	for _, value := range values {
		_, _ = value.Resolve(o.references)
	}
	return found
}

// facts is a set of names with their values.
type facts map[string]bool

func (f facts) note(name, value string) { f[fmt.Sprintf("%q=%q", name, value)] = true }

func (f facts) noteVariables(env []string, matters func(name string) bool) {
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); matters(name) {
			f.note(name, value)
		}
	}
}

func (f facts) digest() digest {
	return sha256.Sum256([]byte(strings.Join(slices.Sorted(maps.Keys(f)), "\n")))
}
