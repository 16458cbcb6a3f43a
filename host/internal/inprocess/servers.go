package inprocess

import (
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/suggest"
)

// Servers are keyed by the names of their entries.
type Servers map[string]Server

// ServersOf converts host.Options.InProcess.
func ServersOf[S Server](given map[string]S) Servers {
	servers := Servers{}
	for name, server := range given {
		servers[name] = server
	}
	return servers
}

// Apply returns a config like cfg, in which the entries of these servers need nothing outside the program.
// It refuses a name that no entry has, since a test that misspelt one would reach the real server.
func (servers Servers) Apply(cfg *config.Config) (*config.Config, error) {
	if len(servers) == 0 {
		return cfg, nil
	}
	changed := *cfg
	changed.Servers = slices.Clone(cfg.Servers)
	var names []string
	for i, entry := range cfg.Servers {
		names = append(names, entry.Name)
		if servers[entry.Name] != nil {
			changed.Servers[i] = entry.InProcess()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(servers)) {
		if !slices.Contains(names, name) {
			unknown := suggest.Unknown("server", name, names)
			return nil, fmt.Errorf("each of Options.InProcess needs an entry in the config: %w", unknown)
		}
		if isNil(servers[name]) {
			return nil, fmt.Errorf("the server %q of Options.InProcess is nil", name)
		}
	}
	return &changed, nil
}

func isNil(server Server) bool {
	ofGoSDK, isGoSDK := server.(*mcp.Server)
	return server == nil || isGoSDK && ofGoSDK == nil
}
