package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
)

// A projectPlan gives an agent one project's servers, by entries in the user's own files. Each such entry has
// --only-in, and so has no tools in any other project. Claude Code has a section for the project. Any other agent gets
// an entry for every folder, which all the projects with a server of that name share.
type projectPlan struct {
	project Project
	// plan has the project's layers, and the files and the outcome of the whole install.
	plan *plan
}

// followProjects comes after the user's own servers have been settled.
func (p *plan) followProjects() error {
	for _, pr := range p.in.Projects {
		if p.isNamed || p.agent.hasNoFolder {
			break
		}
		inProject := *p
		inProject.in, inProject.onlyIn = pr.Installation, []string{pr.Folder}
		inProject.in.Program, inProject.forwarder = p.in.Program, newForwarder(p.agent, pr.Installation.Config)
		if err := (projectPlan{pr, &inProject}).carryOut(); err != nil {
			return err
		}
	}
	return nil
}

func (pp projectPlan) carryOut() error {
	p := pp.plan
	for _, e := range entriesOf(p.files) {
		switch {
		case !e.isEditable():
		case e.isInstalled() && slices.Contains(e.launch.onlyIn, pp.project.Folder) && p.mayChange(e.launch.server):
			pp.settle(e)
		case !e.isMooring && pp.project.covers(e.section.folder):
			pp.takeOver(e)
		}
	}
	if err := p.applyAndCheck(); err != nil {
		return err
	}
	for _, s := range pp.project.ownServers() {
		if !pp.isWanted(s) || !p.agent.mayHave(s) || !p.mayChange(s.Name) {
			continue
		} else if err := pp.offer(s); err != nil {
			return err
		}
	}
	return p.applyAndCheck()
}

// isWanted is also true of a server that is switched off, so that its entry keeps the agent's own settings.
func (pp projectPlan) isWanted(s config.Server) bool {
	isExposed := s.Err == nil && s.Expose != nil && *s.Expose
	return isExposed && pp.plan.isChosen(s.Name) && !pp.plan.agent.hasInProjectFile(pp.project, s)
}

// settle keeps an entry of this project up to date, or takes the project out of it.
func (pp projectPlan) settle(e entry) {
	p, l := pp.plan, e.launch
	s, isOwn := pp.project.ownServer(l.server)
	waits := merge.Waits(p.in.Config, l.server) && !isOwn
	wasAdded := e.wasAdded() || e.section.folder == "" || e.recorded() == nil && isOwn && IsExposed(s)
	switch {
	case waits && (!wasAdded || !pp.project.IsRevoked): // It has no tools until the change is trusted.
	case isOwn && (!wasAdded || pp.isWanted(s)):
		pp.refresh(e, l, s)
	case len(l.onlyIn) > 1:
		isThisProject := func(folder string) bool { return folder == pp.project.Folder }
		l.onlyIn = slices.DeleteFunc(slices.Clone(l.onlyIn), isThisProject)
		p.refresh(e, l, nil, nil)
	case wasAdded || p.focus != "":
		p.remove(member{entry: e, server: l.server})
	default:
		p.restorer.giveBack(e)
	}
}

func (pp projectPlan) refresh(e entry, l launch, s config.Server) {
	p := pp.plan
	var withheld []string
	if recorded := e.recorded(); recorded != nil {
		withheld = recorded.Withheld
	}
	l.program, l.config = p.in.Program, p.in.Config.Path
	p.refresh(e, l, nil, p.forwarder.fields(p.forwarder.needsOf([]config.Server{s}, withheld), e.values()))
}

// takeOver rewrites an entry that the agent has for the project's folder, if the project has the entry's twin.
func (pp projectPlan) takeOver(e entry) {
	p := pp.plan
	m := matchOf(e, p.in.Index)
	s, isOwn := pp.project.ownServer(m.server)
	if !isOwn || !p.mayChange(s.Name) || !p.isChosen(s.Name) {
		return
	}
	if p.logins = nil; s.Auth != nil && p.agent.mayHave(s) {
		p.logins = p.in.Logins([]config.Server{s})
	}
	if reason := p.whyStays(m, s); reason == "" {
		p.rewrite(e, s)
	} else if !e.server.Disabled {
		p.out.note("%v stays with %s, since %s", e, p.agent.Title, reason)
	}
}

// offer gives the agent a server of the project, unless the agent has it there in some form.
func (pp projectPlan) offer(s config.Server) error {
	p, name := pp.plan, entryNameFor(s.Name)
	var namesake *entry
	for _, e := range entriesOf(p.files) {
		switch isHere := pp.project.covers(e.section.folder) || e.section.folder == pp.project.sectionKey(); {
		case e.section.folder != "" && !isHere:
		case e.isMooring && e.launch.covers(s) && e.launch.reaches(pp.project.Folder):
			pp.noteStripped(e, s)
			return nil
		case !e.isMooring && (endpointOf(e.server) == endpointOf(s) || matchOf(e, p.in.Index).server == s.Name):
			return nil
		case e.name == name:
			namesake = &e
		}
	}
	overlay := p.settings.overlayOf(name, p.top().file.disk.Path, changesConnection)
	switch stripped := p.forwarder.unreachable(s); {
	case namesake != nil && namesake.launch.onlyIn != nil && namesake.launch.server == s.Name:
		l := namesake.launch
		l.onlyIn = distinct(l.onlyIn, p.onlyIn)
		pp.refresh(*namesake, l, s)
	case namesake != nil || p.top().document.Has(name):
		pp.noteNotAdded(s, p.agent.Title+" has a different entry of that name, which stays")
	case overlay != "":
		pp.noteNotAdded(s, fmt.Sprintf("%s has an entry of that name, which would be merged with it", overlay))
	case len(stripped) > 0:
		pp.noteNotAdded(s, fmt.Sprintf("%s would strip %s", p.agent.Title, strings.Join(stripped, ", ")))
	default:
		section, err := p.files[0].sectionFor(pp.project.sectionKey())
		if err != nil {
			return err
		}
		p.add(section, s, name)
	}
	return nil
}

func (pp projectPlan) noteNotAdded(s config.Server, reason string) {
	pp.plan.out.note("%q of %s is not added, since %s", s.Name, pp.project.Folder, reason)
}

// noteStripped is for an entry that also serves other projects. To forward more there would give those projects'
// servers more variables.
func (pp projectPlan) noteStripped(e entry, s config.Server) {
	f := pp.plan.forwarder
	lost := slices.DeleteFunc(f.stripped(f.needsOf([]config.Server{s}, nil).required), e.forwards)
	if len(lost) > 0 {
		const text = "%s would strip %s from %q of %s; use the keychain (mooring secret set) or a variables_file"
		pp.plan.out.note(text, pp.plan.agent.Title, strings.Join(lost, ", "), s.Name, pp.project.Folder)
	}
}
