package use

import (
	"context"
	"errors"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/serverlog"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// accountFlags say whose account login and logout are about.
type accountFlags struct{ user string }

func (f *accountFlags) addTo(cmd *cobra.Command) {
	const usage = "for this `person`, such as a client block's name, at a server with scope = \"user\""
	cmd.Flags().Func("user", usage, func(name string) error {
		if name == "" { // A variable that is not set must not select the operator's account.
			return errors.New("it needs a name")
		}
		f.user = name
		return nil
	})
}

// change calls apply with a run that has started no server, and then tells the worker that the login has changed.
func (f *accountFlags) change(ctx context.Context, env *command.Env, server string, apply func(*host.Run) error) error {
	cfg, err := env.LoadConfig()
	if err != nil {
		return err
	}
	opts := env.HostOptions(hclog.Error)
	if log, err := serverlog.For(cfg.Path); err == nil {
		opts.Logger = log.Tee(env.LoggerOptions(hclog.Error))
	}
	opts.Caller.Subject = f.user
	opts.Servers = func(*config.Server) bool { return false }
	h, err := env.OpenHost(ctx, cfg, opts)
	if err != nil {
		return err
	}
	run, err := h.NewRun(host.RunOptions{})
	if err != nil {
		return err
	}
	if err := apply(run); errors.Is(err, errors.ErrUnsupported) {
		return err
	} else if err != nil {
		return exit.Server.Because(err)
	}
	if !env.NoWorker {
		changed := control.Request{Op: control.LoginChanged, Target: server, Subject: f.user}
		places, _ := env.Config.Places() // The config was found by them.
		for _, worker := range control.Workers(places) {
			_, _ = worker.Do(ctx, changed) // It may have gone.
		}
	}
	return nil
}
