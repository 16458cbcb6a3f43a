package agents

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
)

// knownProjects returns the working folder and those above it, and the folders that agents have on record.
// The home folder is none, since its files are the user's own.
func knownProjects() (projects []string) {
	dir, _ := os.Getwd()
	for ; dir != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		projects = append(projects, dir)
	}
	p, _ := findPlaces() // The table of agents could not have been made without them.
	for path, syntax := range map[string]edit.Syntax{
		p.claudeFile(): edit.JSON{},
		filepath.Join(p.codexFolder(), "config.toml"):    edit.TOML{},
		filepath.Join(p.geminiFolder(), "projects.json"): edit.JSON{},
	} {
		if f, err := edit.Read(path); err == nil {
			if document, err := edit.Open(syntax, f.Content, "projects"); err == nil {
				projects = append(projects, document.Names()...)
			}
		}
	}
	var trusted map[string]string
	if f, err := edit.Read(filepath.Join(p.geminiFolder(), "trustedFolders.json")); err == nil {
		_ = json.Unmarshal(f.Content, &trusted) // A file that does not parse trusts no folder.
	}
	return slices.DeleteFunc(distinct(projects, slices.Collect(maps.Keys(trusted))), func(project string) bool {
		return !filepath.IsAbs(project) || sameFile(project, p.home)
	})
}
