package serve

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/async"
)

// searchInterval is how often approve looks for a mooring serve that has started since.
const searchInterval = 500 * time.Millisecond

func newApprove(env *command.Env) *cobra.Command {
	var open bool
	cmd := &cobra.Command{
		Use:   "approve",
		Short: "Answer at this terminal the calls and questions that wait under mooring serve",
		Args:  cobra.NoArgs,
		RunE: env.Runs(func(ctx context.Context, env *command.Env, _ []string) error {
			if open {
				return openApprovalPages(ctx, env)
			}
			return runApprove(ctx, env)
		}),
	}
	cmd.Flags().BoolVar(&open, "open", false, "open the approval page in a browser instead")
	return cmd
}

func runApprove(ctx context.Context, env *command.Env) error {
	places, err := env.Config.Places()
	if err != nil {
		return err
	} else if !terminal.New(env.Stdin).IsTerminal() {
		return errors.New(`there is no terminal to ask at; run this in one, ` +
			`or add approver "approval-web" {} to the config and use --open`)
	}
	tty, err := env.OpenPlugins(new(config.Config))
	if err != nil {
		return err
	}
	defer tty.Close()
	const greeting = "Waiting for the questions of each mooring serve on %s. Press Ctrl-C to stop"
	env.Stderr.Note(greeting, show.Path(places.Main))
	var running sync.WaitGroup
	defer running.Wait()
	prompts := newPromptQueue(env, tty)
	running.Go(func() { prompts.run(ctx) })
	var connected async.Table[control.Place, bool]
	for err == nil {
		for _, client := range control.Clients(places) {
			if connected.Put(client.Place, true) {
				running.Go(func() {
					defer connected.Take(client.Place)
					prompts.attend(ctx, client)
				})
			}
		}
		err = async.Sleep(ctx, searchInterval)
	}
	return err
}
