package agents

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/lazyregexp"
)

// settingsFiles say where, outside its entries, an agent may name a server: in permissions, switches, hooks and the
// definitions of its sub-agents.
type settingsFiles struct {
	// user has globs below absolute folders, and project below folders that are relative to a project.
	user, project map[string][]string
	// pins are texts that show a policy which knows servers by their commands or addresses.
	pins []string
	// areOverlays means that the agent merges the entries of one name in all its files, key by key.
	areOverlays bool
}

// settings is what those files hold on this machine. Only the projects that some agent has on record are known.
type settings struct {
	agent Agent
	// texts has the content of each file, by its path.
	texts map[string]string
	// overlays has, for the name of an entry, what other files lay over it, by their paths.
	overlays map[string]map[string]edit.Values
	// endpoints has the path of the file that defines each server outside the agent's own files, as a project's does.
	endpoints map[string]string
}

func readSettings(a Agent, files []*file) settings {
	s := settings{
		agent: a,
		texts: map[string]string{}, overlays: map[string]map[string]edit.Values{}, endpoints: map[string]string{},
	}
	for _, path := range a.settings.paths() {
		isOwn := func(f *file) bool { return sameFile(f.disk.Path, path) }
		// The agent could not read such a file either.
		if f, err := edit.Read(path); err == nil && !slices.ContainsFunc(files, isOwn) {
			s.texts[path] = string(f.Content)
			if document, err := edit.Open(a.syntax, f.Content, a.key); err == nil {
				s.addOverlays(path, document)
				s.addEndpoints(f, document)
			}
		}
	}
	for _, f := range files {
		s.texts[f.disk.Path] = settingsIn(f)
		s.addOverlays(f.disk.Path, f.top().document)
	}
	return s
}

// settingsIn returns what a file of entries has besides them. Of a file that is also the agent's history, it returns
// only the switches.
func settingsIn(f *file) string {
	if f.agent.projectsKey == "" {
		return object(f.top().document.Settings())
	}
	var switches strings.Builder
	for _, s := range f.sections {
		settings := s.document.Settings()
		switches.WriteString(settings["disabledMcpServers"] + settings["allowedTools"])
	}
	return switches.String()
}

func (s settings) addOverlays(path string, document *edit.Document) {
	for _, name := range document.Names() {
		if s.overlays[name] == nil {
			s.overlays[name] = map[string]edit.Values{}
		}
		s.overlays[name][path] = document.Values(name)
	}
}

func (s settings) addEndpoints(f *edit.File, document *edit.Document) {
	if document.IsEmpty() {
		return
	}
	if cfg, _ := config.Parse(f.Path, f.Content); cfg != nil { // The faults of one entry leave the others readable.
		for _, server := range cfg.Servers {
			s.endpoints[endpointOf(server)] = f.Path
		}
	}
}

func (files settingsFiles) paths() (paths []string) {
	for folder, globs := range files.user {
		paths = append(paths, matching(folder, globs...)...)
	}
	if files.project == nil {
		return paths
	}
	for _, project := range knownProjects() {
		for folder, globs := range files.project {
			paths = append(paths, matching(filepath.Join(project, folder), globs...)...)
		}
	}
	return distinct(paths)
}

// pinningFile returns a file with a policy that would take Mooring for another program than the server, or "".
func (s settings) pinningFile() string {
	return s.find(func(path, text string) bool {
		isPin := func(pin string) bool { return strings.Contains(text, pin) }
		return filepath.Base(path) != ".mcp.json" && slices.ContainsFunc(s.agent.settings.pins, isPin)
	})
}

// overlayOf returns a file other than own that has an entry of this name, and that the agent merges with own. The
// file must satisfy isWanted.
func (s settings) overlayOf(name, own string, isWanted func(edit.Values) bool) string {
	if !s.agent.settings.areOverlays {
		return ""
	}
	for _, path := range slices.Sorted(maps.Keys(s.overlays[name])) {
		if path != own && isWanted(s.overlays[name][path]) {
			return path
		}
	}
	return ""
}

func changesConnection(overlay edit.Values) bool { return len(ownValues(overlay)) < len(overlay) }

// leansOnAnEntry is true of an overlay that is no entry by itself.
func leansOnAnEntry(overlay edit.Values) bool { return overlay["command"]+overlay["url"] == "" }

// wildcard finds a glob or an expression over the names of tools. Its groups are the text before the star, with and
// without an agent's prefix, and an underscore after the star.
var wildcard = lazyregexp.New(`["'\s(|^](?:mcp_+([\w-]*)|([\w-]+))\.?\*(_?)`)

// naming returns a file that seems to name a server or its tools, or "". It errs towards finding one.
func (s settings) naming(server string) string {
	// Agents put _ for some characters of a name.
	word := strings.Join(strings.FieldsFunc(server, func(r rune) bool { return !isAlphanumeric(r) }), `[\W_]+`)
	named := regexp.MustCompile(`(?i)mcp(?:_+|[-:(]|_servers\.)` + word + `(?:[\W_]|$)|["'\s@]` + word + `["'_/:]`)
	return s.find(func(_, text string) bool {
		wildcards := wildcard().FindAllStringSubmatch(text, -1)
		return named.MatchString(text) || slices.ContainsFunc(wildcards, covering(server))
	})
}

var (
	// allowList finds the permissions of Claude Code that restrict nothing.
	allowList     = lazyregexp.New(`"allow"\s*:\s*\[(?:[^\]"]|"(?:[^"\\]|\\.)*")*\]`)
	combinedEntry = lazyregexp.New(`mcp(?:_+|_servers\.)mooring|["'\s]mooring_[\w*]|"mooring"`)
)

// namingCombined returns a file that names the combined entry or its tools, or "". It also reports whether the file
// may restrict them.
func (s settings) namingCombined() (path string, mayRestrict bool) {
	restricts := func(_, text string) bool {
		return combinedEntry().MatchString(allowList().ReplaceAllString(text, ""))
	}
	if path := s.find(restricts); path != "" {
		return path, true
	}
	return s.find(func(_, text string) bool { return combinedEntry().MatchString(text) }), false
}

// covering reports whether a match of wildcard tells a server's tools from others by where their names begin or end.
func covering(server string) func(match []string) bool {
	return func(match []string) bool {
		prefix, isFollowed := match[1]+match[2], match[3] != ""
		return prefix == "" && isFollowed || prefix != "" && strings.HasPrefix(server, prefix)
	}
}

func isAlphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

func (s settings) find(matches func(path, text string) bool) string {
	for _, path := range slices.Sorted(maps.Keys(s.texts)) {
		if matches(path, s.texts[path]) {
			return path
		}
	}
	return ""
}
