package serve

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/host"
)

func newReload(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "reload",
		Short: "Have a running mooring serve read its config and lock again",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(runReload),
	}
}

func runReload(ctx context.Context, env *command.Env, _ []string) error {
	workers, err := askWorkers(ctx, env, control.Reload)
	if err != nil {
		return err
	}
	resp := workers[0]
	show.Troubles(env.Stderr, resp.Servers)
	changes := resp.Changes
	if env.JSON {
		return show.JSON(env.Stdout, host.Changes{
			Added:     show.OrEmpty(changes.Added),
			Removed:   show.OrEmpty(changes.Removed),
			Restarted: show.OrEmpty(changes.Restarted),
			Updated:   show.OrEmpty(changes.Updated),
			Unchanged: show.OrEmpty(changes.Unchanged),
		})
	}
	_, err = fmt.Fprintln(env.Stdout, "Reloaded:", daemon.Describe(changes))
	return err
}
