package config

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/host/config/internal/paths"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/state/trust"
)

// A ProjectPart is a block or a key of a project's layer that could run a program, reach an address,
// or read or write something.
type ProjectPart struct {
	// Name is its key, with a block's labels, as in: server "db".
	Name string
	Pos  Pos
	// Server is its name if it is a server's block.
	Server string
	// Covers has the project's other files whose content is trusted with it.
	Covers []string
	// Digest changes with the part, with those files, and with what the project's lock says of it.
	Digest, DigestWithoutLock string
	Trusted                   bool

	part part
	// links has each of the project's files that the part names and that leads out of the project, with its target.
	links [][2]string
}

// A projectTrust says which parts of a layer are in force. The zero value has all.
type projectTrust struct {
	parts []ProjectPart
	// withheld has the positions of the parts that wait, and of those that depend on one that waits.
	withheld map[Pos]bool
}

func (t projectTrust) allows(p part) bool { return !t.withheld[p.pos] }

func trustIn(l *Layer, trustsAll bool) (t projectTrust) {
	if l.Kind != ProjectLayer {
		return t
	}
	t.withheld = map[Pos]bool{}
	recorded, lock := trust.Read(l.Path), l.readLock()
	seen, lacking := map[string]int{}, lack{plugins: map[string]bool{}, stores: map[string]bool{}}
	for _, p := range l.parts {
		if !p.needsTrust() {
			continue
		}
		described := l.describe(p, lock)
		if seen[p.name]++; seen[p.name] > 1 { // A policy may stand twice.
			described.Name += fmt.Sprintf(" (%d)", seen[p.name])
		}
		described.Trusted = trustsAll || recorded[described.Name] == described.Digest
		if t.parts = append(t.parts, described); !described.Trusted {
			t.withheld[p.pos] = true
			lacking.add(p.content)
		}
	}
	// A store or a policy may depend on a plugin, and a server on either of those.
	for isSettled := len(t.withheld) == 0; !isSettled; {
		isSettled = true
		for _, p := range l.parts {
			if t.allows(p) && lacking.affects(p) {
				t.withheld[p.pos], isSettled = true, false
				lacking.add(p.content)
			}
		}
	}
	return t
}

// needsTrust is false of a part whose every key, by its row, can only restrict.
func (p part) needsTrust() (needs bool) {
	if !p.isAdjustment() {
		return p.row().name != "" && !p.row().below.restricts
	}
	given := p.content.Servers[0]
	forEachKey(p.name, given.keys(), given.keys(), func(path string, k, _ key) {
		needs = needs || !k.below.restricts && (k.field.isSet() || p.origins.sets(path))
	})
	return needs
}

func (l *Layer) describe(p part, lock *lockfile.Lock) ProjectPart {
	described := ProjectPart{Name: p.name, Pos: p.pos, part: p}
	files := []string{p.content.VariablesFile}
	var pinned struct {
		Tools    map[string]lockfile.Pin
		Content  lockfile.Content
		IsLocked bool
		Plugins  map[string]map[string]string
		// Package is left out if it is empty, so that what was trusted before packages were locked stays trusted.
		Package string `json:",omitempty"`
	}
	for _, s := range p.content.Servers {
		described.Server = s.Name
		files = append(files, Resolver{Project: filepath.Dir(l.Path)}.Abs(s.EnvFile))
		pinned.Tools, pinned.Content, pinned.IsLocked = lock.Servers[s.Name], lock.Content[s.Name], lock.PinsServers()
		pinned.Package = lock.Package(s.Name).Digest()
	}
	for _, plugin := range p.content.Plugins {
		files = append(files, plugin.Path)
		pinned.Plugins = map[string]map[string]string{"": lock.Plugins[plugin.Name]}
	}
	if dir := paths.Abs("", p.content.PluginDir); dir != "" {
		dropped, _ := filepath.Glob(filepath.Join(literalPattern(dir), "mooring-plugin-*"))
		files, pinned.Plugins = append(files, dropped...), lock.Plugins
	}
	digest := digestOf([]byte(p.source), []byte(filepath.Dir(p.pos.File)))
	for _, path := range slices.DeleteFunc(files, func(path string) bool { return path == "" }) {
		path = paths.Abs("", path)
		// A file outside the project is not the project's to change, and is not read before the part is trusted.
		// The project does decide which file its link leads to.
		if inside, _ := filepath.Rel(l.root, path); l.holds(path) {
			described.Covers = append(described.Covers, path)
			digest = digestOf([]byte(digest), []byte(path), checksumOf(path))
		} else if target := targetOf(path); filepath.IsLocal(inside) && target != path {
			described.links = append(described.links, [2]string{path, target})
			digest = digestOf([]byte(digest), []byte(path), []byte(target))
		}
	}
	pins, _ := json.Marshal(pinned)
	described.DigestWithoutLock, described.Digest = digest, digestOf([]byte(digest), pins)
	return described
}

// readLock returns one that pins nothing if the project has none, or has one that cannot be read. The host
// refuses the latter once a part of the project needs it.
func (l *Layer) readLock() *lockfile.Lock {
	if path := lockfile.Path(l.Path); l.holds(path) {
		if lock, _ := lockfile.Read(path); lock != nil {
			return lock
		}
	}
	return lockfile.ForPlugins()
}

// checksumOf returns that of an empty file if the file cannot be read. Nothing could then be taken from it either.
func checksumOf(path string) []byte {
	sum := sha256.New()
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		_, _ = io.Copy(sum, file)
	}
	return sum.Sum(nil)
}
