package setup

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/trust"
)

type truster struct{ yes, revoke bool }

func newTrust(env *command.Env) *cobra.Command {
	var c truster
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Show what this project's config would run, reach or read, and allow it",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(c.run),
	}
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "trust it without asking")
	cmd.Flags().BoolVar(&c.revoke, "revoke", false, "forget all trust in this project")
	cmd.MarkFlagsMutuallyExclusive("yes", "revoke")
	return cmd
}

type trustJSON struct {
	Project string `json:"project"`
	// Trusted has the parts that this command has trusted.
	Trusted []string `json:"trusted"`
}

func (c *truster) run(ctx context.Context, env *command.Env, _ []string) error {
	env.OnTrust = nil // The agents follow below, also if nothing had to be asked.
	err := c.record(env)
	if err == nil {
		followTrust(ctx, env)
	}
	return err
}

func (c *truster) record(env *command.Env) error {
	places, err := env.Config.Places()
	switch {
	case err != nil:
		return err
	case places.IsNamed:
		return errors.New("a config that -c or MOORING_CONFIG names needs no trust")
	case places.Project == "":
		return errors.New("there is no mooring.hcl in this folder, or above it in its repository")
	}
	done := trustJSON{Project: places.Project, Trusted: []string{}}
	if c.revoke {
		return c.conclude(env, done, trust.Write(places.Project, nil), "Nothing in %s is trusted now")
	}
	cfg, err := readForTrust(env)
	if err != nil {
		return err
	} else if len(cfg.Waiting()) == 0 {
		return c.conclude(env, done, nil, "Nothing in %s waits for trust")
	}
	for _, part := range cfg.Waiting() {
		done.Trusted = append(done.Trusted, part.Name)
	}
	return c.conclude(env, done, c.accept(env, cfg), "Trusted %s")
}

// readForTrust fails if the config would not be valid once it is trusted, and warns of what would be left out.
func readForTrust(env *command.Env) (*config.Config, error) {
	opts := env.Config.Options()
	opts.TrustAll = true
	trusted, err := env.Config.ReadWith(opts)
	if err != nil {
		return nil, err
	}
	for _, refusal := range trusted.Layering.Refused {
		env.Stderr.Warn("%v", refusal)
	}
	return env.Config.Read()
}

func (c *truster) accept(env *command.Env, cfg *config.Config) error {
	if !c.yes && env.IsAtTerminal() {
		trusted, err := env.OfferTrust(cfg)
		if err == nil && !trusted {
			err = exit.Denied.Because(errors.New("nothing was trusted"))
		}
		return err
	}
	command.ShowWaiting(env.Stderr, cfg)
	if !c.yes {
		return exit.Denied.Because(errors.New("there is no terminal to ask at; to trust this, add --yes"))
	}
	return configfile.Trust(cfg, func(config.ProjectPart) bool { return true })
}

func (*truster) conclude(env *command.Env, done trustJSON, err error, message string) error {
	if err != nil {
		return err
	} else if env.JSON {
		return show.JSON(env.Stdout, done)
	}
	env.Stderr.Note(message, show.Path(done.Project))
	return nil
}
