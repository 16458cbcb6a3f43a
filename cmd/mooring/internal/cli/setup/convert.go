package setup

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/host/config"
)

func newConvert(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:     "convert",
		Short:   "Print the config as HCL, with the same meaning",
		Example: "  mooring -c .mcp.json convert > mooring.hcl",
		Args:    cobra.NoArgs,
		RunE:    env.Runs(runConvert),
	}
}

func runConvert(_ context.Context, env *command.Env, _ []string) error {
	path, err := env.Config.Path()
	if err != nil {
		return err
	}
	cfg, err := config.Load(path) // The other layers are no part of the file.
	if cfg != nil {
		for _, warning := range cfg.Warnings {
			env.Stderr.Warn("%v", warning)
		}
	}
	if err != nil {
		return err
	}
	notes, err := cfg.WriteHCL(env.Stdout)
	for _, note := range notes {
		env.Stderr.Note("note: %s", note)
	}
	return err
}
