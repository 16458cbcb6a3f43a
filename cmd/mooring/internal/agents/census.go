package agents

import (
	"cmp"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/merge"
)

// A census says which servers of a config an agent has, in any form and in any of its files.
type census struct {
	// members are the entries that stand for a server, and byServer has them by the name of that server.
	members  []member
	byServer map[string][]member
	// strangers are the entries that start their servers directly and match none in the config, by their endpoints.
	strangers map[string]entry
	// names counts the entries of each name.
	names map[string]int
	// forProjects has the entries for every folder that serve only some projects, by name. They are no members.
	forProjects map[string]entry
}

// A member is an entry that stands for a server.
type member struct {
	entry entry
	// server is its name in the config. The config may no longer have it.
	server string
	// wasTakenOut means that the combined entry has served it until now.
	wasTakenOut bool
	// hasLimits means that only the agent applies some of its limits.
	hasLimits bool
}

// isDirect reports whether the agent has so far reached the server without Mooring.
func (m member) isDirect() bool { return !m.entry.isMooring && !m.wasTakenOut }

func takeCensus(files []*file, index *merge.Index) census {
	c := census{byServer: map[string][]member{}, strangers: map[string]entry{}, names: map[string]int{}}
	c.forProjects = map[string]entry{}
	for _, f := range files {
		for _, s := range f.sections {
			for _, name := range s.document.Names() { // These include entries that are no servers, such as switches.
				c.names[name]++
			}
		}
	}
	for _, e := range entriesOf(files) {
		if !e.isEditable() {
			c.names[e.name]++
		}
		if e.isCombined() {
			continue
		} else if e.launch.onlyIn != nil {
			c.addForProjects(e)
			continue
		}
		m := member{entry: e, server: e.launch.server}
		if !e.isMooring {
			m = matchOf(e, index)
		}
		if r := e.recorded(); r != nil && r.IsOut && e.section.onDisk[e.name] == "" {
			// The config may have changed since, and so a match is no condition.
			m.server, m.wasTakenOut = cmp.Or(r.Server, m.server, e.name), true
		}
		if m.server == "" {
			c.addStranger(e, index)
			continue
		}
		c.members, c.byServer[m.server] = append(c.members, m), append(c.byServer[m.server], m)
	}
	return c
}

// addForProjects frees the name of an entry that a project has brought, for a server of the user's own.
func (c census) addForProjects(e entry) {
	if e.section.folder == "" {
		c.forProjects[e.name] = e
	}
	if e.section.folder == "" || e.wasAdded() {
		c.names[e.name]--
	}
}

func matchOf(e entry, index *merge.Index) member {
	m := member{entry: e}
	if imported, err := e.section.source.Entry(e.server); err == nil {
		if match := index.Match(imported); match.Twin != nil {
			m.server, m.hasLimits = match.Twin.Name, match.LeftToAgent != nil
		}
	}
	return m
}

func (c census) addStranger(e entry, index *merge.Index) {
	c.strangers[endpointOf(e.server)] = e
	imported, err := e.section.source.Entry(e.server)
	if err != nil {
		return
	}
	c.strangers[endpointOf(imported.Server)] = e
	if laxer := index.Match(imported).Laxer; laxer != nil {
		c.strangers[endpointOf(*laxer)] = e
	}
}

// StartsDirectly reports whether the agent reaches a server of the index's config without Mooring.
func (a Agent) StartsDirectly(index *merge.Index, server string) bool {
	files, _ := a.readFiles() // The agent could not read them either.
	return slices.ContainsFunc(takeCensus(files, index).byServer[server], func(m member) bool {
		return m.isDirect() && !m.entry.server.Disabled
	})
}
