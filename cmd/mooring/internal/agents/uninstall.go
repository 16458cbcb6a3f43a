package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
)

// Uninstall gives each file its original bytes if it is as Install left it, and otherwise keeps what has changed since.
// An entry that has no record is written back from the config that it names.
func (a Agent) Uninstall(e *edit.Editor, keychain Keychain) (out Outcome, _ error) {
	files, err := a.readFiles()
	if err != nil {
		return out, err
	}
	r := newRestorer(a, keychain, &out)
	for _, f := range files {
		if err := r.uninstallFrom(e, f); err != nil {
			return out, err
		}
	}
	return out, nil
}

func (r *restorer) uninstallFrom(e *edit.Editor, f *file) error {
	hasOriginal := isAsInstalled(f)
	notPutBack, err := r.putBack(f)
	if err != nil {
		return err
	}
	var content []byte
	if hasOriginal {
		content = f.record.Original
		err = r.undoByRecord(f)
	} else {
		err = r.undo(f)
		content = f.content()
	}
	if err != nil {
		return err
	}
	r.out.Secrets = append(r.out.Secrets, f.secrets...)
	if change := f.change(); !change.IsZero() {
		if change.Backup, err = e.Write(f.disk, content); err != nil {
			return err
		}
		r.out.Changes = append(r.out.Changes, change)
	}
	if notPutBack != nil {
		r.out.note("not put back, since the file has entries of those names: %s", strings.Join(notPutBack, ", "))
		_, err = e.Write(f.record.file, nil) // The record's backup has those entries.
		return err
	} else if !e.DryRun() {
		f.record.removeAddedFolders(f.disk.Path)
	}
	return e.WriteOwn(f.record.file, nil)
}

// isAsInstalled reports whether the record's original can take the place of the file, with no entry lost.
func isAsInstalled(f *file) bool {
	r := f.record
	if r.Installed != digest(f.disk.Content) || r.Original == nil && !r.mayDelete(f.disk) {
		return false
	}
	original, err := edit.Open(f.agent.syntax, r.Original, f.agent.key)
	return err == nil && !slices.ContainsFunc(r.takenOut(""), func(out *recordedEntry) bool {
		return !original.Has(out.Place.Name)
	})
}

// putBack returns the entries that were taken out to the file, and names those whose names are in use again.
func (r *restorer) putBack(f *file) (notPutBack []string, _ error) {
	hasMooring := slices.ContainsFunc(f.entries(), func(e entry) bool { return e.isMooring })
	for _, s := range f.sections {
		for _, out := range f.record.takenOut(s.folder) {
			name := out.Place.Name
			delete(f.record.entries, out.Place)
			switch {
			case !s.document.Has(name):
				s.toAdd = append(s.toAdd, edit.Entry{Name: name, Source: out.Original})
				r.out.PutBack = append(r.out.PutBack, name)
			case hasMooring: // Otherwise the install never reached the file.
				notPutBack = append(notPutBack, name)
			}
		}
	}
	return notPutBack, f.apply()
}

// undoByRecord makes the change that the record's original stands for, so that it can be shown.
func (r *restorer) undoByRecord(f *file) error {
	original, _ := edit.Open(f.agent.syntax, f.record.Original, f.agent.key) // isAsInstalled has opened it.
	for _, e := range f.entries() {
		switch {
		case e.isInstalled() && e.recorded() != nil:
			r.giveBack(e)
		case e.isCombined() && e.section == f.top():
			e.cut()
			r.out.HasOwnEntry = original.Has(e.name)
		}
	}
	return f.apply()
}

func (r *restorer) undo(f *file) error {
	for _, e := range f.entries() {
		switch {
		case !e.isEditable():
		case e.isInstalled():
			r.giveBack(e)
		case e.isCombined() && e.section == f.top():
			if !f.record.file.Exists() || f.record.IsPartial {
				r.spread(e)
			} else {
				e.cut()
			}
		}
	}
	if err := f.apply(); err != nil || !f.record.AddedKey {
		return err
	}
	if err := f.top().document.CutKey(); err != nil {
		return fmt.Errorf("%s: %w", f.disk.Path, err)
	}
	return nil
}
