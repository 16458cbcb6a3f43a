package admin

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

// LockPlugins is [Lock] for the plugins' binaries alone. It starts nothing, and changes no
// other pin. A lock that it begins holds no tool back.
func LockPlugins(cfg *config.Config, opts host.Options) (differences []string, err error) {
	return relockPlugins(cfg, opts, true)
}

// CheckPluginLock returns what [LockPlugins] would, and writes nothing.
func CheckPluginLock(cfg *config.Config, opts host.Options) (differences []string, err error) {
	return relockPlugins(cfg, opts, false)
}

func relockPlugins(cfg *config.Config, opts host.Options, write bool) (differences []string, _ error) {
	path, old, err := readLock(cfg)
	if err == nil {
		err = cfg.Validate()
	}
	if err != nil {
		return nil, err
	}
	if old == nil && !write {
		return []string{"there is no lock at " + printable.Text(path)}, nil
	}
	old = cmp.Or(old, lockfile.ForPlugins())
	lock := *old
	lock.Plugins, lock.Releases = map[string]map[string]string{}, map[string]lockfile.Release{}
	plugins := &registry.Registry{Config: cfg.OfLayer(cfg.Path), Bundle: opts.Plugins, Lock: old}
	err = pinning{plugins: plugins, old: old, lock: &lock}.pinPlugins()
	for _, line := range old.Diff(&lock) {
		differences = append(differences, printable.Text(line))
	}
	if write {
		err = errors.Join(err, lock.Write(path))
	}
	return differences, err
}

// pinPlugins keeps other platforms' checksums. A binary that is missing keeps its own too,
// and is named in the error.
func (p pinning) pinPlugins() error {
	keepReleases(p.plugins.Config, p.old, p.lock)
	var errs []error
	for _, name := range p.plugins.Named() {
		if p.plugins.Config.OtherLayerOf(name) != nil { // That layer's own lock holds for it.
			continue
		}
		if err := p.pinPlugin(name); err != nil {
			errs = append(errs, sdk.Tag(err, failure.ErrUnavailable))
		}
	}
	return errors.Join(errs...)
}

func (p pinning) pinPlugin(name string) error {
	spec, err := p.plugins.Locate(name)
	switch {
	case err != nil || spec.Bundled:
		return err
	case spec.FromSource:
		_, _, err = p.plugins.Inspect(name)
		return err
	}
	sums := map[string]string{}
	maps.Copy(sums, p.old.Plugins[name])
	sum, err := launch.Checksum(spec.Path)
	if err == nil {
		sums[lockfile.Platform] = sum
	} else {
		err = fmt.Errorf("%v was not pinned: %w", spec, cmp.Or(launch.Verify(spec.Path, ""), err))
	}
	if len(sums) > 0 {
		p.lock.Plugins[name] = sums
	}
	return err
}

// keepReleases copies the pins of the plugins that have a source, since only a
// verified download may change those. old may be nil.
func keepReleases(cfg *config.Config, old, lock *lockfile.Lock) {
	if old == nil {
		return
	}
	for _, block := range cfg.Plugins {
		if release, ok := old.Releases[block.Name]; ok && block.Source != "" {
			lock.Releases[block.Name], lock.Plugins[block.Name] = release, old.Plugins[block.Name]
		}
	}
}
