package serve

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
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
	if err != nil && len(workers) > 0 {
		return fmt.Errorf("%w\nThat is not so for %d more of this config's workers, which have reloaded", err, len(workers))
	} else if err != nil {
		return err
	}
	resp := workers[0]
	show.Troubles(env.Stderr, resp.Servers)
	changes := resp.Changes
	if env.JSON {
		for _, list := range []*[]string{
			&changes.Added, &changes.Removed, &changes.Restarted, &changes.Updated, &changes.Unchanged,
		} {
			*list = show.OrEmpty(*list)
		}
		return show.JSON(env.Stdout, changes)
	}
	_, err = fmt.Fprintln(env.Stdout, "Reloaded:", daemon.Describe(changes))
	return err
}
