package serve

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/cmd/mooring/internal/ownworker"
)

// ownWorker is the command that a serve --stdio starts. See package ownworker.
type ownWorker struct{ detach bool }

func newOwnWorker(env *command.Env) *cobra.Command {
	var c ownWorker
	cmd := &cobra.Command{
		Use:    ownworker.Command + " PLACE",
		Short:  "Be the worker that mooring serve --stdio starts",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   env.Runs(c.run),
	}
	cmd.Flags().BoolVar(&c.detach, ownworker.DetachFlag, false, "start it in the background")
	cmd.Flags().StringVar(&env.Config.Folder, ownworker.FolderFlag, "", "the `folder` of the project's file, if any")
	return cmd
}

func (c *ownWorker) run(ctx context.Context, env *command.Env, args []string) error {
	err := c.serve(ctx, env, args[0])
	if err != nil {
		fmt.Fprintln(os.Stdout, err)
	}
	return err
}

func (c *ownWorker) serve(ctx context.Context, env *command.Env, place string) error {
	env.Config.NoProject = env.Config.Folder == ""
	places, err := env.Config.Places()
	if err != nil {
		return err
	} else if c.detach {
		return ownworker.Detach(places, place)
	}
	flags := daemon.Flags{Watch: true, Place: control.Place(place), Drain: defaultDrain, StartWait: defaultStartWait}
	if flags.Idle, err = ownworker.Idle(); err != nil {
		return err
	}
	cfg, err := configSource{&env.Config}.Read(nil)
	if err != nil {
		return err
	}
	env.Defer(configfile.MarkInUse(cfg))
	env.Stderr.Detach()
	return runDaemon(ctx, env, cfg, flags, stream{}, func() { _ = os.Stdout.Close() })
}
