package setup

import (
	"os"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/redact"
)

// importSources are what one import reads.
type importSources struct {
	wanted []merge.Source
	// others are the agents' files that were not named. Nothing is imported from them, but agent install will give
	// their agents the new entries in place of their own twins.
	others []merge.Source
	// unreadable are the agents' files that are wanted and cannot be read.
	unreadable []imported
}

// readSources wants the named files, or else the files of every agent. A named file that cannot be read is an error.
func readSources(named []string) (sources importSources, _ error) {
	all, err := agents.All()
	if err != nil && len(named) == 0 {
		return sources, err
	}
	ownedBy := map[string][]merge.Source{}
	for _, agent := range all {
		for _, path := range agent.Files() {
			parts, err := readAgentFile(agent, path)
			at := slices.IndexFunc(named, func(file string) bool { return configfile.SameFile(file, path) })
			switch {
			case at >= 0 && err != nil:
				return sources, err
			case at >= 0:
				ownedBy[named[at]] = parts
			case len(named) > 0:
				sources.others = append(sources.others, parts...)
			default:
				sources.wanted = append(sources.wanted, parts...)
				if err != nil {
					failure := imported{From: path, Outcome: "failed", Detail: redact.URL(err.Error())}
					sources.unreadable = append(sources.unreadable, failure)
				}
			}
		}
	}
	for _, path := range named {
		parts, isAnAgents := ownedBy[path]
		if !isAnAgents {
			cfg, err := config.Load(path)
			if err != nil {
				return sources, err
			}
			parts = []merge.Source{{Config: cfg}}
		}
		sources.wanted = append(sources.wanted, parts...)
	}
	return sources, nil
}

// readAgentFile returns the entries for every folder, and then those for single folders. Beside an error it returns
// the parts that could be read.
func readAgentFile(agent agents.Agent, path string) ([]merge.Source, error) {
	cfg, err := agent.Load(path)
	if err != nil {
		return nil, err
	}
	parts := []merge.Source{{Config: cfg, Agent: agent.Name}}
	if agent.Name != "claude-code" {
		return parts, nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return parts, err
	}
	folders, err := merge.FolderSources(agent.Name, path, content)
	return append(parts, folders...), err
}

func (s importSources) configs() (all []*config.Config) {
	for _, source := range s.wanted {
		all = append(all, source.Config)
	}
	return all
}
