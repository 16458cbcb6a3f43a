// Package admin has the operator's jobs that need no [host.Host]: making the lock, checking it, and
// updating the packages in it.
package admin

import (
	"cmp"
	"context"
	"errors"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/internal/state/lockfile"
)

// Lock starts cfg's servers, and pins their kept tools, instructions, prompts, skills and apps' pages in the lock
// file beside the config. It pins the plugins' binaries too, and the packages as [LockPackages] does.
// It returns how the new lock differs from the old, a line each.
//
// A server that is down keeps its pins: the lock is written all the same, and the error matches
// [host.ErrUnavailable]. So does a server whose tools have changed together with its plugin,
// since [CheckLock] could not have shown that change.
func Lock(ctx context.Context, cfg *config.Config, opts host.Options) (differences []string, err error) {
	return relock(ctx, cfg, opts, true)
}

// CheckLock returns what [Lock] would, and writes nothing. It runs no plugin
// whose checksum differs from the lock's.
func CheckLock(ctx context.Context, cfg *config.Config, opts host.Options) (differences []string, err error) {
	return relock(ctx, cfg, opts, false)
}

// readLock returns a nil lock if there is none.
func readLock(cfg *config.Config) (path string, _ *lockfile.Lock, _ error) {
	if cfg == nil {
		return "", nil, failure.ErrNilConfig
	}
	if path = lockfile.Path(cfg.Path); path == "" {
		return "", nil, errors.New("a config that has no Path has no lock")
	}
	lock, err := lockfile.Read(path)
	return path, lock, err
}

func relock(ctx context.Context, cfg *config.Config, opts host.Options, write bool) (differences []string, _ error) {
	path, old, err := readLock(cfg)
	if err != nil {
		return nil, err
	}
	plugins, err := registry.Read(cfg, opts.Plugins)
	if err != nil {
		return nil, err
	}
	if write { // Locking accepts the binaries as they are now.
		plugins.Lock = lockfile.ForPlugins()
		keepReleases(cfg, old, plugins.Lock)
	}
	plugins.Config = cfg.OfLayer(cfg.Path)
	servers, err := newSurvey(*plugins, opts)
	if err != nil {
		return nil, err
	}
	defer servers.close()

	if old == nil && !write {
		differences = append(differences, "there is no lock at "+path)
	}
	p := pinning{plugins: plugins, old: cmp.Or(old, lockfile.New()), lock: lockfile.New()}
	pluginsErr := p.pinPlugins()
	packagesErr := p.pinPackages(ctx, servers, write)
	if err := servers.start(ctx, p.lock); err != nil {
		return nil, err
	}
	err = errors.Join(packagesErr, p.pinServers(ctx, servers), pluginsErr)
	differences = append(differences, servers.shown(p.old.Diff(p.lock))...)
	if write {
		err = errors.Join(err, p.lock.Write(path))
	}
	return differences, failure.Public(err, servers.redactor)
}

// A pinning fills in a new lock. What cannot be pinned now keeps the pins that it has in the old one.
type pinning struct {
	plugins   *registry.Registry
	old, lock *lockfile.Lock
}
