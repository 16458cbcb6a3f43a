package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/packages"
	"github.com/mooring/mooring/host/internal/registry"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

// packagesAtOnce limits the managers that run side by side.
const packagesAtOnce = 4

// LockPackages is [Lock] for the packages of npx and uvx alone, which it also installs. It starts no server, and
// changes no other pin. A lock that it begins holds no tool back.
//
// A package that is locked stays as it is until its entry asks for another. One that cannot be resolved or installed
// keeps what the lock has: the lock is written all the same, and the error matches [host.ErrUnavailable].
func LockPackages(ctx context.Context, cfg *config.Config, opts host.Options) (differences []string, err error) {
	return relockPackages(ctx, cfg, opts, true)
}

// CheckPackageLock returns what [LockPackages] would. It writes nothing, and installs nothing.
func CheckPackageLock(ctx context.Context, cfg *config.Config, opts host.Options) (differences []string, err error) {
	return relockPackages(ctx, cfg, opts, false)
}

func relockPackages(ctx context.Context, cfg *config.Config, opts host.Options, write bool) ([]string, error) {
	path, old, err := readLock(cfg)
	if err != nil {
		return nil, err
	}
	plugins, err := registry.Read(cfg, opts.Plugins)
	if err != nil {
		return nil, err
	}
	plugins.Config = cfg.OfLayer(cfg.Path)
	servers, err := newSurvey(*plugins, opts)
	if err != nil {
		return nil, err
	}
	defer servers.close()

	p := pinning{plugins: plugins, old: cmp.Or(old, lockfile.ForPlugins()), lock: lockfile.New()}
	err = p.pinPackages(ctx, servers, write)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	withPackages := func(lock *lockfile.Lock) { lock.Packages, lock.Unlockable = p.lock.Packages, p.lock.Unlockable }
	next := *p.old
	withPackages(&next)
	if write {
		err = errors.Join(err, amendLock(path, withPackages))
	}
	return servers.shown(p.old.Diff(&next)), failure.Public(err, servers.redactor)
}

// amendLock changes the lock as it is now, since an install may have taken minutes.
// A lock that it begins holds nothing back.
func amendLock(path string, change func(*lockfile.Lock)) error {
	lock, err := lockfile.Read(path)
	if err != nil {
		return err
	}
	lock = cmp.Or(lock, lockfile.ForPlugins())
	change(lock)
	return lock.Write(path)
}

// A packagePin is what a lock says of one entry's package. It is zero for an entry that has none.
type packagePin struct {
	tree          *lockfile.Package
	whyUnlockable string
}

func packagePinIn(lock *lockfile.Lock, server string) packagePin {
	if lock == nil {
		return packagePin{}
	}
	return packagePin{lock.Packages[server], lock.Unlockable[server]}
}

func (p packagePin) recordIn(lock *lockfile.Lock, server string) {
	lock.SetPackage(server, p.tree, p.whyUnlockable)
}

// pinPackages fills in the package of each entry. With install, a new pin counts only once it has been installed.
func (p pinning) pinPackages(ctx context.Context, servers *survey, install bool) error {
	entries := p.plugins.Config.Servers
	pins, errs := make([]packagePin, len(entries)), make([]error, len(entries))
	var group errgroup.Group
	group.SetLimit(packagesAtOnce)
	for i, entry := range entries {
		if pins[i] = packagePinIn(p.old, entry.Name); !servers.runs(entry) {
			continue
		}
		group.Go(func() error {
			if pin, err := servers.pinPackage(ctx, entry, pins[i].tree, install); err != nil {
				errs[i] = sdk.Tag(fmt.Errorf("the package of server %q: %w", entry.Name, err), failure.ErrUnavailable)
			} else {
				pins[i] = pin
			}
			return nil
		})
	}
	_ = group.Wait() // Each failure is in errs.
	for i, entry := range entries {
		pins[i].recordIn(p.lock, entry.Name)
	}
	return errors.Join(errs...)
}

// runs reports whether the survey would start an entry.
func (s *survey) runs(entry config.Server) bool {
	return !entry.Disabled && entry.Err == nil && (s.accepts == nil || s.accepts(&entry))
}

// pinPackage keeps a tree that was locked for what the entry asks now, and otherwise resolves one. kept may be nil.
func (s *survey) pinPackage(
	ctx context.Context, entry config.Server, kept *lockfile.Package, install bool,
) (pin packagePin, err error) {
	// Only the entries of npx and uvx are resolved in full, which may ask a store for secrets.
	entry = entry.WithDefaults()
	target, err := s.view.Target(&entry)
	if err != nil {
		return pin, err
	}
	command, commandErr := s.resolver.CommandOf(target)
	if request, err := packages.Parse(command); request == nil && err == nil {
		if kept == nil {
			return pin, nil
		}
		return pin, commandErr // With a variable missing, it may be npx all the same.
	}
	launch, err := s.dialer.Launch(ctx, s.resolver, target)
	if err != nil {
		return pin, err
	}
	request, err := packages.Parse(launch.Command)
	if pin.tree = kept; request != nil && !request.Matches(kept) {
		pin.tree, err = s.dialer.Packages.Resolve(ctx, launch, request)
	}
	if unlockable, isUnlockable := errors.AsType[*packages.UnlockableError](err); isUnlockable {
		return packagePin{whyUnlockable: s.redactor.String(unlockable.Reason)}, nil
	}
	if err == nil && install {
		_, err = s.dialer.Packages.Command(ctx, launch, pin.tree)
	}
	return pin, err
}
