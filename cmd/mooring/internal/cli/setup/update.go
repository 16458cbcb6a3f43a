package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/person"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/host/admin"
	"github.com/mooring/mooring/host/config"
)

type updater struct{ yes bool }

func newUpdate(env *command.Env) *cobra.Command {
	var c updater
	cmd := &cobra.Command{
		Use:               "update [NAME]",
		Short:             "Show what is newer than the locked packages, and how that changes the tools, and apply it",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: env.CompleteServers,
		RunE:              env.Runs(c.run),
	}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "apply the updates without asking")
	return cmd
}

type updatesJSON struct {
	Updates []*admin.Update `json:"updates"`
	Applied bool            `json:"applied"`
}

// A lockableServer is an entry, with the config under which it is locked.
type lockableServer struct {
	name string
	cfg  *config.Config
}

func (c *updater) run(ctx context.Context, env *command.Env, args []string) error {
	cfg, err := env.LoadConfig()
	if err != nil {
		return err
	}
	if err := env.RefuseLoop(cfg); err != nil {
		return err
	}
	servers, err := serversToUpdate(env, cfg, args)
	if err != nil {
		return err
	}
	done := updatesJSON{}
	done.Updates, err = planUpdates(ctx, env, servers, len(args) > 0)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if len(done.Updates) > 0 {
		refusal := c.accept(env, done.Updates)
		if refusal == nil {
			refusal = applyUpdates(env, cfg, done.Updates)
		}
		done.Applied, err = refusal == nil, errors.Join(err, refusal)
	} else if err == nil {
		env.Stderr.Note("Nothing is newer than what is locked")
	}
	if env.JSON {
		done.Updates = show.OrEmpty(done.Updates)
		err = errors.Join(err, show.JSON(env.Stdout, done))
	}
	return err
}

// serversToUpdate returns the enabled servers whose locks the person can write, or else the one that args names.
func serversToUpdate(env *command.Env, cfg *config.Config, args []string) (all []lockableServer, _ error) {
	layers, err := lockableLayers(env, cfg)
	if err != nil {
		return nil, err
	}
	for _, layer := range layers {
		for _, s := range layer.OfLayer(layer.Path).Servers {
			if len(args) == 0 && !s.Disabled && s.Err == nil || slices.Contains(args, s.Name) {
				all = append(all, lockableServer{s.Name, layer})
			}
		}
	}
	switch {
	case len(args) == 0:
		return all, nil
	case all != nil:
		return all[len(all)-1:], nil // A project's entry takes the place of the person's own.
	case slices.ContainsFunc(cfg.Servers, func(s config.Server) bool { return s.Name == args[0] }):
		return nil, fmt.Errorf("server %q belongs to a managed file, or to a project that waits for trust", args[0])
	}
	return []lockableServer{{args[0], cfg}}, nil // The plan says that there is no such server.
}

// planUpdates goes on after a failure, so that one server does not hold up the others.
func planUpdates(
	ctx context.Context, env *command.Env, servers []lockableServer, isNamed bool,
) (updates []*admin.Update, failures error) {
	defer env.Stderr.Status("")
	anyLocked := false
	for _, s := range servers {
		env.Stderr.Status("Looking for an update of " + s.name)
		opts := env.HostOptions(hclog.Error)
		opts.Caller = person.Caller(env, s.cfg)
		update, err := admin.PlanUpdate(ctx, s.cfg, s.name, opts)
		if errors.Is(err, admin.ErrNotLocked) && !isNamed {
			continue
		}
		if anyLocked, failures = true, errors.Join(failures, err); update != nil {
			update.Versions, update.Definitions = show.OrEmpty(update.Versions), show.OrEmpty(update.Definitions)
			updates = append(updates, update)
		}
	}
	if !anyLocked {
		return nil, errors.New("no package is locked; to lock what npx and uvx run, run: mooring lock --packages")
	}
	return updates, failures
}

// accept shows the updates, and returns nil if the person wants them.
func (c *updater) accept(env *command.Env, updates []*admin.Update) error {
	var out io.Writer = env.Stdout
	if env.JSON {
		out = env.Stderr
	}
	for _, u := range updates {
		fmt.Fprintf(out, "server %q\n", u.Server)
		for _, line := range slices.Concat(u.Versions, u.Definitions) {
			fmt.Fprintf(out, "  %s\n", line)
		}
		if len(u.Definitions) == 0 {
			fmt.Fprintln(out, "  its tools stay the same")
		}
	}
	switch {
	case c.yes:
		return nil
	case !env.IsAtTerminal():
		return exit.Denied.Because(errors.New("nothing was changed, since there is no terminal to ask at; " +
			"to apply this, add --yes"))
	}
	agrees, err := env.Confirm("Apply this?")
	if err == nil && !agrees {
		err = exit.Denied.Because(errors.New("nothing was changed"))
	}
	return err
}

func applyUpdates(env *command.Env, cfg *config.Config, updates []*admin.Update) (failures error) {
	for _, u := range updates {
		err := u.Apply()
		if err == nil {
			env.Stderr.Note("Updated %q", u.Server)
		}
		failures = errors.Join(failures, err)
	}
	return errors.Join(failures, env.Config.KeepTrust(cfg))
}
