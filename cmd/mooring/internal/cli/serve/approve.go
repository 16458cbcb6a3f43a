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
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/sdk"
)

// searchInterval is how often approve looks for a mooring serve that has started since.
const searchInterval = 500 * time.Millisecond

func newApprove(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "approve",
		Short: "Answer at this terminal the questions of mooring serve that have nobody else to ask",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(runApprove),
	}
}

func runApprove(ctx context.Context, env *command.Env, _ []string) error {
	places, err := env.Config.Places()
	if err != nil {
		return err
	} else if !terminal.New(env.Stdin).IsTerminal() {
		return errors.New(`there is no terminal to ask at; run this in one, ` +
			`or add approver "approval-web" {} to the config`)
	}
	tty, err := env.OpenPlugins(new(config.Config))
	if err != nil {
		return err
	}
	defer tty.Close()
	env.Stderr.Note("Waiting for the questions of each mooring serve on %s. Press Ctrl-C to stop", show.Path(places.Main))
	var answering sync.WaitGroup
	defer answering.Wait()
	var connected async.Table[control.Place, bool]
	for err == nil {
		for _, client := range control.Clients(places) {
			if _, is := connected.Get(client.Place); is {
				continue
			}
			connected.Put(client.Place, true)
			client.Caller = host.Caller{Approver: reporting{tty, env}, Elicitor: tty}
			client.OnStandby = func(p control.Process) { env.Stderr.Note("Answering for process %d", p.PID) }
			answering.Go(func() {
				defer connected.Take(client.Place)
				_, _ = client.Do(ctx, control.Request{Op: control.StandBy}) // It lasts as long as that process.
			})
		}
		err = async.Sleep(ctx, searchInterval)
	}
	return err
}

// reporting prints each decision, with --json.
type reporting struct {
	sdk.Approver
	env *command.Env
}

func (r reporting) Approve(ctx context.Context, call sdk.Approval) (sdk.Decision, error) {
	decision, err := r.Approver.Approve(ctx, call)
	if r.env.JSON {
		_ = show.JSON(r.env.Stdout, struct {
			Tool    string `json:"tool"`
			Client  string `json:"client"`
			Allowed bool   `json:"allowed"`
			ForRun  bool   `json:"for_run"`
		}{call.Tool, call.Client, decision.Allow, decision.ForRun})
	}
	return decision, err
}
