package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/person"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/host/admin"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/text/printable"
)

type lock struct{ check, onlyPlugins, onlyPackages bool }

func newLock(env *command.Env) *cobra.Command {
	var c lock
	cmd := &cobra.Command{
		Use:   "lock",
		Short: "Pin what servers tell a model, their packages, and plugin checksums, in a file beside the config",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(c.run),
	}
	flags := cmd.Flags()
	flags.BoolVar(&c.check, "check", false, "write nothing, and exit 1 if anything differs from the lock")
	flags.BoolVar(&c.onlyPlugins, "plugins", false, "accept changed plugins and no changed tool, and start no server")
	flags.BoolVar(&c.onlyPackages, "packages", false, "lock and install what npx and uvx run, and start no server")
	cmd.MarkFlagsMutuallyExclusive("plugins", "packages")
	return cmd
}

func (c *lock) run(ctx context.Context, env *command.Env, _ []string) error {
	cfg, err := env.LoadConfig()
	if err != nil {
		return err
	}
	if err := env.RefuseLoop(cfg); err != nil {
		return err
	}
	lockable, err := lockableLayers(env, cfg)
	if err != nil {
		return err
	}
	var differences, locks []string
	for _, layer := range lockable {
		more, failure := c.compare(ctx, env, layer)
		differences, err = append(differences, more...), errors.Join(err, failure)
		locks = append(locks, lockfile.Path(layer.Path))
	}
	if !c.check {
		err = errors.Join(err, env.Config.KeepTrust(cfg))
	}
	if env.JSON {
		err = errors.Join(err, show.JSON(env.Stdout, map[string][]string{"differences": show.OrEmpty(differences)}))
	} else {
		for _, line := range differences {
			fmt.Fprintln(env.Stdout, line)
		}
	}
	for _, path := range locks {
		warnOfUnlockable(env, path)
	}
	switch {
	case c.check && len(differences) > 0:
		outOfDate := "the lock is out of date; if you accept these changes, run: mooring lock"
		if c.onlyPlugins {
			outOfDate += " --plugins"
		} else if c.onlyPackages {
			outOfDate += " --packages"
		}
		return exit.Check.Because(errors.Join(err, errors.New(outOfDate)))
	case err != nil:
		return err
	case c.check:
		for _, path := range locks {
			env.Stderr.Note("%s is up to date", path)
		}
	default:
		env.Stderr.Note("Wrote %s", strings.Join(locks, " and "))
	}
	return nil
}

// warnOfUnlockable names each server that still downloads whatever is newest.
func warnOfUnlockable(env *command.Env, path string) {
	lock, _ := lockfile.Read(path) // Locking has reported one that cannot be read.
	if lock == nil {
		return
	}
	for _, server := range slices.Sorted(maps.Keys(lock.Unlockable)) {
		reason := printable.Line(lock.Unlockable[server], 200)
		env.Stderr.Warn("the package of server %q is not locked: %s", server, reason)
	}
}

// lockableLayers returns the config once for each lock that the person can write. Their own lock holds in every
// folder, so it is made without this project's restrictions. A project gets a lock only when all of it is trusted.
func lockableLayers(env *command.Env, cfg *config.Config) (all []*config.Config, _ error) {
	project := cfg.ProjectLayer()
	if project == nil {
		return []*config.Config{cfg}, nil
	}
	if slices.ContainsFunc(cfg.Layers(), func(l config.Layer) bool { return l.Kind == config.UserLayer }) {
		opts := env.Config.Options()
		opts.NoProject = true
		own, err := env.Config.ReadWith(opts)
		if err != nil {
			return nil, err
		}
		all = append(all, own)
	}
	if own := cfg.OfLayer(project.Path); len(cfg.Waiting()) == 0 && (len(own.Servers) > 0 || project.HasPlugins()) {
		all = append(all, own)
	}
	if all == nil {
		return nil, errors.New("there is nothing of yours or of the project's to lock; " +
			"to lock another file, name it with -c")
	}
	return all, nil
}

// compare returns what differs from the lock. Without --check, it also writes the lock.
func (c *lock) compare(ctx context.Context, env *command.Env, cfg *config.Config) ([]string, error) {
	opts := env.HostOptions(hclog.Error)
	opts.Caller = person.Caller(env, cfg)
	relock, relockPlugins, relockPackages := admin.Lock, admin.LockPlugins, admin.LockPackages
	if c.check {
		relock, relockPlugins, relockPackages = admin.CheckLock, admin.CheckPluginLock, admin.CheckPackageLock
	}
	if c.onlyPlugins {
		return relockPlugins(cfg, opts)
	}
	defer env.Stderr.Status("")
	if c.onlyPackages {
		env.Stderr.Status("Locking the packages")
		return relockPackages(ctx, cfg, opts)
	}
	env.Stderr.Status("Starting the servers")
	return relock(ctx, cfg, opts)
}
