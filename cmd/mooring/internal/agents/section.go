package agents

import (
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
)

// A section is one map of entries in a file. It collects edits and applies them together, since each pass over the
// file costs as much as the file is long.
type section struct {
	file *file
	// folder is empty in the section for every project.
	folder   string
	document *edit.Document
	source   merge.Source
	// onDisk and sources have each entry's text, as it was read and as it is now.
	onDisk, sources map[string]string

	toCut            []string
	toReplace, toAdd []edit.Entry
}

func newSection(f *file, folder string, document *edit.Document) *section {
	sources := document.Sources()
	return &section{file: f, folder: folder, document: document, onDisk: sources, sources: sources}
}

func (s *section) add(name string, fields []edit.Field) edit.Entry {
	added := edit.Entry{Name: name, Source: s.document.Format(name, fields)}
	s.toAdd = append(s.toAdd, added)
	return added
}

func (s *section) hasEdits() bool { return len(s.toCut)+len(s.toReplace)+len(s.toAdd) > 0 }

func (s *section) apply() error {
	if !s.hasEdits() {
		return nil
	}
	if err := s.document.ReplaceAll(s.toReplace); err != nil {
		return err
	}
	if err := s.document.CutAll(s.toCut); err != nil {
		return err
	}
	if err := s.document.AddAll(s.toAdd); err != nil {
		return err
	}
	s.toCut, s.toReplace, s.toAdd, s.sources = nil, nil, nil, s.document.Sources()
	return nil
}
