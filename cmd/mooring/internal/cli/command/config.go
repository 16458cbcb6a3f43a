package command

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

// LoadConfig reads a config whose servers are to be used, and prints what the person should know of it. At a
// terminal it offers to trust what waits in the project. It fails if no server is left without that.
func (env *Env) LoadConfig() (*config.Config, error) {
	cfg, err := env.LoadAsFarAsTrusted()
	if err == nil && len(cfg.Servers) == 0 && len(cfg.Waiting()) > 0 {
		return cfg, exit.Denied.Because(ErrUntrusted)
	}
	return cfg, err
}

// LoadAsFarAsTrusted is LoadConfig for a command that has something to do without any server.
func (env *Env) LoadAsFarAsTrusted() (*config.Config, error) {
	cfg, err := env.Config.Read()
	if err == nil && len(cfg.Waiting()) > 0 && env.IsAtTerminal() {
		if trusted, err := env.OfferTrust(cfg); err != nil {
			return nil, err
		} else if trusted {
			return env.ReadAndReport()
		}
	}
	env.report(cfg)
	return cfg, err
}

// ReadAndReport is LoadAsFarAsTrusted for a command that only looks at the config, and so asks nothing.
func (env *Env) ReadAndReport() (*config.Config, error) {
	cfg, err := env.Config.Read()
	env.report(cfg)
	return cfg, err
}

// report prints a config's warnings, and what has been left out of it. cfg may be nil.
func (env *Env) report(cfg *config.Config) {
	if cfg == nil {
		return
	}
	for _, warning := range slices.Concat(cfg.Warnings, cfg.Layering.Refused) {
		env.Stderr.Warn("%v", warning)
	}
	if len(cfg.Waiting()) > 0 {
		env.Stderr.Warn("%s", configfile.DescribeWaiting(cfg))
	}
}

// LoadConfigIfAny is LoadAsFarAsTrusted, and returns an empty config if there is none.
func (env *Env) LoadConfigIfAny() (*config.Config, error) {
	cfg, err := env.LoadAsFarAsTrusted()
	if errors.Is(err, configfile.ErrNone) {
		return new(config.Config), nil
	}
	return cfg, err
}

// CompleteServers offers a shell the names of the config's servers.
func (env *Env) CompleteServers(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	cfg, err := env.Config.Read()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	names := slices.DeleteFunc(configfile.ServerNames(cfg), func(name string) bool {
		return !strings.HasPrefix(name, typed) || printable.Line(name, len(name)) != name
	})
	return names, cobra.ShellCompDirectiveNoFileComp
}
