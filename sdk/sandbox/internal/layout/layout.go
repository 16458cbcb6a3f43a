// Package layout turns a sandbox's paths into Landlock's rules, and the mounts that go with them.
//
// Landlock can only allow, and what it allows for a folder holds for all below. So a grant with a
// protected path in it is split: each entry beside that path is granted by itself. Unlike a mount over
// the path, this still holds when the path is made or replaced later.
package layout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/sdk"
)

// Access includes each lesser one.
type Access int

// List shows the names in a folder and below it. Read also lets a file be run.
const (
	List Access = iota
	Read
	Write
)

// A Rule gives access to a path, and to all below it.
type Rule struct {
	Path   string
	Access Access
	IsDir  bool
}

// Files is all that a sandbox does to the file system. No path in it leads through a link.
type Files struct {
	Rules []Rule
	// Sockets may be connected to, and so may any socket in OwnFolders.
	Sockets, OwnFolders []string
	// Temp is the process's own temporary folder, if it has one.
	Temp string

	// The rest are mounts, in the order in which they are made.

	Covers []Cover
	// Fresh folders start empty, and end with the process.
	Fresh []string
	// Pinned paths cannot be renamed or removed, and nothing can be moved into them.
	Pinned   []string
	ReadOnly []string
}

// NeedsMounts reports whether f has any.
func (f Files) NeedsMounts() bool {
	return len(f.Covers)+len(f.Fresh)+len(f.Pinned)+len(f.ReadOnly) > 0
}

// What every process may use, where it exists.
var (
	systemReadable = [...]string{
		"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/nix/store", "/snap",
		"/proc", "/sys", "/run/systemd/resolve", "/etc/resolv.conf", "/dev/random", "/dev/urandom",
	}
	systemWritable = [...]string{"/dev/null", "/dev/zero", "/dev/full"}
)

// devices is hidden from a grant of the root folder, since terminals and disks lie there.
const devices = "/dev"

// A planner gathers the Files of one sandbox.
type planner struct {
	Files
	mayMount bool
	// hidden and guarded have each protected path, and the links on the way to it.
	hidden, guarded []string
	// grants are as they were given, before any split.
	grants []Rule
}

// Of returns the layout of a sandbox. It has no mounts unless mayMount is true.
func Of(program Program, sandbox *sdk.Sandbox, mayMount bool) (Files, error) {
	p := planner{mayMount: mayMount, hidden: append(placesOf(sandbox.Hidden), devices)}
	p.guarded = slices.Concat(p.hidden, placesOf(sandbox.Guarded))
	writable := slices.Clone(sandbox.Write)
	if sandbox.Home != "" {
		writable = append(writable, sandbox.Home)
	}
	if err := errors.Join(p.grantAll(sandbox.Read, Read), p.grantAll(writable, Write)); err != nil {
		return Files{}, err
	}
	// What the system or the program lacks is not missed.
	_ = p.grantAll(slices.Concat(systemReadable[:], p.reachable(program)), Read)
	_ = p.grantAll(systemWritable[:], Write)

	if mayMount {
		p.cover(append(placesOf(program.files()), fspath.Target(program.Dir)))
		p.protect(sandbox.ReadOnly)
	}
	if sandbox.Home != "" {
		p.giveOwnFolders(sandbox.Home, slices.Concat(sandbox.Read, writable, []string{program.Path, program.Dir}))
	}
	return p.Files, nil
}

// placesOf adds the links on the way to each path, since whoever can replace a link decides where it leads.
func placesOf(paths []string) (places []string) {
	for _, path := range paths {
		target, links := fspath.Follow(path)
		places = append(append(places, links...), target)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

func (p *planner) grantAll(paths []string, access Access) error {
	var errs []error
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			errs = append(errs, fmt.Errorf("its sandbox cannot grant %s: %w", path, errors.Unwrap(err)))
			continue
		}
		grant := Rule{Path: fspath.Target(path), Access: access, IsDir: info.IsDir()}
		if access == Write && info.Mode().Type() == fs.ModeSocket {
			p.Sockets = append(p.Sockets, grant.Path)
		}
		p.grants = append(p.grants, grant)
		p.split(grant, p.hidden, p.guarded)
	}
	return errors.Join(errs...)
}

// split adds the rules that give a grant's access to all but the protected paths below it.
func (p *planner) split(grant Rule, hidden, guarded []string) {
	hidden, guarded = fspath.Below(hidden, grant.Path), fspath.Below(guarded, grant.Path)
	switch {
	case !grant.IsDir, guarded == nil, hidden == nil && grant.Access == Read:
		p.Rules = append(p.Rules, grant)
		return
	case hidden == nil:
		p.Rules = append(p.Rules, Rule{Path: grant.Path, Access: Read, IsDir: true})
	case p.mayMount || !slices.ContainsFunc(hidden, isFolder): // A cover hides the names in a hidden folder.
		p.Rules = append(p.Rules, Rule{Path: grant.Path, Access: List, IsDir: true})
	}
	entries, _ := os.ReadDir(grant.Path) // What cannot be listed is not granted.
	for _, entry := range entries {
		part := Rule{Path: filepath.Join(grant.Path, entry.Name()), Access: grant.Access, IsDir: entry.IsDir()}
		if slices.Contains(guarded, part.Path) {
			part.Access = Read
		}
		// A link needs no rule: what it leads to has its own.
		if entry.Type() != fs.ModeSymlink && !slices.Contains(hidden, part.Path) {
			p.split(part, hidden, guarded)
		}
	}
}

// granted returns the paths of the grants that have at least this access.
func (p *planner) granted(access Access) (paths []string) {
	for _, grant := range p.grants {
		if grant.Access >= access {
			paths = append(paths, grant.Path)
		}
	}
	return paths
}

func isFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
