package agents

import (
	"fmt"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
)

// This file is about the combined entry: the one that --replace and --search write, and that earlier releases wrote.

// oldCombined returns the combined entry that the agent has for every project, or nil. It fails if the plan cannot
// take that entry over.
func (p *plan) oldCombined() (old *entry, _ error) {
	for _, e := range p.files[0].entries() {
		switch path := e.section.file.disk.Path; {
		case e.section != p.top():
		case e.isCombined() && e.name != CombinedName:
			const text = "%s already starts Mooring, as the entry %v; remove that, or rename it to %q"
			return nil, fmt.Errorf(text, path, e, CombinedName)
		case e.isCombined():
			old = &e
		case e.name == CombinedName && p.in.Form != Entries:
			return nil, fmt.Errorf("%s has an entry %v that does not start mooring serve; rename it", path, e)
		}
	}
	if old == nil || p.focus != "" {
		return old, nil
	}
	return old, p.checkNothingIsLost(*old)
}

// checkNothingIsLost fails if a setting for the old combined entry would not hold for the entries that the plan writes.
func (p *plan) checkNothingIsLost(old entry) error {
	path, remedy := old.section.file.disk.Path, "keep one entry with --replace"
	if old.server.Disabled {
		return fmt.Errorf("%s has Mooring's entry %v switched off; switch it on, or remove it", path, old)
	} else if p.in.Form != Entries {
		return nil
	}
	if !p.agent.dialect.isPlain(old.values()) || old.launch.others != nil || !onlyForwards(old.server) {
		const text = "%s: the entry %v has settings of your own, which an entry for each server would lose; " +
			"take them out, or %s"
		return fmt.Errorf(text, path, old, remedy)
	}
	path, mayRestrict := p.settings.namingCombined()
	if mayRestrict {
		const text = "%s names the entry %v or its tools, and would not hold for an entry for each server; " +
			"name the servers there in its place, or %s"
		return fmt.Errorf(text, path, old, remedy)
	} else if path != "" {
		p.out.note("%s allows tools of %v, which now have their own servers' names again", path, old)
	}
	return nil
}

// onlyForwards reports whether an entry sets no variable but as install does.
func onlyForwards(s config.Server) bool {
	for name, value := range s.Env {
		if !slices.Equal(value.Variables(), []string{name}) && !slices.Contains(folderVariables, name) {
			return false
		}
	}
	return true
}

// putBackForNow returns the entries that were taken out to the file in memory, so that each is judged again.
func (p *plan) putBackForNow(s *section) error {
	for _, r := range s.file.record.takenOut(s.folder) {
		if !s.document.Has(r.Place.Name) {
			s.toAdd = append(s.toAdd, edit.Entry{Name: r.Place.Name, Source: r.Original})
		}
	}
	return s.file.apply()
}

// writeCombined adds, updates or removes the combined entry.
func (p *plan) writeCombined(old *entry) {
	l, d := p.launchFor(""), p.agent.dialect
	l.search, l.only = p.in.Form == Search, p.chosen
	var servers []config.Server
	for _, s := range p.in.Config.Servers {
		// A server that is off now may be switched on later, and must then not run twice.
		isHeld := p.census.byServer[s.Name] != nil || IsExposed(s)
		if p.combined[s.Name] {
			servers = append(servers, s)
		} else if isHeld && s.Expose != nil && *s.Expose && p.isChosen(s.Name) {
			l.except = append(l.except, s.Name)
		}
	}
	for _, e := range entriesOf(p.files) { // A project's server that has an entry keeps it, with its settings.
		if name := e.launch.server; e.launch.onlyIn != nil && !p.combined[name] && !slices.Contains(l.except, name) {
			l.except = append(l.except, name)
		}
	}
	needed := p.forwarder.needsOf(servers, p.withheldFromCombined())
	switch {
	case old != nil && p.in.Form == Entries:
		if p.focus == "" {
			old.cut()
			p.out.Removed = append(p.out.Removed, old.name)
		}
	case old != nil:
		l.others = old.launch.others
		p.refreshCombined(*old, l, servers, needed)
	case servers != nil:
		fields := slices.Concat(p.starting(p.top(), CombinedName, l), p.forwarder.fields(needed, nil),
			d.named(CombinedName), d.timeouts(servers, p.replaced))
		if l.search {
			fields = append(fields, d.searching...)
		}
		p.top().add(CombinedName, fields)
		p.out.Added = append(p.out.Added, CombinedName)
	}
}

// withheldFromCombined returns the variables that servers have in pass_env only for other agents' sake.
func (p *plan) withheldFromCombined() (withheld []string) {
	for _, r := range p.files[0].record.takenOut("") {
		withheld = append(withheld, r.Withheld...)
	}
	return withheld
}

func (p *plan) refreshCombined(old entry, l launch, servers []config.Server, needed needs) {
	d, values := p.agent.dialect, old.values()
	fields := slices.Concat(p.forwarder.fields(needed, values), d.timeouts(servers, append(p.replaced, values)))
	if l.search {
		fields = append(fields, d.searching...)
	}
	fields = slices.DeleteFunc(fields, func(f edit.Field) bool { return values[f.Key] == f.Value })
	var dropped []string
	if old.launch.search && !l.search {
		for _, f := range d.searching {
			dropped = append(dropped, f.Key)
		}
	}
	p.refresh(old, l, dropped, fields)
}
