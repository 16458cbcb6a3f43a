// Package registry maps the plugin names in a config to binaries. It reads no
// variable, and runs nothing.
package registry

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// A Registry is the plugins of one config.
type Registry struct {
	Config *config.Config
	Bundle sdk.Bundle
	// Lock must pin every plugin that has a source. If it pins servers, it must also pin
	// every other plugin that is not bundled and has no sha256. It may be nil.
	Lock *lockfile.Lock
	// OtherLocks has those of the config's other layers, by their paths. Each holds for what its layer defines.
	OtherLocks map[string]*lockfile.Lock
	// Packages, unless nil, takes the place of the packages in the locks, by the names of servers.
	Packages map[string]*lockfile.Package
}

// Read returns the registry of a config, with its locks. That of a project counts only once the project
// has a server or a plugin in force.
func Read(cfg *config.Config, bundle sdk.Bundle) (_ *Registry, err error) {
	r := &Registry{Config: cfg, Bundle: bundle, OtherLocks: map[string]*lockfile.Lock{}}
	if r.Lock, err = lockfile.Read(lockfile.Path(cfg.Path)); err != nil {
		return nil, err
	}
	for _, layer := range cfg.Layers() {
		isOwn := func(s config.Server) bool { return s.Layer == layer.Path }
		isUsed := layer.HasPlugins() || slices.ContainsFunc(cfg.Servers, isOwn)
		if isUsed && layer.Path != cfg.Path {
			if r.OtherLocks[layer.Path], err = lockfile.Read(lockfile.Path(layer.Path)); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// lockOf returns the lock that holds for a plugin, or nil.
func (r *Registry) lockOf(plugin string) *lockfile.Lock {
	if layer := r.Config.OtherLayerOf(plugin); layer != nil {
		return r.OtherLocks[layer.Path]
	}
	return r.Lock
}

// PackageOf returns the package that is locked for an entry by the layer that defines it, or nil.
func (r *Registry) PackageOf(entry config.Server) *lockfile.Package {
	switch {
	case r.Packages != nil:
		return r.Packages[entry.Name]
	case entry.Layer != "" && entry.Layer != r.Config.Path:
		return r.OtherLocks[entry.Layer].Package(entry.Name)
	}
	return r.Lock.Package(entry.Name)
}

// Approver returns the block of the approval surface.
func (r *Registry) Approver() *config.Use {
	return cmp.Or(r.Config.Approver, &config.Use{Plugin: "approval-tty"})
}

// Transport returns the block of the plugin that a server is first tried with.
func Transport(entry config.Server) *config.Use {
	return cmp.Or(entry.Transport, &config.Use{Plugin: entry.TransportName(), Pos: entry.Pos})
}

// Folder returns the folder that plugins are dropped into.
func (r *Registry) Folder() (string, error) {
	if r.Config.PluginDir != "" {
		return r.Config.Abs(r.Config.PluginDir), nil
	}
	return folders.Plugins()
}

// folderOf never gives a plugin of one layer the plugin_dir of another.
func (r *Registry) folderOf(plugin string) (string, error) {
	switch layer := r.Config.OtherLayerOf(plugin); {
	case layer == nil:
		return r.Folder()
	case layer.PluginDir != "":
		return layer.PluginDir, nil
	}
	return folders.Plugins()
}

// Named returns the plugins that the config can cause to run, sorted.
func (r *Registry) Named() []string {
	names := []string{r.Approver().Plugin}
	for _, server := range r.Config.Servers {
		if server.Disabled || server.Err != nil || server.IsInProcess() {
			continue
		}
		names = append(names, server.TransportName())
		if server.Transport == nil && !server.URL.IsZero() {
			names = append(names, "sse")
		}
		if server.Auth != nil {
			names = append(names, server.WithDefaults().Auth.Plugin)
		}
	}
	for _, policy := range r.Config.Policies {
		names = append(names, policy.Plugin)
	}
	for _, store := range r.Config.Stores {
		names = append(names, r.Config.Store(cmp.Or(store.Name, store.Plugin)).Plugin)
	}
	inDefaultStore := func(key config.SecretKey) bool { return key.Store == config.DefaultStore }
	if slices.ContainsFunc(r.Config.Secrets(), inDefaultStore) {
		names = append(names, r.Config.Store(config.DefaultStore).Plugin)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Stores returns the plugins that serve a secret store.
func (r *Registry) Stores() (plugins []string) {
	for _, name := range r.Config.StoreNames() {
		plugins = append(plugins, r.Config.Store(name).Plugin)
	}
	return plugins
}

// Block returns a plugin's own block, which is zero if the config has none.
func (r *Registry) Block(name string) config.Plugin {
	if i := slices.IndexFunc(r.Config.Plugins, func(p config.Plugin) bool { return p.Name == name }); i >= 0 {
		return r.Config.Plugins[i]
	}
	return config.Plugin{}
}

// Locate says which binary a name stands for, and the checksum that it must have.
// The file may not exist.
func (r *Registry) Locate(name string) (launch.Spec, error) {
	block := r.Block(name)
	spec := launch.Spec{
		Name:       name,
		Path:       r.Config.Abs(block.Path),
		SHA256:     block.SHA256,
		Foreground: name == r.Approver().Plugin,
	}
	if bundled, ok := r.Bundle[name]; ok && spec.Path == "" {
		spec.Path, spec.Args, spec.Bundled, spec.SHA256 = bundled.Path, bundled.Args, true, ""
		return spec, nil
	}
	if spec.Path == "" {
		dir, err := r.folderOf(name)
		if err != nil {
			return spec, err
		}
		spec.Path = launch.InFolder(dir, name)
	}
	if lock := r.lockOf(name); block.Source != "" {
		release := lockfile.Release{Version: block.Version, PublicKey: block.PublicKey, SHA256: block.SHA256}
		spec.FromSource, spec.SHA256 = true, lock.Checksum(name, release)
	} else if spec.SHA256 == "" && lock != nil {
		spec.SHA256 = lock.Plugins[name][lockfile.Platform]
	}
	return spec, nil
}

// Runnable is Locate for a plugin that is about to run.
func (r *Registry) Runnable(name string) (launch.Spec, error) {
	spec, err := r.Locate(name)
	if err != nil || spec.Bundled {
		return spec, err
	}
	info, err := os.Stat(spec.Path)
	if err == nil && spec.SHA256 == "" {
		spec.Build = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	couldBeBundled := errors.Is(err, fs.ErrNotExist) && r.Block(name).Path == "" && !spec.FromSource
	switch {
	case couldBeBundled && len(r.Bundle) == 0:
		return spec, fmt.Errorf("%v: %w, and this program bundles no plugins; for Mooring's own, "+
			"call bundled.Main first thing in main and TestMain, and set Options.Plugins to bundled.Plugins()",
			spec, launch.ErrMissing)
	case couldBeBundled && config.IsStandardPlugin(name):
		const message = "%v: %w, and this program does not bundle it; add it to what the program gives serve.Bundle"
		return spec, fmt.Errorf(message, spec, launch.ErrMissing)
	case (err == nil || spec.FromSource) && r.unlocked(spec):
		return spec, fmt.Errorf("%v: %w", spec, r.whyUnlocked(spec))
	}
	return spec, nil
}

// unlocked reports whether this binary must be pinned, and is not.
func (r *Registry) unlocked(spec launch.Spec) bool {
	return spec.SHA256 == "" && (spec.FromSource || r.lockOf(spec.Name).PinsServers())
}

func (r *Registry) whyUnlocked(spec launch.Spec) error {
	if spec.FromSource {
		const message = "version %s has not been verified for %s as its block asks; run: mooring plugin sync"
		return fmt.Errorf(message, r.Block(spec.Name).Version, lockfile.Platform)
	}
	return fmt.Errorf("the lock has no checksum of it for %s; if you trust the file, run: mooring lock",
		lockfile.Platform)
}

// Available returns the names that are bundled, in the plugin folder or in the config, sorted.
func (r *Registry) Available() ([]string, error) {
	names := slices.AppendSeq(r.Named(), maps.Keys(r.Bundle))
	for _, block := range r.Config.Plugins {
		names = append(names, block.Name)
	}
	dir, err := r.Folder()
	if err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the plugin folder: %w", err)
	}
	for _, file := range files {
		if name, ok := launch.NameOf(file.Name()); ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Inspect vets a plugin's binary. state is one of those that host.PluginReport lists.
func (r *Registry) Inspect(name string) (spec launch.Spec, state string, err error) {
	spec, err = r.Locate(name)
	if spec.Bundled {
		return spec, "bundled", nil
	}
	if err == nil {
		err = spec.Verify()
	}
	switch {
	case errors.Is(err, launch.ErrMissing):
		state = "missing"
	case errors.Is(err, launch.ErrChecksum):
		state = "changed"
	case err != nil:
		state = "refused"
	case spec.SHA256 != "":
		return spec, "verified", nil
	case r.unlocked(spec) && (spec.FromSource || slices.Contains(r.Named(), name)): // A lock omits unused plugins.
		state, err = "unlocked", r.whyUnlocked(spec)
	default:
		return spec, "unpinned", nil
	}
	return spec, state, fmt.Errorf("%v: %w", spec, err)
}
