package lockfile

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A VersionChange is how one package of a tree differs in another tree.
type VersionChange struct {
	Package string
	// From and To list the versions in each tree. They are equal if only the files of a version differ.
	From, To string
}

func (c VersionChange) String() string {
	switch {
	case c.From == "":
		return fmt.Sprintf("new: package %s %s", c.Package, c.To)
	case c.To == "":
		return fmt.Sprintf("gone: package %s %s", c.Package, c.From)
	case c.From == c.To:
		return fmt.Sprintf("changed: package %s %s (the same version, with other files)", c.Package, c.To)
	}
	return fmt.Sprintf("changed: package %s %s -> %s", c.Package, c.From, c.To)
}

// Changes returns those from p to next, sorted by name. Either may be nil.
func (p *Package) Changes(next *Package) (changes []VersionChange) {
	listed := func(hashes map[string]string) string { return strings.Join(slices.Sorted(maps.Keys(hashes)), ", ") }
	before, after := p.releases(), next.releases()
	for _, name := range keys(before, after) {
		if !maps.Equal(before[name], after[name]) {
			changes = append(changes, VersionChange{name, listed(before[name]), listed(after[name])})
		}
	}
	return changes
}

// releases maps each package of the tree, and then each of its versions, to its hashes.
func (p *Package) releases() map[string]map[string]string {
	if p == nil {
		return nil
	}
	all := map[string]map[string]string{}
	for path, m := range p.Modules {
		// A bundled copy has no hash, and must not hide that of the same version elsewhere in the tree.
		if name := m.NameAt(path); m.Integrity >= all[name][m.Version] {
			all[name] = with(all[name], m.Version, m.Integrity)
		}
	}
	for _, d := range p.Distributions {
		all[d.Name] = with(all[d.Name], d.Version, strings.Join(d.Hashes, " "))
	}
	return all
}

func (l *Lock) diffPackages(next *Lock) (lines []string) {
	for _, server := range keys(l.Packages, next.Packages) {
		before, after := l.Packages[server], next.Packages[server]
		switch {
		case before == nil:
			const line = "new: the package of server %q (%s; %d in its tree)"
			lines = append(lines, fmt.Sprintf(line, server, after.request(), len(after.releases())))
		case after == nil:
			lines = append(lines, fmt.Sprintf("gone: the package of server %q (%s)", server, before.request()))
		case before.Digest() != after.Digest():
			const line = "changed: the package of server %q (%s -> %s)"
			lines = append(lines, fmt.Sprintf(line, server, before.request(), after.request()))
			for _, change := range before.Changes(after) {
				lines = append(lines, fmt.Sprintf("%v of server %q", change, server))
			}
		}
	}
	for _, server := range keys(next.Unlockable, nil) {
		if _, known := l.Unlockable[server]; !known {
			lines = append(lines, fmt.Sprintf("new: server %q, whose package cannot be locked", server))
		}
	}
	return lines
}

func (p *Package) request() string { return strings.Join(p.Request, " ") }
