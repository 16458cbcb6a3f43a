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
	path, err := env.Config.AbsolutePath()
	if err != nil {
		return err
	} else if c.detach {
		return ownworker.Detach(path, place)
	}
	flags := daemon.Flags{Watch: true, Place: control.Place(place), Drain: defaultDrain, StartWait: defaultStartWait}
	if flags.Idle, err = ownworker.Idle(); err != nil {
		return err
	}
	file, err := readAgain(env)
	if err != nil {
		return err
	}
	env.Defer(configfile.MarkInUse(file.Config))
	env.Stderr.Detach()
	return runDaemon(ctx, env, file, flags, stream{}, func() { _ = os.Stdout.Close() })
}
