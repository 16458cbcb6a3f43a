package agents

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
)

// A Form is how an agent gets its servers.
type Form string

// The forms. Under the last two, a server still keeps its own entry if it would otherwise lose a setting.
const (
	// Entries gives each server an entry.
	Entries Form = "entries"
	// Replace gives the agent one combined entry.
	Replace Form = "replace"
	// Search is Replace with two tools, which search the others and call them.
	Search Form = "search"
)

// A Login says whether a server can be used without mooring login.
type Login int

// The states of a login.
const (
	LoginNotNeeded Login = iota
	LoginNeeded
	// LoginUnknown is the state of a server that has no stored login, and that has not answered.
	LoginUnknown
)

// An Installation says what an agent is to start.
type Installation struct {
	// Program is the absolute path of mooring.
	Program string
	Config  *config.Config
	// Projects are those whose servers the agent is to get, or to lose. They count for nothing if Config is named.
	Projects []Project
	// Index is that of Config.
	Index *merge.Index
	Form  Form
	// Servers are the only ones to install, or "*" for all. If it is empty, the last choice holds.
	Servers []string
	// Logins returns the state of each of these servers, by name.
	Logins   func([]config.Server) map[string]Login
	Keychain Keychain
}

// An Outcome is what was done to an agent's files.
type Outcome struct {
	// Changes has one for each file that differs.
	Changes []edit.Change
	// These name entries. TakenOut are now behind the combined entry, and PutBack start their servers directly again.
	Rewritten, Added, TakenOut, PutBack, Removed []string
	// Problems say what was left as it is, and why.
	Problems []string
	// HasOwnEntry means that the original, which is back, had an entry for Mooring.
	HasOwnEntry bool
	// Secrets are the credentials that the changes may hold.
	Secrets []string
}

func (o *Outcome) note(format string, args ...any) {
	o.Problems = append(o.Problems, fmt.Sprintf(format, args...))
}

// Install has the agent reach the config's servers through Mooring.
func (a Agent) Install(e *edit.Editor, in Installation) (Outcome, error) {
	files, err := a.readFiles()
	if err != nil {
		return Outcome{}, err
	}
	if r := files[0].record; slices.Contains(in.Servers, "*") {
		r.Chosen = nil
	} else if len(in.Servers) > 0 {
		r.Chosen = distinct(in.Servers)
	}
	return newPlan(a, in, files).carryOut(e)
}

// Uses reports whether a config has been installed into the agent.
func (a Agent) Uses(configPath string) bool {
	if r, err := readRecord(a.Path()); err == nil && sameConfig(r.IdleConfig, configPath) {
		return true
	}
	return slices.ContainsFunc(a.Files(), func(path string) bool {
		f, err := a.open(path)
		if err != nil {
			return hasRecord(path) // Update will say what is wrong with the file.
		}
		return slices.ContainsFunc(f.entries(), func(e entry) bool { return e.serves(configPath) })
	})
}

// Update follows a config that the agent [Agent.Uses], in which one server has been added, removed or switched on.
// It leaves the other servers, and the agent's form and program, as they are.
func (a Agent) Update(e *edit.Editor, in Installation, server string) (Outcome, error) {
	p, err := a.planAsInstalled(in)
	if err != nil {
		return Outcome{}, err
	}
	p.focus = server
	return p.carryOut(e)
}

// FollowProjects gives an agent that [Agent.Uses] the user's config the servers of the installation's projects, and
// takes away those that are gone. It changes no other entry, and only that of one server if a server is named.
func (a Agent) FollowProjects(e *edit.Editor, in Installation, server string) (Outcome, error) {
	p, err := a.planAsInstalled(in)
	if err != nil {
		return Outcome{}, err
	} else if p.isNamed {
		return Outcome{}, errors.New("its entries name one file with -c, and so have no project's layer; " +
			"run: mooring agent install " + a.Name)
	} else if err := p.checkNotPinned(); err != nil {
		return Outcome{}, err
	}
	for _, f := range p.files {
		beginRecord(f)
	}
	p.focus = server
	return p.finish(e)
}

// planAsInstalled returns a plan with the program and the form that the agent's entries have.
func (a Agent) planAsInstalled(in Installation) (*plan, error) {
	files, err := a.readFiles()
	if err != nil {
		return nil, err
	}
	in.Form = Entries
	named := isNamed(in.Config)
	for _, entry := range entriesOf(files) {
		if entry.serves(in.Config.Path) || a.project != "" && entry.launch.agent != "" {
			in.Program, named = entry.launch.program, entry.launch.isNamed
			if entry.isCombined() {
				in.Form = entry.launch.form()
			}
		}
	}
	if in.Program == "" {
		return nil, errors.New("no lasting path of mooring is known; run: mooring agent install " + a.Name)
	}
	p := newPlan(a, in, files)
	p.isNamed = named
	return p, nil
}

// commit writes each file that has changed, and its record. It first checks that all of them can be written.
func commit(e *edit.Editor, files []*file, configPath string, out *Outcome) error {
	changes := make([]edit.Change, len(files))
	for i, f := range files {
		out.Secrets = append(out.Secrets, f.secrets...)
		if changes[i] = f.change(); !changes[i].IsZero() {
			if err := f.disk.CheckWritable(); err != nil {
				return err
			}
		}
	}
	for i, f := range files {
		r, change := f.record, changes[i]
		if r.IdleConfig = ""; !slices.ContainsFunc(f.entries(), func(e entry) bool { return e.isMooring }) {
			r.IdleConfig = configPath
		}
		var err error
		if !change.IsZero() {
			change.Backup, err = writeRecorded(e, f)
			out.Changes = append(out.Changes, change)
		} else if i == 0 {
			err = r.save(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// beginRecord notes what a file is like before an install edits it.
func beginRecord(f *file) {
	r, entries := f.record, f.entries()
	hasMooring := slices.ContainsFunc(entries, func(e entry) bool { return e.isMooring })
	isAsInstalled := r.Installed == digest(f.disk.Content)
	if r.file.Exists() && (hasMooring || isAsInstalled) {
		if !isAsInstalled {
			r.Original, r.Installed = nil, ""
		}
		return
	}
	for at, recorded := range r.entries {
		if !recorded.IsOut {
			delete(r.entries, at)
		}
	}
	r.AddedKey, r.AddedFolder, r.Target = !f.top().document.HasKey(), missingFolder(f.disk.Path), f.disk.Target()
	r.Original, r.Installed, r.IsPartial = f.disk.Content, digest(f.disk.Content), hasMooring
	if slices.ContainsFunc(entries, func(e entry) bool { return e.launch.agent != "" }) {
		r.Original, r.Installed = nil, "" // This is the work of an install whose record is lost.
	}
}

// writeRecorded saves the record first, so that a kill loses no entry. An install that is refused leaves the record
// as it was, since Uninstall would otherwise put back entries that were never taken out.
func writeRecorded(e *edit.Editor, f *file) (backup string, err error) {
	r, content := f.record, f.content()
	if r.Installed != "" {
		r.Installed = digest(content)
	}
	if err := r.save(e); err != nil {
		return "", err
	}
	if backup, err = e.Write(f.disk, content); err != nil {
		err = errors.Join(err, r.revert(e))
	}
	return backup, err
}
