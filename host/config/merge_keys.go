package config

import (
	"cmp"
	"fmt"
	"slices"
)

// This file has the ways in which the parts beside the servers are merged. The table of keys names them.

// setOnce is for a key that has one value. The highest layer that sets it decides.
func (m *merger) setOnce(p part) {
	first := m.setBy[p.key]
	switch {
	case first == m.layer:
		m.failAsSetTwice(p, m.posOf(p.key))
	case first == nil:
		m.config.keys().named(p.key).field.take(p.row().field)
		m.noteOrigins(p, "")
		m.setBy[p.key], m.layering.origins[p.key] = m.layer, []Pos{p.pos}
	case !slices.ContainsFunc(first.parts, func(other part) bool { return other.source == p.source }):
		m.refuse(p.pos, "", "%s is left out, since %s has set it", p.key, m.where(p.key))
	}
}

func (m *merger) failAsSetTwice(p part, first Pos) {
	m.problems = append(m.problems, problem(p.pos, "", "%s is set twice, also at %v; keep one of them", p.key, first))
}

// setNaming keeps a lower layer from changing the names that the guards above it go by.
func (m *merger) setNaming(p part) {
	hasGuards := len(m.above.Rules)+len(m.above.Policies)+len(m.above.Clients) > 0
	if (hasGuards || slices.ContainsFunc(m.above.Servers, m.above.guardsByName())) && m.setBy[p.key] == nil {
		m.refuse(p.pos, "", "naming is left out, since a layer above has restrictions that go by tools' names")
		return
	}
	m.setOnce(p)
}

// setForLayer is for a path that each layer has for itself. The config has that of its main layer.
func (m *merger) setForLayer(p part) {
	own, given := &m.layer.VariablesFile, p.content.VariablesFile
	if p.key == "plugin_dir" {
		own, given = &m.layer.PluginDir, p.content.PluginDir
	}
	if *own != "" {
		m.problems = append(m.problems, problem(p.pos, "", "%s is set twice; keep one of them", p.key))
	}
	if *own = m.config.Abs(given); m.isMain() {
		m.config.keys().named(p.key).field.take(p.row().field)
		m.noteOrigins(p, "")
	}
}

// skipInclude has nothing to do, since the reader has followed the patterns.
func (*merger) skipInclude(part) {}

func (m *merger) setAllowlist(p part) {
	if m.layer.Kind != ManagedLayer && m.layer.Kind != NamedLayer {
		m.problems = append(m.problems, problem(p.pos, "", "allow_servers belongs in the managed layer"))
		return
	}
	if m.layer.allowed != nil {
		m.failAsSetTwice(p, m.layer.allowed.pos)
	} else if faults := p.content.keys().faults(); len(faults) > 0 {
		m.problems = append(m.problems, faults.problems("", everyKeyAt(p.pos))...)
		m.layer.allowed = &allowlist{pos: p.pos}
	} else {
		m.layer.allowed = &allowlist{patterns: p.content.AllowServers, pos: p.pos}
	}
}

// addRules renames a rule whose name a layer above has, since rates are counted by name.
func (m *merger) addRules(p part) {
	for _, rule := range p.content.Rules {
		renamed := p
		for m.rulesAbove[rule.Name] {
			rule.Name += fmt.Sprintf(" (%s)", m.layer.Kind)
			renamed.origins = origins{fmt.Sprintf("rule %q", rule.Name): {p.pos}}
		}
		m.config.Rules = append(m.config.Rules, rule)
		m.noteOrigins(renamed, "")
	}
}

// addPolicies puts a layer's policies before those above it, so that a higher one judges the call as it is sent.
func (m *merger) addPolicies(p part) {
	ownCount := len(m.config.Policies) - len(m.above.Policies)
	m.config.Policies = slices.Insert(m.config.Policies, ownCount, p.content.Policies...)
	m.noteOrigins(p, "")
}

// addPlugins keeps a lower layer from choosing the program behind a name that a higher one relies on.
func (m *merger) addPlugins(p part) {
	for _, plugin := range p.content.Plugins {
		namesProgram := plugin.Path+plugin.Source != ""
		replacesStandard := IsStandardPlugin(plugin.Name) && namesProgram && len(m.layering.Layers) > 0
		if replacesStandard || m.isPluginFromAbove(plugin.Name) {
			const message = "plugin %q is left out, since a layer above relies on the plugin of that name"
			m.refuse(p.pos, "", message, plugin.Name)
			continue
		}
		m.config.Plugins = append(m.config.Plugins, plugin)
		m.noteOrigins(p, "")
	}
}

func (m *merger) isPluginFromAbove(name string) bool {
	return slices.ContainsFunc(m.layering.Layers, func(l Layer) bool { return slices.Contains(l.plugins, name) })
}

func (m *merger) addStores(p part) {
	for _, store := range p.content.Stores {
		isInStore := func(k SecretKey) bool { return k.Store == store.name() }
		isUsedAbove := slices.ContainsFunc(m.secretsAbove(), isInStore)
		hasName := func(s Store) bool { return s.name() == store.name() }
		if isUsedAbove || slices.ContainsFunc(m.above.Stores, hasName) {
			const message = "the store %q is left out, since a layer above has a store of that name"
			m.refuse(p.pos, "", message, store.name())
			continue
		}
		m.config.Stores = append(m.config.Stores, store)
		m.noteOrigins(p, "")
	}
}

// addClients lets one layer alone say who may use the endpoint, since a further client would widen that.
func (m *merger) addClients(p part) {
	switch {
	case len(m.above.Clients) > 0 || m.above.OIDC != nil:
		m.refuse(p.pos, "", "%s is left out, since a layer above says who may use mooring serve", p.name)
	case p.key == "oidc":
		m.setOnce(p)
	default:
		m.config.Clients = append(m.config.Clients, p.content.Clients...)
		m.noteOrigins(p, "")
	}
}

// IsStandardPlugin reports whether a config can need a plugin of Mooring's own without naming it.
func IsStandardPlugin(name string) bool {
	standard := []string{"stdio", "streamablehttp", "sse", OAuthPlugin, "approval-tty", "secrets-keychain"}
	return slices.Contains(standard, name)
}

// pluginNames returns the plugins that the config's blocks name.
func (c *Config) pluginNames() (names []string) {
	uses := []*Use{c.Approver}
	for _, s := range c.Servers {
		uses = append(uses, s.Transport, s.Auth.withAuthPlugin())
	}
	for _, policy := range c.Policies {
		uses = append(uses, &policy)
	}
	for _, store := range c.Stores {
		uses = append(uses, c.Store(store.name()))
	}
	names = each(c.Plugins, func(p Plugin) string { return p.Name })
	for _, use := range uses {
		names = append(names, cmp.Or(use, new(Use)).Plugin)
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
