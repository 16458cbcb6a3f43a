package merge

import (
	"maps"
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

// StoredVariables returns what the variables_file of each of a config's layers holds. A lower layer's value wins.
func StoredVariables(cfg *config.Config) map[string]string {
	paths, all := []string{cfg.Abs(cfg.VariablesFile)}, map[string]string{}
	for _, layer := range cfg.Layers() {
		paths = append(paths, layer.VariablesFile)
	}
	for _, path := range paths {
		stored, _ := config.ReadDotenv(path) // One that cannot be read has none.
		maps.Copy(all, stored)
	}
	return all
}
