package config

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/internal/condition"
	"github.com/mooring/mooring/internal/mcp/naming"
)

// A guardedServer is an entry whose restrictions a lower layer must not escape by a second entry for the same server.
type guardedServer struct {
	entry    Server
	identity identity
	// isNamedByGuards means that a restriction goes by the entry's name, so a second entry cannot inherit it.
	isNamedByGuards bool
}

func (g guardedServer) refusal() error {
	const message = "it is refused as a second entry for the server of %q (%v), which a layer above restricts; " +
		"adjust that entry in its place"
	return fmt.Errorf(message, g.entry.Name, g.entry.Pos)
}

// guardedServers has the entries of each server.
type guardedServers map[identity][]guardedServer

// at returns the entries of the servers that an address leads to.
func (all guardedServers) at(a Address) (found []guardedServer) {
	for _, id := range identitiesIn(a) {
		found = append(found, all[id]...)
	}
	return found
}

// guardedServers returns the entries that are restricted once the layer has been added.
func (m *merger) guardedServers() guardedServers {
	if m.layer.Kind == ProjectLayer || m.layer.Kind == NamedLayer { // No layer is below it.
		return nil
	}
	guarded, byName := guardedServers{}, m.config.guardsByName()
	for _, s := range m.config.Servers {
		address, _ := addressOf(s)
		g := guardedServer{entry: s, identity: identityOf(address), isNamedByGuards: byName(s)}
		if g.isNamedByGuards || m.isRestricted(s) {
			guarded[g.identity] = append(guarded[g.identity], g)
		}
	}
	return guarded
}

// isRestricted reports whether an entry has anything that a second entry would inherit.
func (m *merger) isRestricted(s Server) bool {
	open := Server{Command: s.Command, Sampling: Sampling{Enabled: true}}
	open.Tools = Tools{Resources: true, Prompts: true, KeepUndescribed: true}
	heir := open
	m.inherit(&heir, s)
	return !reflect.DeepEqual(heir, open)
}

// guardsByName returns a function that reports whether a guard of the config may depend on an entry's name.
func (c *Config) guardsByName() func(Server) bool {
	readsName := func(r Rule) bool { return condition.ReadsServersName(r.When) }
	readsAnyName := len(c.Policies) > 0 || slices.ContainsFunc(c.Rules, readsName)
	var patterns []Pattern
	for _, rule := range c.Rules {
		patterns = append(patterns, rule.Tools...)
	}
	for _, client := range c.Clients {
		patterns = append(patterns, client.Tools.Exclude...)
	}
	patterns = slices.DeleteFunc(patterns, func(p Pattern) bool {
		return p.String() == "*" || strings.HasPrefix(p.String(), "*_") && c.Naming.Template == ""
	})
	rules := naming.Rules(c.Naming.WithDefaults())
	return func(s Server) bool {
		speller := rules.Speller(s.Name, s.Alias, s.Tools.Rename, s.NoPrefix)
		mayMatch := func(p Pattern) bool { return speller.MayMatch(p.String()) }
		isPrefixed := func(p Pattern) bool { return speller.IsPrefixed(p.String()) }
		own := slices.Concat(s.Tools.Exclude, s.Tools.Approve, s.Prompts.Exclude)
		renamesGuarded := len(s.Tools.Rename) > 0 && len(c.Rules)+len(c.Clients) > 0
		return readsAnyName || renamesGuarded ||
			slices.ContainsFunc(own, isPrefixed) || slices.ContainsFunc(patterns, mayMatch)
	}
}
