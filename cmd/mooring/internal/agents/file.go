package agents

import (
	"fmt"
	"maps"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
)

// A file is one of an agent's files, while it is being edited.
type file struct {
	agent  Agent
	disk   *edit.File
	record *record
	// sections has the entries for every project first, and then those for single folders.
	sections []*section
	// secrets are the credentials in its entries, before and after the edit.
	secrets []string
}

// Load returns the entries that one of its files has for every project.
func (a Agent) Load(path string) (*config.Config, error) {
	f, err := a.open(path)
	if err != nil {
		return nil, err
	}
	return f.top().source.Config, nil
}

// readFiles returns the agent's files with their records. The first is the one that gets new entries.
func (a Agent) readFiles() (files []*file, _ error) {
	first := a.Path()
	others := slices.DeleteFunc(a.Files(), func(path string) bool { return path == first })
	for _, path := range append([]string{first}, others...) {
		f, err := a.open(path)
		if err != nil {
			return nil, err
		}
		if f.record, err = readRecord(f.disk.Path); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

func (a Agent) open(path string) (_ *file, err error) {
	f := &file{agent: a}
	if f.disk, err = edit.Read(path); err != nil {
		return nil, err
	}
	top, err := edit.Open(a.syntax, f.disk.Content, a.key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.disk.Path, err)
	}
	f.sections = []*section{newSection(f, "", top)}
	if a.projectsKey != "" {
		parts := edit.Parts(f.disk.Content, a.projectsKey)
		for _, folder := range slices.Sorted(maps.Keys(parts)) {
			// A folder whose entries are no map has none that could be edited.
			if document, err := edit.Open(a.syntax, parts[folder], a.key); err == nil && folder != "" {
				f.sections = append(f.sections, newSection(f, folder, document))
			}
		}
	}
	return f, f.readEntries()
}

func (f *file) top() *section { return f.sections[0] }

// sectionFor returns the section for a project's folder, and makes it if need be. For an agent that has no such
// sections, it returns the one for every project.
func (f *file) sectionFor(folder string) (*section, error) {
	a := f.agent
	if a.projectsKey == "" {
		return f.top(), nil
	} else if i := slices.IndexFunc(f.sections, func(s *section) bool { return s.folder == folder }); i >= 0 {
		return f.sections[i], nil
	}
	content, err := edit.WithNewPart(f.top().document.Bytes(), a.projectsKey, folder)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.disk.Path, err)
	}
	top, err := edit.Open(a.syntax, content, a.key)
	if err != nil {
		return nil, err
	}
	document, err := edit.Open(a.syntax, edit.Parts(content, a.projectsKey)[folder], a.key)
	if err != nil {
		return nil, err
	}
	added := newSection(f, folder, document)
	f.top().document, f.sections = top, append(f.sections, added)
	return added, f.readEntries()
}

// content returns the file with every edit that has been applied.
func (f *file) content() []byte {
	content := f.top().document.Bytes()
	if len(f.sections) == 1 {
		return content
	}
	parts := map[string][]byte{}
	for _, s := range f.sections[1:] {
		parts[s.folder] = s.document.Bytes()
	}
	return edit.WithParts(content, f.agent.projectsKey, parts)
}

// readEntries reads each section as the agent would.
func (f *file) readEntries() error {
	a, content := f.agent, f.content()
	sources := map[string]merge.Source{}
	if a.projectsKey != "" {
		ofFolders, err := merge.FolderSources(a.Name, f.disk.Path, content)
		if err != nil {
			return err
		}
		for _, source := range ofFolders {
			sources[source.Folder] = source
		}
		content = edit.WithoutKey(content, a.projectsKey)
	}
	if !f.top().document.IsEmpty() {
		cfg, err := config.Parse(f.disk.Path, content)
		if err != nil {
			return err
		}
		sources[""] = merge.Source{Config: cfg, Agent: a.Name}
	}
	for _, s := range f.sections {
		if s.source = sources[s.folder]; s.source.Config == nil {
			s.source.Config = &config.Config{Path: f.disk.Path}
		}
		f.secrets = append(f.secrets, merge.Credentials(s.source.Config)...)
	}
	return nil
}

// entries returns those of every section.
func (f *file) entries() (all []entry) {
	for _, s := range f.sections {
		for _, server := range s.source.Config.Servers {
			e := entry{section: s, name: server.Name, server: server, isMooring: IsMooring(server)}
			if e.isMooring {
				e.launch = launchOf(server)
			}
			all = append(all, e)
		}
	}
	return all
}

func entriesOf(files []*file) (all []entry) {
	for _, f := range files {
		all = append(all, f.entries()...)
	}
	return all
}

// apply carries out the edits that the sections have collected.
func (f *file) apply() error {
	if !slices.ContainsFunc(f.sections, (*section).hasEdits) {
		return nil
	}
	for _, s := range f.sections {
		if err := s.apply(); err != nil {
			return fmt.Errorf("%s: %w", f.disk.Path, err)
		}
	}
	return f.readEntries()
}

// change returns how the entries differ from those on disk.
func (f *file) change() edit.Change {
	change := edit.Change{Path: f.disk.Path}
	for _, s := range f.sections {
		for _, name := range distinct(slices.Collect(maps.Keys(s.onDisk)), slices.Collect(maps.Keys(s.sources))) {
			before, after := s.onDisk[name], s.sources[name]
			if before != after && before != "" {
				change.Removed = append(change.Removed, before)
			}
			if before != after && after != "" {
				change.Added = append(change.Added, after)
			}
		}
	}
	return change
}
