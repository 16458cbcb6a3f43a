package serve

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/window"
	"github.com/mooring/mooring/internal/async"
)

func newStop(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "End the worker and its servers, once their calls have finished",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(runStop),
	}
}

func runStop(ctx context.Context, env *command.Env, _ []string) error {
	answers, err := askWorkers(ctx, env, control.Stop)
	if err != nil && !errors.Is(err, control.ErrAbsent) {
		return err
	}
	stopped, windows := []int{}, 0
	for _, resp := range answers {
		if err := awaitExit(ctx, resp.Process.PID); err != nil {
			return err
		}
		stopped, windows = append(stopped, resp.Process.PID), windows+len(resp.Windows)
	}
	if env.JSON {
		return show.JSON(env.Stdout, struct {
			Stopped []int `json:"stopped"`
		}{stopped})
	}
	for _, pid := range stopped {
		fmt.Fprintf(env.Stdout, "Stopped the worker, process %d\n", pid)
	}
	if len(stopped) == 0 {
		fmt.Fprintln(env.Stdout, "No worker is running for this config")
	} else if windows > 0 {
		env.Stderr.Note("The agents that are still open start another worker, and their servers when they next use them")
	}
	return nil
}

func awaitExit(ctx context.Context, pid int) (err error) {
	for process, _ := window.Find(pid); err == nil && process.IsRunning(); {
		err = async.Sleep(ctx, 10*time.Millisecond)
	}
	return err
}
