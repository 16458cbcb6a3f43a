package dial

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/host/internal/packages"
	"github.com/mooring/mooring/host/internal/resolve"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/text/printable"
)

// Launch returns a target's command as it would start if its package were not locked. The target must have a command.
func (d *Dialer) Launch(ctx context.Context, r *resolve.Resolver, target resolve.Target) (packages.Entry, error) {
	c, err := r.Connection(ctx, target)
	if err = cmp.Or(err, c.Err); err != nil {
		return packages.Entry{}, err
	}
	entry := packageEntry(c, r, target)
	return entry, r.Confine(entry.Command, target)
}

// packageEntry must be called before the command is confined, since that replaces the user's home.
func packageEntry(c resolve.Connection, r *resolve.Resolver, target resolve.Target) packages.Entry {
	cfg := r.Registry.Config
	layer := cmp.Or(target.Layer, cfg.Path)
	e := packages.Entry{
		Lock: lockfile.Path(layer), Name: target.Name, Subject: target.Subject, KeysOf: c.KeysOf,
		Command: c.Server.Command, OwnEnv: slices.Clone(c.Server.Command.Env), UserEnv: target.Environ,
		Proxy: c.Server.Proxy, SandboxCommand: CommandLine(cfg, "sandbox "+printable.Word(target.Name)),
	}
	if e.UserEnv == nil {
		e.UserEnv = os.Environ()
	}
	// The folder in which a person happens to be must not choose the registry for a lock that holds in every folder.
	e.SettingsDir = filepath.Dir(layer)
	if cwd, isLiteral := target.Cwd.Literal(); isLiteral && cwd != "" {
		e.SettingsDir = e.Command.Dir
	}
	return e
}
