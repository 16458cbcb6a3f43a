package setup

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/suggest"
)

type remove struct{ edit editFlags }

func newRemove(env *command.Env) *cobra.Command {
	var c remove
	cmd := &cobra.Command{
		Use:               "remove NAME",
		Short:             "Remove a server from the config, and from each agent that has it through Mooring",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: env.CompleteServers,
		RunE:              env.Runs(c.run),
	}
	c.edit.addProject(cmd, "remove it from the project's file")
	c.edit.addDryRun(cmd)
	return cmd
}

func (c *remove) run(ctx context.Context, env *command.Env, args []string) error {
	name := args[0]
	layer, editor, err := c.edit.beginOn(ctx, env, name)
	if err != nil {
		return err
	}
	change, was, err := layer.Remove(editor, name)
	if err != nil {
		return err
	}
	if !change.IsZero() {
		c.edit.updateAgents(ctx, env, editor, layer, name)
	}
	next := "restart your agents, or see what is left with: " + env.Config.CommandLine("list")
	done := describeEdit(editor, change, merge.Credentials(was), next)
	if env.JSON {
		return show.JSON(env.Stdout, done)
	}
	removed := fmt.Sprintf("Removed %q from %s", name, show.Path(change.Path))
	hadCredentials := func(s config.Server) bool { return s.Name == name && (s.Auth != nil || s.Secrets() != nil) }
	if slices.ContainsFunc(was.Servers, hadCredentials) {
		removed += ". Any login or secret of its is still stored"
	}
	unknown := suggest.Unknown("server", name, configfile.ServerNames(was))
	printEdit(env, done, removed, fmt.Sprintf("Nothing was removed: %v", unknown))
	return nil
}
