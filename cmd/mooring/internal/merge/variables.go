package merge

import (
	"slices"

	"github.com/mooring/mooring/host/config"
)

// Variables are those of the environment and of one config's variables_file, which is read once.
type Variables struct{ references config.Resolver }

// VariablesOf asks no secret store.
func VariablesOf(cfg *config.Config) Variables {
	references := cfg.Resolver(nil)
	references.Project, references.Secret = cfg.Dir, func(config.SecretKey) (string, error) { return "", nil }
	return Variables{references}
}

// Unset returns those that the servers need, and that are not set.
func (vs Variables) Unset(servers ...config.Server) (names []string) {
	part := config.Config{Servers: servers}
	for _, v := range part.Values() {
		if _, err := v.Resolve(vs.references); err != nil {
			names = append(names, v.Variables()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
