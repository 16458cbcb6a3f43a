package agents

import (
	"fmt"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
)

// An entry is one of an agent's servers.
type entry struct {
	section *section
	name    string
	// server is the entry as the agent reads it.
	server config.Server
	// launch is set if isMooring is.
	isMooring bool
	launch    launch
}

// String returns the entry's name for a message.
func (e entry) String() string {
	if e.section.folder == "" {
		return fmt.Sprintf("%q", e.name)
	}
	return fmt.Sprintf("%q of %q", e.name, e.section.folder)
}

// isInstalled reports whether install has written the entry for one server. An entry that a person has written for
// mooring serve --server names no agent, and is left alone.
func (e entry) isInstalled() bool {
	return e.isMooring && e.launch.server != "" && e.launch.agent != ""
}

// isCombined reports whether Mooring serves many servers through the entry.
func (e entry) isCombined() bool { return e.isMooring && e.launch.server == "" }

// serves reports whether install has written the entry for a config.
func (e entry) serves(configPath string) bool {
	return e.launch.agent != "" && sameConfig(e.launch.config, configPath)
}

// project returns the folder of a project whose servers the entry has, or "" if it is for the user's own.
func (e entry) project() string {
	if e.launch.onlyIn != nil {
		return e.launch.onlyIn[0]
	}
	return e.section.file.agent.project
}

// forwards reports whether the entry sets a variable, or has the agent pass it on.
func (e entry) forwards(variable string) bool {
	_, isSet := e.server.Env[variable]
	return isSet || slices.Contains(e.server.PassEnv, variable)
}

// isEditable is false of an entry that the agent reads from another key of the file.
func (e entry) isEditable() bool { return e.section.document.Has(e.name) }

func (e entry) values() edit.Values { return e.section.document.Values(e.name) }

func (e entry) text() edit.Entry { return edit.Entry{Name: e.name, Source: e.section.sources[e.name]} }

func (e entry) place() place { return place{e.section.folder, e.name} }

// recorded returns nil if the record has nothing about the entry.
func (e entry) recorded() *recordedEntry { return e.section.file.record.entries[e.place()] }

// wasAdded reports whether the record shows that the agent had no such entry before the install.
func (e entry) wasAdded() bool {
	return e.isMooring && e.recorded() != nil && e.recorded().Original == ""
}

func (e entry) remember(r recordedEntry) { e.section.file.record.remember(e.place(), r) }

func (e entry) forget() { delete(e.section.file.record.entries, e.place()) }

func (e entry) cut() { e.section.toCut = append(e.section.toCut, e.name) }

func (e entry) replace(with edit.Entry) { e.section.toReplace = append(e.section.toReplace, with) }

// amend drops some keys, and sets others.
func (e entry) amend(dropped []string, fields []edit.Field) {
	e.replace(e.section.document.Amended(e.text(), e.values(), dropped, fields))
}

// original returns what a recorded entry was before the install, with the changes that its owner has since made to the
// agent's own keys. It reports false if there was no such entry.
func (e entry) original() (edit.Entry, bool) {
	r, document := e.recorded(), e.section.document
	original := edit.Entry{Name: e.name, Source: r.Original}
	if r.Original == "" {
		return original, false
	}
	now := ownValues(e.values())
	var dropped []string
	var changed []edit.Field
	for key := range r.OwnValues {
		if _, isKept := now[key]; !isKept {
			dropped = append(dropped, key)
		}
	}
	for _, f := range now.Fields() {
		if r.OwnValues[f.Key] != f.Value {
			changed = append(changed, f)
		}
	}
	if values := document.ValuesIn(original); len(values) > 0 && len(dropped)+len(changed) > 0 {
		return document.Amended(original, values, dropped, changed), true
	}
	return original, true
}

// endpointOf is equal for entries that run the same command line or reach the same address, as whichever account.
func endpointOf(s config.Server) string {
	return fmt.Sprintf("%q %q %q", s.URL, s.Command, s.Args)
}
