package merge

import (
	"context"
	"slices"
	"sync"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// An Index finds the entries of a config by how they reach their servers.
type Index struct {
	config      *config.Config
	plugins     *host.Plugins
	secret      func(config.SecretKey) (string, error)
	connections connections
	names       map[string]bool
	// aliases has the name of the entry that has each.
	aliases map[string]string
	// unresolved are not yet in reaching, since that may ask a secret store.
	unresolved []config.Server
	// reaching has the entries of each connection.
	reaching map[string][]config.Server
	sources  map[*config.Config]siblings
	// claims has, for a file and an entry of the config, the name of the file's entry that it stands for.
	claims map[claim]string
	// referenced are the variables that the config refers to. A scrubbed environment has none of them.
	referenced map[string]bool
}

type claim struct{ file, twin string }

// NewIndex starts nothing. Close it.
func NewIndex(ctx context.Context, cfg *config.Config, opts host.Options) (*Index, error) {
	plugins, err := host.OpenPlugins(cfg, opts)
	if err != nil {
		return nil, err
	}
	secret := plugins.References(ctx).Secret
	x := &Index{
		config: cfg, plugins: plugins, secret: secret, connections: newConnections(cfg, secret),
		names: map[string]bool{}, aliases: map[string]string{},
		reaching: map[string][]config.Server{}, sources: map[*config.Config]siblings{},
		claims: map[claim]string{}, referenced: map[string]bool{},
	}
	for _, s := range cfg.Servers {
		x.add(s)
	}
	for _, part := range cfg.Waiting() {
		x.names[part.Server] = true
	}
	x.noteReferences(cfg)
	return x, nil
}

// Close stops the stores that it has asked.
func (x *Index) Close() { x.plugins.Close() }

func (x *Index) add(s config.Server) {
	x.names[s.Name], x.aliases[s.WithDefaults().Alias], x.unresolved = true, s.Name, append(x.unresolved, s)
}

func (x *Index) noteReferences(of *config.Config) {
	for _, name := range of.Variables() {
		x.referenced[name] = true
	}
}

// Has reports whether a name is taken.
func (x *Index) Has(name string) bool { return x.names[name] }

// WithFreeName returns the entry under a name that is not taken, and reports whether it may have such a name.
func (x *Index) WithFreeName(e Entry) (Entry, bool) {
	for _, name := range e.from.namesFor(e.Name) {
		if !x.Has(name) {
			e.Name = name
			return e, true
		}
	}
	return e, false
}

// A Match is what a config has of an entry's server.
type Match struct {
	// Twin reaches the same server in the same way, with whatever limits the entry has, but for LeftToAgent.
	Twin *config.Server
	// LeftToAgent names the limits that hold only as long as the server keeps its own entry in the agent's file.
	LeftToAgent []string
	// Laxer reaches it without the limits that Lost names.
	Laxer *config.Server
	Lost  []string
}

// Match never gives two entries of one file the same twin, since their owner keeps them apart on purpose: they may be
// two accounts, or two processes with a state each. It may ask the config's secret stores.
func (x *Index) Match(e Entry) (m Match) {
	for _, s := range x.unresolved {
		key := x.connections.key(s)
		x.reaching[key] = append(x.reaching[key], s)
	}
	x.unresolved = nil
	key := x.connections.key(e.Server)
	for i := range x.reaching[key] {
		s := &x.reaching[key][i]
		if !e.passesAlike(*s) || !x.mayStandFor(*s, key, e) {
			continue
		}
		switch lost, leftToAgent := e.limitsNotIn(*s); {
		case lost != nil:
			if !s.Disabled {
				m.Laxer, m.Lost = s, lost
			}
		case m.Twin == nil || e.prefers(*s, *m.Twin):
			m.Twin, m.LeftToAgent = s, leftToAgent
		}
	}
	if m.Twin != nil {
		x.claims[claim{e.from.Config.Path, m.Twin.Name}] = e.Name
	}
	return m
}

// prefers chooses between two twins: the one of the entry's name, or else one that takes nothing from the entry.
func (e Entry) prefers(twin, other config.Server) bool {
	if twin.Name == e.Name || other.Name == e.Name {
		return twin.Name == e.Name
	}
	return e.IsLaxerThan(other) && !e.IsLaxerThan(twin)
}

// mayStandFor is false if an entry of the config, whose connection has this key, belongs to another entry of e's file.
func (x *Index) mayStandFor(known config.Server, key string, e Entry) bool {
	if hasItsName := slices.Contains(e.from.namesFor(e.Name), known.Name); hasItsName || e.from.Folder != "" {
		return hasItsName
	}
	if claimant, isTaken := x.claims[claim{e.from.Config.Path, known.Name}]; isTaken && claimant != e.Name {
		return false
	}
	sibling := x.siblingsOf(e)[known.Name]
	if sibling == nil {
		return true
	}
	namesake, itsKey := sibling()
	return itsKey != key || !namesake.passesAlike(known)
}

// siblings gives each entry of a source with the key of its connection, which is "" for one that is not valid.
type siblings map[string]func() (Entry, string)

func (x *Index) siblingsOf(e Entry) siblings {
	if known := x.sources[e.from.Config]; known != nil {
		return known
	}
	all := siblings{}
	for _, s := range e.from.Config.Servers {
		all[s.Name] = sync.OnceValues(func() (Entry, string) {
			entry, err := e.from.Entry(s)
			if err != nil {
				return entry, ""
			}
			return entry, x.connections.key(entry.Server)
		})
	}
	x.sources[e.from.Config] = all
	return all
}
