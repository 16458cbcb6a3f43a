package layout

import (
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/internal/fspath"
)

// A Cover is an empty folder that takes the place of a hidden one.
type Cover struct {
	Folder string
	// Keep has the paths below Folder that stay where they are.
	Keep []string
}

// cover hides the names in each hidden folder that lies in a grant. needed has the paths that must still be found.
func (p *planner) cover(needed []string) {
	granted := p.granted(Read)
	kept := slices.Concat(granted, needed)
	slices.Sort(kept)
	for _, folder := range p.hidden {
		if folder != devices && fspath.WithinAny(folder, granted) && !slices.Contains(granted, folder) &&
			isFolder(folder) {
			p.Covers = append(p.Covers, Cover{Folder: folder, Keep: outermost(fspath.Below(kept, folder))})
		}
	}
}

// outermost drops each of the sorted paths that lies in an earlier one.
func outermost(paths []string) (outer []string) {
	for _, path := range paths {
		if !fspath.WithinAny(path, outer) {
			outer = append(outer, path)
		}
	}
	return outer
}

// protect makes paths read-only where they could be written. The folders above them are pinned,
// or else one of those could be moved away, and another made in its place.
func (p *planner) protect(paths []string) {
	writable := p.granted(Write)
	canBeChanged := func(path string) bool {
		return slices.ContainsFunc(p.Rules, func(r Rule) bool {
			return r.Access == Write && r.IsDir && r.Path != path && fspath.Within(path, r.Path)
		})
	}
	for _, path := range placesOf(paths) {
		if !fspath.WithinAny(path, writable) || slices.Contains(writable, path) || !exists(path) {
			continue
		}
		p.ReadOnly = append(p.ReadOnly, path)
		for above := filepath.Dir(path); canBeChanged(above); above = filepath.Dir(above) {
			p.Pinned = append(p.Pinned, above)
		}
	}
	slices.Sort(p.Pinned)
	p.Pinned = slices.Compact(p.Pinned)
}

// giveOwnFolders adds a temporary folder to the home. inUse has the paths that must stay in sight.
func (p *planner) giveOwnFolders(home string, inUse []string) {
	p.Temp = filepath.Join(home, ".tmp")
	if !p.mayMount {
		return
	}
	// The last one that is free becomes TMPDIR. Its path is short, as that of a socket must be.
	for _, folder := range []string{"/dev/shm", "/tmp"} {
		folder = fspath.Target(folder)
		overlaps := func(r Rule) bool {
			return fspath.Within(r.Path, folder) || r.Access > List && fspath.Within(folder, r.Path)
		}
		liesInIt := func(path string) bool { return fspath.Within(path, folder) }
		if isFolder(folder) && !slices.ContainsFunc(p.Rules, overlaps) && !slices.ContainsFunc(inUse, liesInIt) {
			p.Fresh, p.Temp = append(p.Fresh, folder), folder
			p.Rules = append(p.Rules, Rule{Path: folder, Access: Write, IsDir: true})
		}
	}
	// As a mount of its own, the home cannot be given a link to another program's socket.
	p.Pinned = append(p.Pinned, fspath.Target(home))
	p.OwnFolders = append(slices.Clone(p.Fresh), fspath.Target(home))
}
