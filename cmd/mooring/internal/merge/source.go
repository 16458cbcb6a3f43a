package merge

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/mooring/mooring/host/config"
)

// A Source is a file of entries, or the part of a file that is for one folder.
type Source struct {
	Config *config.Config
	// Agent names the agent whose file this is, if agent install can rewrite that file's entries. The agent then
	// goes on applying its own filters, approvals and timeouts. It is empty for any other file.
	Agent string
	// Folder is the only folder in which the agent has these entries. It is empty if the agent has them everywhere.
	Folder string
}

// FolderSources returns the entries that Claude Code's file has for single folders, in the order of the folders' paths.
func FolderSources(agent, path string, content []byte) (sources []Source, _ error) {
	var file struct {
		Projects map[string]struct {
			Servers  map[string]json.RawMessage `json:"mcpServers"`
			Disabled []string                   `json:"disabledMcpServers"`
		} `json:"projects"`
	}
	if !bytes.Contains(content, []byte(`"projects"`)) {
		return nil, nil
	}
	standard, err := hujson.Standardize(slices.Concat(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\n")))
	if err != nil || json.Unmarshal(standard, &file) != nil {
		return nil, fmt.Errorf("%s: projects does not have the form that Claude Code gives it", path)
	}
	for _, folder := range slices.Sorted(maps.Keys(file.Projects)) {
		project := file.Projects[folder]
		if len(project.Servers) == 0 {
			continue
		}
		part, _ := json.Marshal(map[string]map[string]json.RawMessage{"mcpServers": project.Servers}) // It parsed.
		cfg, err := config.Parse(path, part)
		if err != nil {
			return nil, err
		}
		for i := range cfg.Servers {
			s := &cfg.Servers[i]
			s.Disabled = s.Disabled || slices.Contains(project.Disabled, s.Name)
		}
		sources = append(sources, Source{Config: cfg, Agent: agent, Folder: folder})
	}
	return sources, nil
}

// GivesWholeEnvironment reports whether the source's owner is known to start its servers with all of its variables.
func (src Source) GivesWholeEnvironment() bool { return ownerOf(src).givesWholeEnvironment }

var notInAName = regexp.MustCompile(`[^\w-]+`)

// namesFor returns the names that an entry may have in Mooring's config, the best first. Folders often have
// different servers of one name, so an entry of one folder can also be named after that folder.
func (src Source) namesFor(entry string) []string {
	if src.Folder == "" {
		return []string{entry}
	}
	inFolder := entry + "-" + notInAName.ReplaceAllString(filepath.Base(src.Folder), "_")
	digest := sha256.Sum256([]byte(src.Folder))
	return []string{entry, inFolder, fmt.Sprintf("%s-%x", inFolder, digest[:3])}
}
