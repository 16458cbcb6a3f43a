// Package grants works out the sandbox that suits an entry, from what the entry says.
package grants

import (
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/internal/hostrule"
)

// Project is the grant of the caller's folder.
const Project = "${project()}"

// An Entry is a server's command line and variables, with their references filled in.
type Entry struct {
	// Words has the command, and then its arguments.
	Words []string
	Env   map[string]string
	// Dir is where the server runs. It is empty if that is the project.
	Dir        string
	HasProject bool
	// NamesDir means that the entry has chosen Dir.
	NamesDir bool
}

// A mention is a value in an entry, with the flag or the variable that it belongs to, in lower case.
type mention struct{ name, value string }

func (m mention) isNamed(words string) bool {
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool { return strings.Contains(m.name, word) })
}

func (e Entry) mentions() (all []mention) {
	flag := ""
	for _, word := range e.Words[1:] {
		switch name, value, hasValue := strings.Cut(word, "="); {
		case !strings.HasPrefix(word, "-"):
			all, flag = append(all, mention{flag, word}), ""
		case hasValue:
			all, flag = append(all, mention{strings.ToLower(name), value}), ""
		default:
			flag = strings.ToLower(word)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		all = append(all, mention{strings.ToLower(name), e.Env[name]})
	}
	// These are for npx and uvx, and a locked package needs neither.
	return slices.DeleteFunc(all, func(m mention) bool {
		return m.isNamed("npm_config_ uv_ pip_ --registry --index --default-index --extra-index-url _proxy")
	})
}

// For returns a first sandbox: a private home, the project, the paths and the hosts that
// the entry mentions, and what is asked for. With no host at all, it allows any public one.
// A mentioned path stays read-only if it lies in asked.Read and is not in asked.Write.
func For(e Entry, asked config.Sandbox) config.Sandbox {
	s := config.Sandbox{PrivateHome: true}
	if e.HasProject {
		s.Write = []string{Project}
	}
	s.Read, s.Write = e.addPaths(s.Read, s.Write)
	s.Write = slices.DeleteFunc(s.Write, func(path string) bool { return fspath.WithinAny(path, asked.Read) })
	s.Read, s.Write = distinct(s.Read, asked.Read), distinct(s.Write, asked.Write)
	s.Read = slices.DeleteFunc(s.Read, func(path string) bool { return slices.Contains(s.Write, path) })
	if s.Hosts = distinct(e.hosts(), asked.Hosts); s.Hosts == nil {
		s.Hosts = []string{hostrule.Public}
	}
	return s
}

func distinct(lists ...[]string) (items []string) {
	for _, item := range slices.Concat(lists...) {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}
