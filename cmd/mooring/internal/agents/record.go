package agents

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/internal/state/folders"
)

const recordVersion = 2

// A record is what it takes to undo the installs into one file. It is written before that file, and removed after.
type record struct {
	Version int `json:"version"`
	// Original is the file before Mooring was in it, or null if there was none. It is valid while the file's
	// digest is Installed.
	Original  []byte `json:"original"`
	Installed string `json:"installed"`
	// AddedKey and AddedFolder say what had to be made for the entries.
	AddedKey    bool   `json:"added_key"`
	AddedFolder string `json:"added_folder"`
	// Target is where the file was at the install, with every link followed. A record may lack it.
	Target string `json:"target,omitempty"`
	// IsPartial means that the record was begun when Mooring was in the file already, as after an earlier one was lost.
	IsPartial bool `json:"partial,omitempty"`
	// IdleConfig is the config that was installed, if none of its servers has an entry in the file.
	IdleConfig string `json:"idle_config,omitempty"`
	// Chosen is the value of --servers, or null for all.
	Chosen []string `json:"chosen"`
	// Entries is how entries is stored.
	Entries []*recordedEntry `json:"entries"`
	// Replaced is what version 1 has in the place of Entries: those that it took out for its combined entry.
	Replaced []edit.Entry `json:"replaced,omitempty"`

	file    *edit.File
	entries map[place]*recordedEntry
}

// A place is where an entry is in its file.
type place struct {
	Folder string `json:"folder,omitempty"`
	Name   string `json:"name"`
}

// A recordedEntry is one that an install has rewritten, added or taken out.
type recordedEntry struct {
	Place place `json:"place"`
	// Server is the name of its server in the config. Version 1 did not keep that.
	Server string `json:"server,omitempty"`
	// Original is its source before the install, and is empty for an entry that was added.
	Original string `json:"original,omitempty"`
	IsOut    bool   `json:"out,omitempty"`
	// OwnValues are the agent's own keys as the install left them.
	OwnValues edit.Values `json:"own_values,omitempty"`
	// Withheld are those of its server's pass_env that the agent did not pass, and is not to pass now.
	Withheld []string `json:"withheld,omitempty"`
}

func (r *record) remember(at place, entry recordedEntry) {
	entry.Place = at
	r.entries[at] = &entry
}

// sorted returns the entries in the order of their places.
func (r *record) sorted() []*recordedEntry {
	return slices.SortedFunc(maps.Values(r.entries), func(a, b *recordedEntry) int {
		return cmp.Or(cmp.Compare(a.Place.Folder, b.Place.Folder), cmp.Compare(a.Place.Name, b.Place.Name))
	})
}

// takenOut returns the entries that have been taken out of one section.
func (r *record) takenOut(folder string) []*recordedEntry {
	return slices.DeleteFunc(r.sorted(), func(e *recordedEntry) bool { return !e.IsOut || e.Place.Folder != folder })
}

// mayDelete reports whether a file that the install made is still in that place. One that has since become a link, or
// whose folder has, is kept somewhere on purpose.
func (r *record) mayDelete(f *edit.File) bool {
	return !f.IsLink() && (r.Target == "" || r.Target == f.Target())
}

func recordPath(agentFile string) (string, error) {
	state, err := folders.State()
	return filepath.Join(state, "agents", folders.NameFor(agentFile)+".json"), err
}

func hasRecord(agentFile string) bool {
	path, err := recordPath(agentFile)
	return err == nil && exists(path)
}

func readRecord(agentFile string) (*record, error) {
	r := &record{entries: map[place]*recordedEntry{}}
	path, err := recordPath(agentFile)
	if err == nil {
		r.file, err = edit.Read(path)
	}
	if err != nil || !r.file.Exists() {
		return r, err
	}
	err = json.Unmarshal(r.file.Content, r)
	if err != nil || r.Version < 1 || r.Version > recordVersion || slices.Contains(r.Entries, nil) {
		const text = "%s, the record of the last install, is damaged or of a later Mooring; upgrade, or move it away"
		return r, fmt.Errorf(text, path)
	}
	for _, entry := range r.Entries {
		r.entries[entry.Place] = entry
	}
	for _, old := range r.Replaced {
		r.remember(place{Name: old.Name}, recordedEntry{Original: old.Source, IsOut: true})
	}
	r.Replaced = nil
	return r, nil
}

func (r *record) save(e *edit.Editor) error {
	r.Version, r.Entries = recordVersion, r.sorted()
	content, err := json.Marshal(r)
	if err != nil || bytes.Equal(content, r.file.Content) {
		return err
	}
	return e.WriteOwn(r.file, content)
}

// revert gives the record's file the content that it had before save.
func (r *record) revert(e *edit.Editor) error {
	saved, err := edit.Read(r.file.Path)
	if err != nil {
		return err
	}
	return e.WriteOwn(saved, r.file.Content)
}

func digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// missingFolder returns the outermost of a path's folders that does not exist, or "".
func missingFolder(path string) (missing string) {
	for dir := filepath.Dir(path); !exists(dir) && dir != missing; dir = filepath.Dir(dir) {
		missing = dir
	}
	return missing
}

// removeAddedFolders stops at one that is not empty, or that has become a link.
func (r *record) removeAddedFolders(agentFile string) {
	for dir := filepath.Dir(agentFile); r.AddedFolder != "" && len(dir) >= len(r.AddedFolder); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() || os.Remove(dir) != nil {
			return
		}
	}
}
