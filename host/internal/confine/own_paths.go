package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// A protection says how one of Mooring's own paths is kept inside a wider grant.
type protection int

const (
	hidden protection = iota
	guarded
	// underTrust is for a project's files, a change to which runs nothing until the user trusts it.
	// They are only made read-only, so that a server can still make files in the project's folder.
	underTrust
)

// An ownPath decides how servers are run, or holds their secrets.
type ownPath struct {
	what, path string
	protection protection
}

// check refuses a grant of the path itself, or of a part of it.
func (own ownPath) check(s *sdk.Sandbox) error {
	grants, access := s.Write, "writable"
	if own.protection == hidden {
		grants, access = slices.Concat(s.Read, s.Write), "readable"
	}
	target := fspath.Target(own.path)
	for _, grant := range grants {
		if fspath.Within(fspath.Target(grant), target) {
			const message = "sandbox: the grant of %s would make %s (%s) %s; remove that grant"
			return fmt.Errorf(message, grant, own.what, own.path, access)
		}
	}
	return nil
}

// ownPaths leaves out a folder that cannot be found, since that is not in use.
func (site Site) ownPaths(paths config.Resolver) []ownPath {
	cfg := site.Config
	stateDir, _ := site.StateDir()
	self, _ := os.Executable()
	all := []ownPath{
		{"the state folder", stateDir, hidden},
		{"the program with the bundled plugins", self, guarded},
	}
	layers := cfg.Layers()
	if !slices.ContainsFunc(layers, func(l config.Layer) bool { return l.Path == cfg.Path }) {
		layers = append(slices.Clip(layers), config.Layer{Path: cfg.Path, Files: []string{cfg.Path}})
	}
	for _, layer := range layers {
		all = append(all, pathsOf(layer)...)
	}
	all = append(all, ownPath{"the variables file", cfg.Abs(cfg.VariablesFile), hidden})
	all = append(all, pluginsIn(site.PluginDir)...)
	for _, plugin := range cfg.Plugins {
		all = append(all, ownPath{"a plugin", cfg.Abs(plugin.Path), guarded})
	}
	for _, server := range cfg.Servers {
		all = append(all, ownPath{"an env_file", paths.Abs(server.EnvFile), guarded})
	}
	if cfg.Audit != nil {
		all = append(all, ownPath{"the audit log", cfg.Abs(cfg.Audit.Path), hidden})
	}
	return slices.DeleteFunc(all, func(own ownPath) bool { return own.path == "" })
}

func pathsOf(layer config.Layer) []ownPath {
	secret, public := hidden, guarded
	if layer.Kind == config.ProjectLayer {
		secret, public = underTrust, underTrust
	}
	all := []ownPath{
		{"the lock", lockfile.Path(layer.Path), public},
		{"the variables file", layer.VariablesFile, hidden},
	}
	for _, path := range layer.Files {
		all = append(all, ownPath{"the config", path, secret})
	}
	for _, pattern := range layer.Patterns {
		if fixed := strings.IndexAny(pattern, "*?["); fixed >= 0 && layer.Kind != config.ProjectLayer {
			all = append(all, ownPath{"the folder of included files", filepath.Dir(pattern[:fixed] + "_"), guarded})
		}
	}
	return append(all, pluginsIn(layer.PluginDir)...)
}

// pluginsIn returns a folder and its plugins, which may be links to files elsewhere.
func pluginsIn(folder string) []ownPath {
	all := []ownPath{{"the plugin folder", folder, guarded}}
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if _, ok := launch.NameOf(file.Name()); ok {
			all = append(all, ownPath{"a plugin", filepath.Join(folder, file.Name()), guarded})
		}
	}
	return all
}
