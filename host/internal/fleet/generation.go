package fleet

import (
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// A Generation is the entries of one config.
type Generation struct {
	Config   *config.Config
	Resolver *resolve.Resolver
	// Entries are in the config's order, which index refers to.
	Entries []*Entry
	index   map[string]int
	// lock has the pins of tools and content. It may be nil.
	lock *lockfile.Lock
	// plugins has the program of each plugin that could be run when the generation was prepared, by the plugin's name.
	plugins map[string]string
	// inForce is closed once the generation has been put in force.
	inForce chan struct{}
}

// Entry returns nil if there is none of that name.
func (g *Generation) Entry(name string) *Entry {
	if i, ok := g.index[name]; ok {
		return g.Entries[i]
	}
	return nil
}

func (g *Generation) add(server config.Server) {
	if _, taken := g.index[server.Name]; !taken { // Only an invalid entry can repeat a name.
		g.index[server.Name] = len(g.Entries)
	}
	g.Entries = append(g.Entries, newEntry(server, g))
}

func (g *Generation) enabledNames() (names []string) {
	for _, e := range g.Entries {
		if !e.Config.Disabled {
			names = append(names, e.Config.Name)
		}
	}
	return names
}

// lockOf returns the lock of the layer that defines an entry, or nil.
func (g *Generation) lockOf(server config.Server) *lockfile.Lock {
	if server.Layer != "" && g.Resolver != nil {
		return g.Resolver.Registry.OtherLocks[server.Layer]
	}
	return g.lock
}

// packageDigest stands for the package that is locked for an entry. It is "" if there is none.
func (g *Generation) packageDigest(server config.Server) string {
	if g.Resolver == nil {
		return ""
	}
	return g.Resolver.Registry.PackageOf(server).Digest()
}
