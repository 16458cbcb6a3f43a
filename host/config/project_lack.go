package config

import "slices"

// A lack is what the withheld parts of a project would have supplied to its other parts.
type lack struct {
	plugins, stores              map[string]bool
	pluginDir, variables, policy bool
}

func (l *lack) add(withheld *Config) {
	for _, plugin := range withheld.Plugins {
		l.plugins[plugin.Name] = true
	}
	for _, store := range withheld.Stores {
		l.stores[store.name()] = true
	}
	l.pluginDir = l.pluginDir || withheld.PluginDir != ""
	l.variables = l.variables || withheld.VariablesFile != ""
	l.policy = l.policy || len(withheld.Policies) > 0
}

// affects reports whether a part would run with another plugin, secret or variable than it was trusted with,
// or is a server that would run without the project's policy.
func (l *lack) affects(p part) bool {
	lacksPlugin := func(name string) bool { return l.plugins[name] || l.pluginDir && !IsStandardPlugin(name) }
	lacksStore := func(k SecretKey) bool { return l.stores[k.Store] }
	return l.policy && p.key == "server" && !p.isAdjustment() ||
		l.variables && len(p.content.Variables()) > 0 ||
		slices.ContainsFunc(p.content.pluginNames(), lacksPlugin) ||
		slices.ContainsFunc(p.content.Secrets(), lacksStore)
}
