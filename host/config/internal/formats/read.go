package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config/internal/decode"
	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/host/config/internal/tree"
)

// maxRulePairs bounds the rules of the whole file, times the servers that each rule is tried on.
const maxRulePairs = 100_000

// A reader translates one file.
type reader struct {
	// path is the file's absolute path.
	path   string
	format format
	// file is the result. Its keys and entries are made at the end, from topLevel and servers.
	file     File
	topLevel block
	servers  []server
}

// read reads the file as r.format describes it.
func (r *reader) read(root decode.Field) {
	f := r.format
	if f.read != nil {
		f.read(r, root.Section())
		return
	}
	r.file.Dir = workspace(r.file.Dir, f.folder)
	r.file.EntriesFailAlone, r.file.UserLevel = true, isUserLevel(r.path)
	r.useVariablesFile(r.file.Dir, f.variablesFiles...)
	if f.entry.references != nil {
		root = root.In(f.entry.references(r))
	}

	file := root.Section()
	for _, path := range f.servers {
		r.addServers(file, path)
	}
	r.applyDefaultTimeouts(file)
	if r.file.UserLevel && !isClaudeCodes(r.path) { // Claude Code ignores cwd.
		for i := range r.servers {
			r.servers[i].findCommandFromCwd()
		}
	}
	if f.settings != nil {
		f.settings(r, file)
	}
	for _, path := range f.noEffect {
		if setting := file.Find(path); setting.IsSet() {
			setting.Warn("%s has no effect in Mooring", dotted(path))
		}
	}
	r.warnOfOtherFormats(file)
}

// useVariablesFile sets variables_file to the first of the named files that dir has.
func (r *reader) useVariablesFile(dir string, names ...string) {
	for _, name := range names {
		if path := paths.Abs(dir, name); isRegularFile(path) {
			r.topLevel.text("variables_file", path)
			return
		}
	}
}

// addServer reads one entry with read, and reports whether the file had room for it.
func (r *reader) addServer(name string, entry decode.Field, read func(*reader, *decode.Section) server) bool {
	if !entry.Report.HasRoomForServer(len(r.servers), entry.At) {
		return false
	}
	var s server
	errors := entry.Report.ReadServer(name, entry, func(e *decode.Section) {
		s = read(r, e)
		s.source = e
	})
	s.name, s.errors = name, errors
	r.servers = append(r.servers, s)
	return true
}

func dotted(path string) string { return strings.ReplaceAll(path, "/", ".") }

// addServers reads the entries at a path, each of which fails alone.
func (r *reader) addServers(in *decode.Section, path string) {
	servers := in.Find(path)
	mayLeaveOut := r.format.definedElsewhere != nil && path != r.format.allDefinedIn
	read := r.format.server
	if read == nil {
		read = readEntry
	}
	earlier := map[string]bool{}
	for _, s := range r.servers {
		earlier[s.name] = true
	}
	index := map[string]int{}
	var leftOut []string
	for _, f := range r.namedEntries(servers) {
		entry := servers.Child(f)
		i, repeated := index[f.Key]
		switch {
		case path == wholeFile && !entry.Is(tree.Map): // another setting
		case slices.Contains(r.format.notServers, f.Key) && !isEntry(f.Value):
		case mayLeaveOut && r.format.definedElsewhere(f.Value):
			if isSwitchedOn(f.Value) {
				leftOut = append(leftOut, fmt.Sprintf("%.60q", f.Key))
			}
		case earlier[f.Key]:
			entry.Warn("this entry is ignored, since another part of the file has a server %.100q", f.Key)
		case repeated:
			// Neither entry can be trusted to have the filter that the operator meant.
			const message = "duplicate name: it is defined twice; keep one entry"
			r.servers[i].duplicate = new(decode.NewProblem(entry.At, f.Key, message))
		default:
			if r.addServer(f.Key, entry, read) {
				index[f.Key] = len(r.servers) - 1
			}
		}
	}
	if leftOut != nil {
		const message = "left out, since only the file's owner knows their command or url: %.500s"
		servers.Warn(message, strings.Join(leftOut, ", "))
	}
}

func isSwitchedOn(entry *tree.Node) bool {
	on, stated := decode.ParseBool(entry.TextOf("enabled"))
	off, _ := decode.ParseBool(entry.TextOf("disabled"))
	return (on || !stated) && !off
}

// namedEntries returns the fields of a map, or the items of a list under their names.
func (r *reader) namedEntries(servers decode.Field) []tree.Field {
	if !r.format.listed || !servers.Is(tree.List) {
		return servers.Section().Fields()
	}
	var entries []tree.Field
	for _, item := range servers.Node.Items {
		name := cmp.Or(item.TextOf("name"), item.TextOf("uses"))
		entries = append(entries, tree.Field{At: item.At, Key: name, Value: item})
	}
	return entries
}

func (r *reader) applyDefaultTimeouts(file *decode.Section) {
	calls, connecting := readTimeouts(file, r.format.defaultTimeouts)
	for i := range r.servers {
		s := &r.servers[i]
		s.callTimeout = cmp.Or(s.callTimeout, calls)
		s.connectTimeout = cmp.Or(s.connectTimeout, connecting)
	}
}

// warnOfOtherFormats points out entries that stand where another program would look for them.
func (r *reader) warnOfOtherFormats(file *decode.Section) {
	own := r.format.servers
	if own[0] == wholeFile {
		return
	}
	seen := slices.Concat(own, []string{wholeFile})
	for _, other := range table() {
		for _, path := range other.servers {
			holdsEntries := slices.ContainsFunc(nodeAt(file.Node, path).Children(), isEntry)
			if holdsEntries && !slices.Contains(seen, path) {
				seen = append(seen, path)
				file.Find(path).Warn("%s is ignored, since the file has %s too", dotted(path), dotted(own[0]))
			}
		}
	}
}
