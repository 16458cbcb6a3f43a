package resolve

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// guarded is a path that a sandboxed server must not be granted.
type guarded struct {
	what, path string
	// secret means that it must not be readable either.
	secret bool
}

// guarded lists what decides how servers are run. A folder that cannot be found is not in use.
func (r *Resolver) guarded(stateDir string, paths config.Resolver) []guarded {
	cfg := r.Registry.Config
	folder, _ := r.Registry.Folder()
	self, _ := os.Executable()
	all := []guarded{
		{what: "the state folder", path: stateDir, secret: true},
		{what: "the config", path: cfg.Path},
		{what: "the lock", path: lockfile.Path(cfg.Path)},
		{what: "the variables file", path: cfg.Abs(cfg.VariablesFile)},
		{what: "the plugin folder", path: folder},
		{what: "the program with the bundled plugins", path: self},
	}
	for _, layer := range cfg.Layers() {
		for _, path := range layer.Files {
			all = append(all, guarded{what: "the config", path: path})
		}
		all = append(all,
			guarded{what: "the lock", path: lockfile.Path(layer.Path)},
			guarded{what: "the variables file", path: layer.VariablesFile},
			guarded{what: "the plugin folder", path: layer.PluginDir})
	}
	for _, plugin := range cfg.Plugins {
		all = append(all, guarded{what: "a plugin", path: cfg.Abs(plugin.Path)})
	}
	for _, server := range cfg.Servers {
		all = append(all, guarded{what: "an env_file", path: paths.Abs(server.EnvFile)})
	}
	if cfg.Audit != nil {
		all = append(all, guarded{what: "the audit log", path: cfg.Abs(cfg.Audit.Path)})
	}
	return all
}

// CheckGrants refuses a sandbox that would let a server undo its own confinement.
func (r *Resolver) CheckGrants(s *sdk.Sandbox, stateDir, project string) error {
	paths := config.Resolver{Dir: r.Registry.Config.Dir, Project: project}
	for _, g := range r.guarded(stateDir, paths) {
		if g.path == "" {
			continue
		}
		grants, access := s.Write, "writable"
		if g.secret {
			grants, access = slices.Concat(s.Read, s.Write), "readable"
		}
		for _, path := range append(pluginsIn(g.path), g.path) {
			// Whoever can replace a link decides what it leads to, so its own place counts too.
			target, links := follow(path)
			for _, grant := range grants {
				folder, _ := follow(grant)
				if within(target, folder) || within(folder, target) || firstWithin(links, folder) != "" {
					const message = "sandbox: the grant of %s would make %s (%s) %s; grant a narrower folder"
					return fmt.Errorf(message, grant, g.what, path, access)
				}
			}
		}
	}
	return checkLinkedGrants(r.Registry.Config, paths, s)
}

// checkInProject refuses a grant that a project's own content leads elsewhere.
func checkInProject(grant, project string) error {
	if target, _ := follow(grant); !within(target, project) {
		return fmt.Errorf("the grant of %s leads to %s, outside the project", grant, target)
	}
	return nil
}

// checkLinkedGrants refuses a grant that any sandboxed server may have widened, by putting a link in its place.
func checkLinkedGrants(cfg *config.Config, paths config.Resolver, s *sdk.Sandbox) error {
	var writable []string
	for _, server := range cfg.Servers {
		if server.Sandbox != nil {
			writable = append(writable, server.Sandbox.Write...)
		}
	}
	for _, grant := range slices.Concat(s.Read, s.Write) {
		target, links := follow(grant)
		if links == nil {
			continue
		}
		for _, path := range writable {
			folder, _ := follow(paths.Abs(path))
			if link := firstWithin(links, folder); link != "" && !within(target, folder) {
				const message = "sandbox: the grant of %s leads to %s through the link %s, " +
					"which a sandboxed server can replace; if you mean that place, grant it by its own path"
				return fmt.Errorf(message, grant, target, link)
			}
		}
	}
	return nil
}

// pluginsIn lists a folder's plugins, which may be links to files elsewhere.
func pluginsIn(folder string) (paths []string) {
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return nil
	}
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if _, ok := launch.NameOf(file.Name()); ok {
			paths = append(paths, filepath.Join(folder, file.Name()))
		}
	}
	return paths
}

// follow returns where path leads, which need not exist, and the place of each link on the way.
func follow(path string) (target string, links []string) {
	const maxLinks, separator = 255, string(filepath.Separator)
	var walk func(string) string
	walk = func(path string) string {
		// Nothing is cleaned first, since ".." after a link starts from the link's target.
		dir, name := filepath.Split(strings.TrimRight(path, separator))
		if name == "" {
			return filepath.Clean(path)
		}
		dir = walk(dir)
		place := filepath.Join(dir, name)
		next, err := os.Readlink(place)
		if err != nil || len(links) == maxLinks {
			return place
		}
		links = append(links, place)
		if !filepath.IsAbs(next) {
			next = dir + separator + next
		}
		return walk(next)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	target = walk(path)
	return target, links
}

func firstWithin(paths []string, folder string) string {
	for _, path := range paths {
		if within(path, folder) {
			return path
		}
	}
	return ""
}

func within(path, folder string) bool {
	rel, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(rel)
}
