package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

type validate struct{ thirdParty bool }

func newValidate(env *command.Env) *cobra.Command {
	var c validate
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Check the config, without reading a variable or starting a server",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(c.run),
	}
	cmd.Flags().BoolVar(&c.thirdParty, "plugins", false, "also start third-party plugins, to check their settings")
	return cmd
}

func (c *validate) run(ctx context.Context, env *command.Env, _ []string) error {
	cfg, err := env.Config.Read()
	if err == nil && len(cfg.Waiting()) > 0 { // What waits is checked too, and is not run.
		env.Stderr.Warn("%s", configfile.DescribeWaiting(cfg))
		opts := env.Config.Options()
		opts.TrustAll = true
		_, err = env.Config.ReadWith(opts)
	}
	problems, parsed := errors.AsType[config.Problems](err)
	if err != nil && !parsed {
		return err
	}
	if cfg == nil {
		cfg = new(config.Config)
	} else if err == nil {
		plugins, err := env.OpenPlugins(cfg)
		if err != nil {
			return err
		}
		defer plugins.Close()
		problems = slices.Concat(cfg.Layering.Refused, configfile.SelfStarts(cfg), plugins.Validate(ctx, c.thirdParty))
	}

	for _, advice := range slices.Concat(cfg.Warnings, cfg.Advice) {
		env.Stderr.Warn("%v", advice)
	}
	if env.JSON {
		err = show.JSON(env.Stdout, validationOf(cfg, problems))
	} else if problems == nil {
		servers := show.Plural(len(cfg.Servers), "server")
		_, err = fmt.Fprintf(env.Stdout, "%s valid: %s\n", printable.Text(subjectOf(cfg)), servers)
	}
	if problems != nil {
		return problems
	}
	return err
}

// subjectOf names the files of a config's layers, with their verb.
func subjectOf(cfg *config.Config) string {
	var paths []string
	for _, layer := range cfg.Layers() {
		paths = append(paths, layer.Path)
	}
	if len(paths) == 1 {
		return paths[0] + " is"
	}
	return strings.Join(paths, " and ") + " are"
}

type validation struct {
	Servers  []validatedServer `json:"servers"`
	Warnings []string          `json:"warnings"`
	// Errors are those that belong to no one server.
	Errors []string `json:"errors"`
}

type validatedServer struct {
	Name      string `json:"name"`
	Enabled   bool   `json:"enabled"`
	Transport string `json:"transport"`
	Error     string `json:"error"`
}

func validationOf(cfg *config.Config, problems config.Problems) validation {
	byServer := map[string][]string{}
	for _, problem := range problems {
		byServer[problem.Server] = append(byServer[problem.Server], problem.Error())
	}
	report := validation{Servers: []validatedServer{}, Warnings: []string{}, Errors: show.OrEmpty(byServer[""])}
	for _, s := range cfg.Servers {
		failure := strings.Join(byServer[s.Name], "\n")
		report.Servers = append(report.Servers, validatedServer{s.Name, !s.Disabled, s.TransportName(), failure})
	}
	for _, warning := range slices.Concat(cfg.Warnings, cfg.Advice) {
		report.Warnings = append(report.Warnings, warning.Error())
	}
	return report
}
