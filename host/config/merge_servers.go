package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mooring/mooring/host/internal/condition"
)

// isAdjustment reports whether a part is a server's block that says nothing of how to reach the server.
func (p part) isAdjustment() bool {
	isSet := func(key string) bool { return p.origins.sets(p.name + "/" + key) }
	isServersBlock := p.key == "server" && p.source != "" && len(p.content.Servers) == 1
	return isServersBlock && !slices.ContainsFunc(keysThatReach, isSet)
}

var keysThatReach = []string{"command", "url", "transport"}

// addServer is for a block that defines an entry.
func (m *merger) addServer(p part) {
	for _, s := range p.content.Servers {
		if !m.isMain() {
			s.Layer = m.layer.Path
		}
		i, isTaken := m.servers[s.Name]
		replaces := isTaken && m.setBy[p.name] != m.layer
		if s.Err == nil && !m.admit(&s, p, replaces) {
			continue
		} else if replaces && s.Err != nil && m.setBy[p.name].Kind == ManagedLayer {
			continue
		}
		if replaces {
			m.config.Servers[i] = s
			m.replaceOrigins(p)
		} else {
			m.servers[s.Name] = len(m.config.Servers)
			m.config.Servers = append(m.config.Servers, s)
		}
		m.noteOrigins(p, "")
	}
}

// replaceOrigins keeps those of the restrictions, which an entry inherits from the one that it replaces.
func (m *merger) replaceOrigins(p part) {
	for _, k := range new(Server).keys() {
		if !k.below.restricts {
			m.forgetOrigins(p.name, k.name)
		}
	}
	delete(m.layering.origins, p.name)
	delete(m.setBy, p.name)
}

// admit holds a new entry to the layers above it. It reports false if the entry must be left out.
// One that may stay in the config, but may not run, gets Err.
func (m *merger) admit(s *Server, p part, replaces bool) bool {
	if len(m.layering.Layers) == 0 {
		return true
	}
	if replaces {
		if m.setBy[p.name].Kind == ManagedLayer {
			const message = "it is left out, since %s has a server of that name; " +
				"adjust that entry, or choose another name"
			m.refuse(s.Pos, s.Name, message, m.where(p.name))
			return false
		}
		was := m.config.Servers[m.servers[s.Name]]
		s.Alias, s.NoPrefix, s.Tools.Rename = was.Alias, was.NoPrefix, maps.Clone(was.Tools.Rename)
		m.inherit(s, was)
	}
	if owner, isTaken := m.aliasesAbove[s.WithDefaults().Alias]; isTaken && owner != s.Name {
		const message = "it is left out, since the server %q of a layer above has its alias; give it another"
		m.refuse(s.Pos, s.Name, message, owner)
		return false
	}
	if s.Labels != nil && !m.mayAddLabels(s.Pos, s.Name) {
		s.Labels = nil
		if replaces {
			s.Labels = m.config.Servers[m.servers[s.Name]].Labels
		}
	}
	if err := m.holdToLayersAbove(s); err != nil {
		m.refuse(s.Pos, s.Name, "%v", err)
		s.Err, s.Optional = err, true
	}
	return true
}

// holdToLayersAbove applies their allowlists, and the restrictions of their entries for the same server.
func (m *merger) holdToLayersAbove(s *Server) error {
	address, isLiteral := addressOf(*s)
	for _, layer := range m.layering.Layers {
		if isLiteral { // Any other is checked when its references have been filled in.
			if err := layer.allowed.check(address, s.Transport); err != nil {
				return err
			}
		}
	}
	// The nearest layer has every entry from above, with all the restrictions that it has gathered.
	for _, first := range m.layering.Layers[len(m.layering.Layers)-1].guarded.at(address) {
		switch {
		case first.entry.Name == s.Name:
		case first.isNamedByGuards:
			return first.refusal()
		default:
			m.inherit(s, first.entry)
			m.noteInheritance(*s, first.entry)
		}
	}
	return nil
}

// noteInheritance says where a second entry's restrictions are from.
func (m *merger) noteInheritance(s, from Server) {
	const message = "it has the restrictions of %q (%v), since it is the same server"
	m.config.Advice = append(m.config.Advice, problem(s.Pos, s.Name, message, from.Name, from.Pos))
	forEachKey("", s.keys(), from.keys(), func(path string, own, _ key) {
		if at := m.layering.origins[serverPath(from.Name)+path]; own.below.restricts && at != nil {
			m.layering.origins[serverPath(s.Name)+path] = slices.Clone(at)
			m.setBy[serverPath(s.Name)+path] = m.setBy[serverPath(from.Name)+path]
		}
	})
}

// mayAddLabels is false if a label could let a call past a rule of a layer above.
func (m *merger) mayAddLabels(at Pos, server string) bool {
	i := slices.IndexFunc(m.above.Rules, func(r Rule) bool { return condition.MayFailForALabel(r.When) })
	if i >= 0 {
		const message = "its labels are left out, since a label could lift the rule %q (%v)"
		m.refuse(at, server, message, m.above.Rules[i].Name, m.above.Rules[i].Pos)
	}
	return i < 0
}

// inherit gives an entry each restriction that another entry has been given.
func (m *merger) inherit(s *Server, from Server) {
	thaw := s.freezeOffers()
	forEachKey(serverPath(from.Name), s.keys(), from.keys(), func(path string, own, theirs key) {
		applies := own.needs != aCommand || !s.Command.IsZero()
		if own.below.restricts && applies && (theirs.field.isSet() || m.layering.origins.sets(path)) {
			own.below.join(own.field, theirs.field)
		}
	})
	thaw()
	if s.OffersResources() && !from.OffersResources() {
		s.Resources.Enabled = new(false)
	}
	if s.OffersPrompts() && !from.OffersPrompts() {
		s.Prompts.Enabled = new(false)
	}
}

// maxAdjustments bounds the work on one entry, which is copied and checked again for each block.
const maxAdjustments = 20

// adjust applies a block without a command or url to the entry of its name. Without trust, only its restrictions apply.
func (m *merger) adjust(p part, isTrusted bool) {
	given := p.content.Servers[0]
	i, exists := m.servers[given.Name]
	switch at, isOwn := m.defined[p.name]; {
	case isOwn && given.Err == nil && !m.isMain() && (!exists || m.setBy[p.name] == m.layer):
		const message = "this layer defines it at %v; move these keys into that block"
		m.problems = append(m.problems, problem(p.pos, given.Name, message, at))
		return
	case given.Err != nil, !exists && m.layer.Kind != ProjectLayer, m.setBy[p.name] == m.layer:
		m.addIncomplete(p)
		return
	case !exists:
		const message = "no layer above has a server of that name, so this block has no effect"
		m.config.Advice = append(m.config.Advice, problem(p.pos, given.Name, message))
		return
	}
	if m.adjustments[p.name]++; m.adjustments[p.name] == maxAdjustments+1 {
		const message = "a layer can adjust a server in at most %d blocks; merge some of them"
		m.problems = append(m.problems, problem(p.pos, given.Name, message, maxAdjustments))
	}
	if m.adjustments[p.name] > maxAdjustments {
		return
	}
	s := &m.config.Servers[i]
	defer s.freezeOffers()()
	forEachKey(p.name, s.keys(), given.keys(), func(path string, own, theirs key) {
		if (theirs.field.isSet() || p.origins.sets(path)) && (isTrusted || own.below.restricts) {
			m.adjustKey(s, p, path, own, theirs)
		}
	})
}

// addIncomplete is for a block that has no entry to adjust, and so lacks a command or a url of its own.
func (m *merger) addIncomplete(p part) {
	s := p.content.Servers[0]
	posOf := func(key string) Pos { return append(p.origins[p.name+"/"+key], p.pos)[0] }
	if s.Err == nil {
		problems := s.faults().problems(s.Name, posOf)
		s.Err, m.problems = problems.err(), append(m.problems, problems...)
	}
	if m.isMain() && m.setBy[p.name] == nil || m.setBy[p.name] == m.layer {
		m.config.Servers = append(m.config.Servers, s)
	}
}

func (m *merger) adjustKey(s *Server, p part, path string, own, theirs key) {
	at, name := append(p.origins[path], p.pos)[0], path[len(p.name)+1:]
	isManaged := m.setBy[path] != nil && m.setBy[path].Kind == ManagedLayer
	switch {
	case own.below.join == nil:
		m.refuse(at, s.Name, "%s is left out, since only %s can set it", name, m.where(p.name))
		return
	case isManaged && own.below.replaces != nil && own.below.replaces(own.field, theirs.field):
		m.refuse(at, s.Name, "%s is left out, since %s has set it", name, m.where(path))
		return
	case name == "labels" && !m.mayAddLabels(at, s.Name):
		return
	}
	before := *s
	isLooser := own.below.join(own.field, theirs.field)
	if faults := s.faults(); len(faults) > 0 && s.Err == nil {
		*s = before
		m.refuse(at, s.Name, "%s is left out: %s", name, faults[0].message)
		return
	}
	if isLooser && p.origins.sets(path) {
		m.refuse(at, s.Name, "%s cannot be loosened below %s", name, m.where(p.name))
	}
	if !isLooser {
		m.noteOrigins(p, path)
	}
}

// forEachKey visits the rows of two entries side by side. It goes into the blocks that merge key by key.
func forEachKey(prefix string, own, theirs table, visit func(path string, own, theirs key)) {
	for i, k := range own {
		if path := prefix + "/" + k.name; k.below.byKey {
			forEachKey(path, k.field.nested(), theirs[i].field.nested(), visit)
		} else {
			visit(path, k, theirs[i])
		}
	}
}

func serverPath(name string) string { return fmt.Sprintf("server %q", name) }
