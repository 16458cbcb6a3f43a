package agents

import (
	"fmt"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
)

// This file decides what becomes of each entry that stands for a server.

func (p *plan) settle(m member) {
	e := m.entry
	s, isInConfig := p.servers[m.server]
	switch {
	case !p.mayChange(m.server), !e.isEditable(), e.isMooring && !e.isInstalled():
	case e.isMooring && p.focus != "" && p.agent.project == "" && !e.serves(p.in.Config.Path):
	case e.isMooring && !isInConfig && merge.Waits(p.in.Config, m.server):
	case m.wasTakenOut && (!isInConfig || !p.agent.mayHave(s)):
		e.cut() // The agent did not get it through the combined entry either.
		p.combined[s.Name] = isInConfig && p.in.Form != Entries
	case e.isMooring && !isInConfig && p.focus != "":
		p.remove(m)
	case e.isMooring && (!isInConfig || !p.isChosen(s.Name)):
		p.restorer.giveBack(e)
	case !p.isChosen(s.Name):
		p.leaveDirect(m)
	case e.isMooring:
		p.keepServing(m, s)
	default:
		p.beginServing(m, s)
	}
}

func (p *plan) leaveDirect(m member) {
	if m.wasTakenOut {
		m.entry.forget()
		p.out.PutBack = append(p.out.PutBack, m.entry.name)
	}
}

func (p *plan) beginServing(m member, s config.Server) {
	e := m.entry
	switch reason := p.whyStays(m, s); {
	case reason != "":
		if !e.server.Disabled {
			p.out.note("%v stays with %s, since %s", e, p.agent.Title, reason)
		}
		p.leaveDirect(m)
	case p.mayCombine(m, s):
		p.takeOut(m, e.text().Source, p.withheldBy(e, s))
	default:
		p.rewrite(e, s)
	}
}

// whyStays returns why the agent would lose a server if Mooring took it over, or "".
func (p *plan) whyStays(m member, s config.Server) string {
	e := m.entry
	if refusal := p.in.Index.Refusal(s); refusal != nil {
		return fmt.Sprintf("Mooring's %q may not run: %v", s.Name, refusal)
	} else if !p.agent.mayHave(s) {
		return fmt.Sprintf("%q is switched off for it in Mooring's config", s.Name)
	} else if path := p.settings.overlayOf(e.name, e.section.file.disk.Path, changesConnection); path != "" {
		return fmt.Sprintf("%s changes how it is reached", path)
	} else if !m.isDirect() {
		return ""
	}
	switch p.logins[s.Name] {
	case LoginNeeded:
		const text = "Mooring needs a login of its own; run mooring login %s, and then mooring agent install"
		return fmt.Sprintf(text, s.Name)
	case LoginUnknown:
		return "Mooring has not reached it, and may need a login; run mooring agent install when it can connect"
	}
	return ""
}

// mayCombine reports whether a server would lose no setting, and gain no reach, in the combined entry.
func (p *plan) mayCombine(m member, s config.Server) bool {
	e := m.entry
	isAlone := e.section == p.top() && p.census.names[e.name] == 1 && len(p.census.byServer[s.Name]) == 1
	if p.in.Form == Entries || !isAlone || !IsExposed(s) {
		return false
	}
	isRestricted := m.hasLimits || e.server.Disabled || merge.CountLimits(config.Server{Tools: e.server.Tools}) > 0
	values := e.values()
	hasSettings := !p.agent.dialect.isPlain(values) || len(inputsOf(values)) > 0 || e.launch.others != nil
	return !isRestricted && !hasSettings && p.settings.naming(e.name) == ""
}

// withheldBy returns those of a server's pass_env that the agent does not give it under a direct entry. They are in
// the config for other agents' sake, and so are not forwarded.
func (p *plan) withheldBy(e entry, s config.Server) []string {
	return p.forwarder.stripped(slices.DeleteFunc(slices.Clone(s.PassEnv), func(name string) bool {
		return slices.Contains(e.server.PassEnv, name)
	}))
}

// rewrite has a direct entry start Mooring.
func (p *plan) rewrite(e entry, s config.Server) {
	d, values, withheld := p.agent.dialect, e.values(), p.withheldBy(e, s)
	kept := edit.Values{}
	if inputs := inputsOf(values); len(inputs) > 0 {
		kept[d.env] = object(inputs)
	}
	forwarding := p.forwarder.fields(p.forwarder.needsOf([]config.Server{s}, withheld), kept)
	if forwarding == nil {
		forwarding = kept.Fields()
	}
	e.amend(connectionKeys, append(p.starting(e.section, e.name, p.launchFor(s.Name)), forwarding...))
	e.remember(recordedEntry{
		Server: s.Name, Original: e.text().Source, OwnValues: ownValues(values), Withheld: withheld,
	})
	p.out.Rewritten = append(p.out.Rewritten, e.name)
}

// keepServing brings an installed entry's paths and variables up to date.
func (p *plan) keepServing(m member, s config.Server) {
	e, recorded := m.entry, m.entry.recorded()
	if m.wasTakenOut {
		e.forget()
		recorded = nil
	}
	withheld := p.withheldBy(e, s)
	if recorded != nil {
		withheld = recorded.Withheld
	}
	switch {
	case e.wasAdded() && (s.Expose == nil || !*s.Expose):
		p.restorer.giveBack(e)
	case p.mayCombine(m, s):
		p.takeOut(m, originalSource(e), withheld)
	default:
		l := p.launchFor(s.Name)
		l.others = e.launch.others
		p.refresh(e, l, nil, p.forwarder.fields(p.forwarder.needsOf([]config.Server{s}, withheld), e.values()))
	}
}

// refresh amends an entry that starts Mooring, if it gets any field or another command line.
func (p *plan) refresh(e entry, l launch, dropped []string, fields []edit.Field) {
	if !e.launch.equals(l) {
		fields = append(p.starting(e.section, e.name, l), fields...)
	}
	if len(fields) > 0 {
		e.amend(dropped, fields)
	}
}

// originalSource returns what uninstall is to put in the place of an installed entry, or "" for nothing. An entry
// without a record stands for itself, and uninstall then writes it back from the config.
func originalSource(e entry) string {
	if e.recorded() == nil {
		return e.text().Source
	}
	original, _ := e.original()
	return original.Source
}

func (p *plan) takeOut(m member, original string, withheld []string) {
	e := m.entry
	p.combined[m.server], p.replaced = true, append(p.replaced, e.values())
	cutUntilUninstall(m, original, withheld)
	if !m.wasTakenOut {
		p.out.TakenOut = append(p.out.TakenOut, e.name)
	}
}

func cutUntilUninstall(m member, original string, withheld []string) {
	m.entry.cut()
	if original == "" {
		m.entry.forget()
	} else {
		m.entry.remember(recordedEntry{Server: m.server, Original: original, IsOut: true, Withheld: withheld})
	}
}

// remove takes out the entry of a server that has been removed from the config.
func (p *plan) remove(m member) {
	e := m.entry
	if path := p.settings.overlayOf(e.name, e.section.file.disk.Path, leansOnAnEntry); path != "" {
		e.amend(nil, []edit.Field{field("enabled", "false")})
		const text = "%v is only switched off, since %s adjusts it, and %s could not read that alone"
		p.out.note(text, e, path, p.agent.Title)
		return
	}
	original := ""
	if e.recorded() != nil {
		original = originalSource(e)
	}
	cutUntilUninstall(m, original, nil)
	p.out.Removed = append(p.out.Removed, e.name)
}
