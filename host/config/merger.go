package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/mooring/mooring/host/config/internal/decode"
)

// A merger makes one config from layers, which it is given from the highest down.
// The table of keys names its method for each part.
type merger struct {
	config   *Config
	layering *Layering
	// layer is the one that is being added, and above is the config as it was before that.
	layer *Layer
	above Config
	// setBy has the layer that has set each key or defined each block, by its path.
	setBy map[string]*Layer
	// keysOf has the paths that have been noted for each part's name.
	keysOf map[string][]string
	// servers has the index of each name in the config.
	servers map[string]int
	// aliasesAbove has the name of each server above by its alias, and rulesAbove has the names of the rules above.
	aliasesAbove map[string]string
	rulesAbove   map[string]bool
	secretsAbove func() []SecretKey
	// defined has where the layer defines each of its servers, by the part's name.
	defined map[string]Pos
	// adjustments counts the layer's blocks that adjust each server.
	adjustments map[string]int
	// problems fail the config.
	problems Problems
}

func newMerger(path string) *merger {
	return &merger{
		config:   &Config{Path: path, Dir: filepath.Dir(path)},
		layering: &Layering{origins: origins{}},
		setBy:    map[string]*Layer{},
		keysOf:   map[string][]string{},
		servers:  map[string]int{},
	}
}

// add merges a layer. trusted says which of a project's parts may do more than restrict.
func (m *merger) add(layer Layer, trusted projectTrust) {
	layer.plugins, layer.guarded, layer.allowed, layer.VariablesFile, layer.PluginDir = nil, nil, nil, "", ""
	m.begin(&layer)
	m.problems = append(m.problems, layer.problems()...)
	m.config.Warnings = append(m.config.Warnings, layer.warnings...)
	if c := layer.foreign; c != nil {
		m.config.Dir, m.config.ProjectDir = c.Dir, c.ProjectDir
		m.config.Warnings, m.config.Advice = append(m.config.Warnings, c.Warnings...), c.Advice
	}
	for _, p := range layer.parts {
		switch row := p.row(); {
		case row.name == "":
		case p.isAdjustment():
			m.adjust(p, trusted.allows(p))
		case !trusted.allows(p):
		case row.merge == nil:
			m.setOnce(p)
		default:
			row.merge(m, p)
		}
	}
	m.layering.Project = append(m.layering.Project, trusted.parts...)
	m.checkGuards()
	layer.guarded = m.guardedServers()
	layer.plugins = slices.DeleteFunc(m.config.pluginNames(), m.isPluginFromAbove)
	m.layering.Layers = append(m.layering.Layers, layer)
}

// begin indexes what each part of a layer is compared with, so that no part needs a pass over all the others.
func (m *merger) begin(layer *Layer) {
	m.layer, m.above = layer, *m.config
	m.above.Servers, m.above.Policies = slices.Clone(m.config.Servers), slices.Clone(m.config.Policies)
	m.adjustments = map[string]int{}
	m.secretsAbove = sync.OnceValue(m.above.Secrets)
	m.aliasesAbove, m.rulesAbove, m.defined = map[string]string{}, map[string]bool{}, map[string]Pos{}
	for _, s := range m.above.Servers {
		m.aliasesAbove[s.WithDefaults().Alias] = s.Name
	}
	for _, rule := range m.above.Rules {
		m.rulesAbove[rule.Name] = true
	}
	for _, p := range layer.parts {
		if p.key == "server" && !p.isAdjustment() {
			m.defined[p.name] = p.pos
		}
	}
}

// isMain reports whether the layer that is being added is that of Config.Path.
func (m *merger) isMain() bool { return m.layer.Path == m.config.Path }

// refuse leaves out something that a layer above does not allow.
func (m *merger) refuse(at Pos, server, format string, args ...any) {
	m.layering.Refused = append(m.layering.Refused, problem(at, server, format, args...))
}

// where names the layer and the place that have set a key.
func (m *merger) where(path string) string {
	at := m.layering.origins[path]
	if len(at) == 0 {
		return "a layer above"
	}
	return fmt.Sprintf("the %s layer (%v)", m.setBy[path].Kind, at[0])
}

// noteOrigins records that a part's keys at a path, and below it, are now in force.
func (m *merger) noteOrigins(p part, path string) {
	for key, at := range p.origins {
		if !isBelow(key, path) {
			continue
		}
		m.layering.origins[key] = append(m.layering.origins[key], at...)
		if m.setBy[key] == nil {
			m.setBy[key], m.keysOf[p.name] = m.layer, append(m.keysOf[p.name], key)
		}
	}
}

// forgetOrigins is for a key of a block that is about to be replaced.
func (m *merger) forgetOrigins(block, name string) {
	path := block + "/" + name
	for _, key := range m.keysOf[block] {
		if isBelow(key, path) {
			delete(m.layering.origins, key)
			delete(m.setBy, key)
		}
	}
}

// finish makes the checks that span parts.
func (m *merger) finish() (*Config, error) {
	c := m.config
	if len(c.Servers) > decode.MaxServers {
		const message = "the config has more than the limit of %d servers"
		m.problems = append(m.problems, problem(c.Servers[decode.MaxServers].Pos, "", message, decode.MaxServers))
	}
	if len(c.Stores) > maxStores {
		m.problems = append(m.problems, problem(c.Stores[maxStores].Pos, "", tooManyStores, maxStores))
		c.Stores = c.Stores[:maxStores]
	}
	Problems(c.Warnings).sort()
	if slices.ContainsFunc(m.layering.Layers, func(l Layer) bool { return l.foreign != nil }) {
		return c, m.problems.err() // Its own reader has made these checks, and no layer is below it.
	}
	for i, p := range clashes(c.Servers) {
		c.Servers[i].Err = append(c.Servers[i].problems(), p).err()
		m.problems = append(m.problems, p)
	}
	return c, append(m.problems, c.keys().faults().problems("", m.posOf)...).err()
}

// posOf returns where the key at a path is, or else the nearest block around it.
func (m *merger) posOf(path string) Pos {
	return append(m.layering.origins.of(path), Pos{File: m.config.Path})[0]
}

// checkGuards looks for the layer's rules that can match nothing. In the user's own file that is a slip. A managed
// file or a project's is for people with other servers, so there it is only advice.
func (m *merger) checkGuards() {
	own := *m.config
	own.Rules, own.Clients = own.Rules[len(m.above.Rules):], own.Clients[len(m.above.Clients):]
	var report decode.Report
	refuseDeadGuards(&report, &own)
	if m.isMain() {
		m.problems = append(m.problems, problemsOf(report.Errors)...)
	} else {
		m.config.Advice = append(m.config.Advice, problemsOf(report.Errors)...)
	}
}
