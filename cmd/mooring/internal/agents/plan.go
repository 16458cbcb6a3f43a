package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
)

// A plan is one install into one agent. It works on the files in memory, and writes them at the end.
type plan struct {
	agent Agent
	in    Installation
	files []*file
	// focus, if set, is the only server whose entries may change.
	focus string
	// isNamed means that the entries name one file with -c. onlyIn is set in the plan for one project.
	isNamed bool
	onlyIn  []string

	servers   map[string]config.Server
	chosen    []string
	settings  settings
	forwarder forwarder
	restorer  *restorer
	census    census
	logins    map[string]Login
	// combined has the servers that the combined entry is to offer, and replaced the entries that it stands for.
	combined map[string]bool
	replaced []edit.Values
	// expected has how each entry that the plan writes is to start Mooring.
	expected map[*section]map[string]launch
	out      *Outcome
}

func newPlan(a Agent, in Installation, files []*file) *plan {
	p := &plan{
		agent: a, in: in, files: files, isNamed: isNamed(in.Config), out: new(Outcome),
		servers: serversByName(in.Config), chosen: files[0].record.Chosen,
		settings: readSettings(a, files), forwarder: newForwarder(a, in.Config),
		combined: map[string]bool{}, expected: map[*section]map[string]launch{},
	}
	p.restorer = newRestorer(a, in.Keychain, p.out)
	return p
}

// top returns the section that gets new entries.
func (p *plan) top() *section { return p.files[0].top() }

func (p *plan) isChosen(server string) bool {
	_, isListed := slices.BinarySearch(p.chosen, server)
	return p.chosen == nil || isListed
}

func (p *plan) mayChange(server string) bool { return p.focus == "" || p.focus == server }

func (p *plan) checkNotPinned() error {
	if path := p.settings.pinningFile(); path != "" {
		const text = "%s has a policy that knows servers by their commands or addresses, " +
			"and would take each of Mooring's for the same program; so %s is left as it is"
		return fmt.Errorf(text, path, p.agent.Title)
	}
	return nil
}

func (p *plan) carryOut(e *edit.Editor) (Outcome, error) {
	if err := p.checkNotPinned(); err != nil && p.focus == "" {
		return Outcome{}, err
	}
	for _, f := range p.files {
		beginRecord(f)
	}
	old, err := p.oldCombined()
	if err != nil {
		return Outcome{}, err
	}
	if old != nil && p.focus == "" {
		if err := p.putBackForNow(old.section); err != nil {
			return Outcome{}, err
		}
	}
	p.census = takeCensus(p.files, p.in.Index)
	if p.focus == "" && !p.hasSomethingToOffer() {
		const text = "no server of %s has expose = true, so %s would get nothing; " +
			"set that, or run mooring import or mooring add"
		return Outcome{}, fmt.Errorf(text, p.origin(), p.agent.Title)
	}
	p.logins = p.in.Logins(p.newlyServed())
	for _, m := range p.census.members {
		p.settle(m)
	}
	for _, s := range p.in.Config.Servers {
		p.offer(s, old)
	}
	p.writeCombined(old)
	if err := p.applyAndCheck(); err != nil {
		return Outcome{}, err
	}
	return p.finish(e)
}

// finish follows the projects, and writes the files.
func (p *plan) finish(e *edit.Editor) (Outcome, error) {
	if err := p.followProjects(); err != nil {
		return Outcome{}, err
	}
	err := commit(e, p.files, p.launchFor("").config, p.out)
	return *p.out, err
}

// origin returns the file whose servers are installed.
func (p *plan) origin() string {
	if layer := p.in.Config.ProjectLayer(); layer != nil {
		return layer.Path
	}
	return p.in.Config.Path
}

func (p *plan) hasSomethingToOffer() bool {
	hasServers := func(pr Project) bool { return len(pr.ownServers()) > 0 }
	return slices.ContainsFunc(p.in.Config.Servers, p.isOfUse) || slices.ContainsFunc(p.in.Projects, hasServers)
}

// isOfUse reports whether a server is exposed, or is one that the agent had by itself.
func (p *plan) isOfUse(s config.Server) bool {
	wasItsOwn := func(m member) bool { return !m.entry.wasAdded() }
	return IsExposed(s) || slices.ContainsFunc(p.census.byServer[s.Name], wasItsOwn)
}

// newlyServed returns the servers that may need a login, and that the agent does not get through Mooring yet.
func (p *plan) newlyServed() (servers []config.Server) {
	for _, s := range p.in.Config.Servers {
		members := p.census.byServer[s.Name]
		isNew := slices.ContainsFunc(members, member.isDirect) || members == nil && IsExposed(s) && p.in.Form == Entries
		if s.Auth != nil && isNew && p.agent.mayHave(s) && p.isChosen(s.Name) && p.mayChange(s.Name) {
			servers = append(servers, s)
		}
	}
	return servers
}

// offer gives the agent an exposed server that it does not have in any form.
func (p *plan) offer(s config.Server, old *entry) {
	switch {
	case p.census.byServer[s.Name] != nil, !p.isChosen(s.Name):
		return
	case !IsExposed(s):
		if slices.Contains(p.in.Servers, s.Name) {
			p.out.note("%q is not added, since it is switched off or lacks expose = true", s.Name)
		}
		return
	case !p.mayChange(s.Name):
		p.combined[s.Name] = old != nil && old.launch.covers(s)
		return
	}
	name := entryNameFor(s.Name)
	if reason := p.whyNotAdd(s, name); reason != "" {
		p.out.note("%q is not added, since %s", s.Name, reason)
	} else if p.in.Form != Entries && p.settings.naming(name) == "" {
		p.combined[s.Name] = true
	} else if shared, isShared := p.census.forProjects[name]; isShared && p.agent.mayHave(s) {
		p.widen(shared, s)
	} else if p.agent.mayHave(s) {
		p.add(p.top(), s, name)
		p.census.names[name]++
	}
}

// widen has an entry that served only some projects serve every folder, since the user now has a server of its name.
func (p *plan) widen(e entry, s config.Server) {
	forwarding := p.forwarder.fields(p.forwarder.needsOf([]config.Server{s}, nil), e.values())
	p.refresh(e, p.launchFor(s.Name), nil, forwarding)
	p.out.Added = append(p.out.Added, e.name)
}

// entryNameFor returns a name that every agent accepts.
func entryNameFor(server string) string {
	return strings.Map(func(r rune) rune {
		if isAlphanumeric(r) || r == '-' {
			return r
		}
		return '_'
	}, server)
}

// whyNotAdd returns why the agent must not get an entry of this name for a server, or "".
func (p *plan) whyNotAdd(s config.Server, name string) string {
	title := p.agent.Title
	stranger, hasStranger := p.census.strangers[endpointOf(s)]
	projectFile := p.settings.endpoints[endpointOf(s)]
	// An entry that a person has asked for by name may widen a server's reach.
	isAskedFor := p.focus != "" || p.chosen != nil
	overlay, stripped := p.settings.overlayOf(name, "", changesConnection), p.forwarder.unreachable(s)
	if shared, isShared := p.census.forProjects[name]; isShared {
		overlay = p.settings.overlayOf(name, shared.section.file.disk.Path, changesConnection)
	}
	switch refusal := p.in.Index.Refusal(s); {
	case refusal != nil:
		return refusal.Error()
	case hasStranger:
		return fmt.Sprintf("%s has that server as %v, with other settings or limits; that entry stays", title, stranger)
	case p.census.names[name] > 0:
		return fmt.Sprintf("%s has a different entry of that name, which stays", title)
	case overlay != "":
		return fmt.Sprintf("%s has an entry of that name, which %s would merge with it", overlay, title)
	case projectFile != "" && !isAskedFor:
		return fmt.Sprintf("%s has it only where %s applies", title, projectFile)
	case len(stripped) > 0:
		const text = "%s would strip %s; use the keychain (mooring secret set) or a variables_file"
		return fmt.Sprintf(text, title, strings.Join(stripped, ", "))
	case p.logins[s.Name] == LoginNeeded:
		return fmt.Sprintf("it needs a login; run mooring login %s, and then mooring agent install", s.Name)
	}
	return ""
}

func (p *plan) add(to *section, s config.Server, name string) {
	d, servers, at := p.agent.dialect, []config.Server{s}, place{to.folder, name}
	forwarding := p.forwarder.fields(p.forwarder.needsOf(servers, nil), nil)
	starting := p.starting(to, name, p.launchFor(s.Name))
	added := to.add(name, slices.Concat(starting, forwarding, d.named(name), d.timeouts(servers, nil)))
	recorded := recordedEntry{Server: s.Name, OwnValues: ownValues(to.document.ValuesIn(added))}
	if earlier := to.file.record.entries[at]; earlier != nil {
		recorded.Original = earlier.Original
	}
	to.file.record.remember(at, recorded)
	p.out.Added = append(p.out.Added, name)
}

func (p *plan) launchFor(server string) launch {
	if p.agent.project != "" {
		return launch{program: "mooring", agent: p.agent.Name, server: server}
	}
	return launch{
		program: p.in.Program, config: p.in.Config.Path, isNamed: p.isNamed, onlyIn: p.onlyIn,
		agent: p.agent.Name, server: server,
	}
}

// starting returns the fields with which an entry starts Mooring, and notes them for applyAndCheck.
func (p *plan) starting(s *section, name string, l launch) []edit.Field {
	if p.expected[s] == nil {
		p.expected[s] = map[string]launch{}
	}
	p.expected[s][name] = l
	return p.agent.dialect.starting(l.program, l.args())
}

// applyAndCheck fails unless the agent will read each new command line as it was meant.
func (p *plan) applyAndCheck() error {
	for _, f := range p.files {
		if err := f.apply(); err != nil {
			return err
		}
		for _, e := range f.entries() {
			if meant, isNew := p.expected[e.section][e.name]; isNew && !e.launch.equals(meant) {
				const text = "%s would take a part of the path of mooring or of its config, or of the name %v, " +
					"for a variable; change that"
				return fmt.Errorf(text, p.agent.Title, e)
			}
		}
	}
	return nil
}
