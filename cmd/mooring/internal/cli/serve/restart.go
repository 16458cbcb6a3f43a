package serve

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/text/printable"
)

func newRestart(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:               "restart SERVER",
		Short:             "Give a server a new session, in the worker and under each agent",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: env.CompleteServers,
		RunE:              env.Runs(runRestart),
	}
}

type restartJSON struct {
	PID   int    `json:"pid"`
	Error string `json:"error"`
}

func runRestart(ctx context.Context, env *command.Env, args []string) error {
	server := args[0]
	places, err := env.Config.Places()
	if err != nil {
		return err
	}
	var results []restartJSON
	var failure, unknown error
	for _, client := range control.Clients(places) {
		switch resp, err := client.Do(ctx, control.Request{Op: control.Restart, Target: server}); {
		case errors.Is(err, control.ErrAbsent):
		case errors.Is(err, host.ErrNotFound):
			unknown = err
		default:
			results = append(results, restartJSON{resp.Process.PID, show.ErrorText(err)})
			failure = errors.Join(failure, err)
			if err == nil && !env.JSON {
				fmt.Fprintf(env.Stdout, "Restarted %s in process %d\n", printable.Line(server, 60), resp.Process.PID)
			}
		}
	}
	if len(results) == 0 && unknown != nil {
		return unknown
	} else if len(results) == 0 {
		const text = "no mooring serve is running on this config, so there is nothing to restart"
		return exit.Server.Because(errors.New(text))
	}
	next := env.Config.CommandLine("logs " + printable.Word(server))
	if env.JSON {
		err = show.JSON(env.Stdout, struct {
			Processes []restartJSON `json:"processes"`
			Next      string        `json:"next"`
		}{results, next})
	} else if failure == nil {
		env.Stderr.Note("Next: %s", next)
	}
	if failure != nil {
		return exit.Server.Because(fmt.Errorf("%w\nNext: %s", failure, next))
	}
	return err
}
