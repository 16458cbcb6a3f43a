package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/ref"
)

// DefaultStore is the store of a reference that names none.
const DefaultStore = ref.DefaultStore

// Store is a place where secrets are kept. As its plugin, "keychain" and "command" name the bundled ones.
type Store struct {
	// Name is what references call it. Empty means the plugin, as it is written.
	Name string
	Use
}

// SecretKey names a secret.
type SecretKey struct{ Store, Key string }

// Secrets returns the secrets that v refers to.
func (v Value) Secrets() (keys []SecretKey) { return secretsIn([]Value{v}) }

// Secrets returns the secrets that the entry refers to, sorted.
func (s Server) Secrets() []SecretKey { return secretsIn(valuesIn(&s)) }

// Secrets returns all that c refers to, sorted.
func (c *Config) Secrets() []SecretKey { return secretsIn(c.Values()) }

func secretsIn(values []Value) (keys []SecretKey) {
	for _, v := range values {
		for _, p := range v.parts {
			if p.Kind == ref.Secret {
				keys = append(keys, SecretKey{p.Store, p.Text})
			}
		}
	}
	sort.Slice(keys, func(i, j int) bool {
		return cmp.Or(cmp.Compare(keys[i].Store, keys[j].Store), cmp.Compare(keys[i].Key, keys[j].Key)) < 0
	})
	return slices.Compact(keys)
}

func (s Store) name() string { return cmp.Or(s.Name, s.Plugin) }

// Store returns the block of a store's plugin, under its whole name, or nil if there is no such store.
func (c *Config) Store(name string) *Use {
	use := Use{Plugin: DefaultStore, Pos: Pos{File: c.Path}}
	if i := slices.IndexFunc(c.Stores, func(s Store) bool { return s.name() == name }); i >= 0 {
		use = c.Stores[i].Use
	} else if name != DefaultStore {
		return nil
	}
	if use.Plugin == "keychain" || use.Plugin == "command" {
		use.Plugin = "secrets-" + use.Plugin
	}
	return &use
}

// StoreNames returns the names of the keychain and of the blocks, sorted.
func (c *Config) StoreNames() []string {
	names := append(each(c.Stores, Store.name), DefaultStore)
	slices.Sort(names)
	return slices.Compact(names)
}

func (c *Config) storeFaults() (fs faults) {
	declared := map[string]bool{}
	for _, store := range c.Stores {
		fs = append(fs, store.topLevelFaults()...)
		switch name := store.name(); {
		case !isPluginName(store.Plugin): // topLevelFaults has reported it.
		case !isPluginName(name):
			fs.addAt(store.Pos, "the name of a store has only letters, digits, - and _")
		case declared[name]:
			const message = `there are two stores called %q; name each, as in secrets %q "NAME" { }`
			fs.addAt(store.Pos, message, name, store.Plugin)
		}
		declared[store.name()] = true
	}
	for _, name := range c.StoreNames() {
		if storeNeeds(c, name, name, map[string]bool{}) {
			fs.addAt(c.Store(name).Pos, "the store %q cannot be opened without one of its own secrets", name)
		}
	}
	return slices.Concat(fs, c.unknownStoreFaults(), strayPersonalFaults(c))
}

// unknownStoreFaults reports the first reference to a missing store in each server, and in the rest of the file.
func (c *Config) unknownStoreFaults() (fs faults) {
	known := c.StoreNames()
	check := func(at Pos, server string, keys []SecretKey) {
		i := slices.IndexFunc(keys, func(key SecretKey) bool { return !slices.Contains(known, key.Store) })
		if i >= 0 {
			const format = "there is no store %.100q; add a secrets block, or use one of %s"
			message := fmt.Sprintf(format, keys[i].Store, strings.Join(known, ", "))
			fs = append(fs, fault{at: &at, server: server, message: message})
		}
	}
	beside := *c
	beside.Servers = nil
	check(Pos{File: c.Path}, "", beside.Secrets())
	for _, s := range c.Servers {
		check(s.Pos, s.Name, s.Secrets())
	}
	return fs
}

// storeNeeds reports whether opening a store takes a secret of another store, directly or through a third.
func storeNeeds(c *Config, store, other string, visited map[string]bool) bool {
	use := c.Store(store)
	if use == nil || visited[store] {
		return false
	}
	visited[store] = true
	values := valuesIn(use)
	for _, p := range c.Plugins {
		if p.Name == use.Plugin {
			values = slices.AppendSeq(values, maps.Values(p.Env))
		}
	}
	return slices.ContainsFunc(secretsIn(values), func(k SecretKey) bool {
		return k.Store == other || storeNeeds(c, k.Store, other, visited)
	})
}

// maxStores keeps the search for a circle among the stores short.
const maxStores = 100

const tooManyStores = "the config has more than the limit of %d stores"

// storeBlocks binds the blocks that are written secrets "PLUGIN" { }, with or without a name after the plugin.
func storeBlocks(field *[]Store) binding {
	return binding{
		targets: target(field),
		read:    func(file *decode.Section, kind string) { *field = readStores(file.All(kind)) },
		write: func(x *converter, kind string) {
			for _, store := range *field {
				x.vault.owner = store.name()
				x.block(kind+" "+x.label(store.Plugin)+" "+x.label(store.name()), func() { x.settings(&store.Use) })
			}
		},
	}
}

func readStores(blocks []decode.Field) (stores []Store) {
	for _, f := range blocks {
		if len(f.Labels) != 1 && len(f.Labels) != 2 {
			f.Report.Fail(f.At, `secrets is a block: write secrets "PLUGIN" { }, or secrets "PLUGIN" "NAME" { }`)
		} else {
			stores = append(stores, Store{Name: strings.Join(f.Labels[1:], ""), Use: *readUse(f)})
		}
	}
	return stores
}
