// Package agents puts Mooring into the files of AI agents, and takes it out again.
//
// Agents key their permissions, switches and timeouts by the name of an entry. So each server keeps its own entry, and
// only the keys that say how to reach the server change. An entry is in one of these states:
//
//	direct  ── install ──▶  rewritten ── install --replace, or remove ──▶  taken out
//	absent  ── install ──▶  added
//
// Uninstall leads each back to the state on the left. The combined entry of --replace and --search serves what was
// taken out. A trusted project's servers get entries in the same files, which have tools in that project alone.
package agents

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/suggest"
)

// An Agent is a program that starts MCP servers.
type Agent struct {
	Name, Title string
	// Room has the agent's limits, for mooring serve --agent.
	Room Room
	// program is the agent's command, and folder is a folder that it makes. Either shows that it is installed.
	program, folder string
	// files are the files that the agent reads. New entries go into the first that exists, or else into the first.
	files []string
	// projectFiles are those that it reads in a project, relative to the project. project is set by InProject.
	projectFiles []string
	project      string
	// hasNoFolder means that its windows are not opened in a project.
	hasNoFolder bool
	syntax      edit.Syntax
	// key is where a file has the entries for every project, and projectsKey where it has those for single projects.
	key, projectsKey string
	dialect          dialect
	// passes reports whether the agent gives its servers a variable unasked. If it is nil, they get every variable.
	passes   func(variable string) bool
	settings settingsFiles
	// asks means that the agent shows MCP's forms, and so can ask for approval.
	asks bool
}

// Room is what an agent leaves for the combined entry's names and instructions, and for any call.
// A zero field means that no limit is known.
type Room struct {
	// ToolName is the length of the longest name that the agent passes on whole, after it has added its own prefix.
	ToolName int
	// Instructions counts characters.
	Instructions int
	// Approval is how long a call may wait for approval, if the agent ends calls whatever its entry says.
	Approval time.Duration
}

// Named returns one agent.
func Named(name string) (Agent, error) {
	all, err := All()
	var names []string
	for _, a := range all {
		if a.Name == name {
			return a, nil
		}
		names = append(names, a.Name)
	}
	if err != nil {
		return Agent{}, err
	}
	unknown := suggest.Unknown("agent", name, names)
	return Agent{}, fmt.Errorf("%w\nThe agents are %s", unknown, strings.Join(names, ", "))
}

// Found reports whether it seems to be installed.
func (a Agent) Found() bool {
	_, notOnPath := exec.LookPath(a.program)
	return notOnPath == nil || exists(a.folder) || len(a.Files()) > 0
}

// Files returns those of its files that exist.
func (a Agent) Files() []string {
	return slices.DeleteFunc(slices.Clone(a.files), func(path string) bool { return !exists(path) })
}

// Path returns the file that gets new entries.
func (a Agent) Path() string {
	if i := slices.IndexFunc(a.files, hasRecord); i >= 0 {
		return a.files[i]
	}
	return append(a.Files(), a.files[0])[0]
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsExposed reports whether agents that do not have a server yet are given it.
func IsExposed(s config.Server) bool {
	return s.Err == nil && !s.Disabled && s.Expose != nil && *s.Expose
}

// Exposed returns the servers for which [IsExposed] is true.
func Exposed(cfg *config.Config) []config.Server {
	return slices.DeleteFunc(slices.Clone(cfg.Servers), func(s config.Server) bool { return !IsExposed(s) })
}

// mayHave reports whether mooring serve --server gives a server to the agent.
func (a Agent) mayHave(s config.Server) bool {
	return s.Err == nil && !s.Disabled && !slices.Contains(s.DisabledFor, a.Name) && (s.Expose == nil || *s.Expose)
}

func serversByName(cfg *config.Config) map[string]config.Server {
	servers := make(map[string]config.Server, len(cfg.Servers))
	for _, s := range cfg.Servers {
		servers[s.Name] = s
	}
	return servers
}

// sameConfig also holds for the path of a user's config that has no file yet.
func sameConfig(a, b string) bool { return a != "" && a == b || sameFile(a, b) }

// isNamed reports whether a config is one file, and not the layers of a folder.
func isNamed(cfg *config.Config) bool {
	isNamedLayer := func(l config.Layer) bool { return l.Kind == config.NamedLayer }
	return cfg.Layering == nil || slices.ContainsFunc(cfg.Layers(), isNamedLayer)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
