package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

// A serverSwitch is mooring enable or mooring disable.
type serverSwitch struct {
	edit editFlags
	on   bool
	// agent has no name if the switch is for all.
	agent agents.Agent
}

func newSwitch(env *command.Env, on bool) *cobra.Command {
	c := serverSwitch{on: on}
	cmd := &cobra.Command{
		Use:               "disable NAME",
		Short:             "Switch a server off, for all or for one agent",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: env.CompleteServers,
		RunE:              env.Runs(c.run),
	}
	if on {
		cmd.Use, cmd.Short = "enable NAME", "Switch a server on again, for all or for one agent"
	}
	cmd.Flags().Func("agent", "only for the agent of this `name`", func(name string) (err error) {
		c.agent, err = agents.Named(name)
		return err
	})
	_ = cmd.RegisterFlagCompletionFunc("agent", completeAgents) // The flag is there.
	c.edit.addProject(cmd, "only in this project, by a block in its file")
	c.edit.addDryRun(cmd)
	return cmd
}

func (c *serverSwitch) run(ctx context.Context, env *command.Env, args []string) error {
	name := args[0]
	layer, editor, err := c.edit.beginOn(ctx, env, name)
	if err != nil {
		return err
	}
	change, was, err := layer.Switch(editor, merge.Switch{Server: name, On: c.on, Agent: c.agent.Name})
	if errors.Is(err, merge.ErrOffForAll) {
		return fmt.Errorf("%q is disabled for all; first run: %s", name, c.enablingForAll(env, name))
	} else if err == nil && !change.IsZero() {
		err = c.edit.trustWritten(env, layer, was, merge.PartName(name))
	}
	if err != nil {
		return err
	}
	if c.on && !change.IsZero() {
		c.edit.updateAgents(ctx, env, editor, layer, name)
	} else if !c.on {
		c.warnOfDirectEntries(ctx, env, was, name)
	}
	if c.on && !layer.IsProject() && !c.edit.dryRun {
		warnIfOffInProject(env, name)
	}
	done := describeEdit(editor, change, nil, "see what each agent has with: "+env.Config.CommandLine("list"))
	if env.JSON {
		return show.JSON(env.Stdout, done)
	}
	state := map[bool]string{true: "enabled", false: "disabled"}[c.on]
	if c.agent.Name != "" {
		state += " for " + c.agent.Title
	}
	if layer.IsProject() {
		state += " in this project"
	}
	printEdit(env, done, fmt.Sprintf("%q is now %s", name, state), fmt.Sprintf("%q is %s already", name, state))
	return nil
}

func (c *serverSwitch) enablingForAll(env *command.Env, server string) string {
	if c.edit.project {
		return env.Config.CommandLine("enable --project " + printable.Word(server))
	}
	return env.Config.CommandLine("enable " + printable.Word(server))
}

func warnIfOffInProject(env *command.Env, server string) {
	cfg, err := env.Config.Read()
	isOff := func(s config.Server) bool { return s.Name == server && s.Disabled }
	if err == nil && slices.ContainsFunc(cfg.Servers, isOff) {
		env.Stderr.Warn("this project still disables %q; to change the project's file, add --project", server)
	}
}

// warnOfDirectEntries names the agents that the switch does not reach, since they start the server by themselves.
func (c *serverSwitch) warnOfDirectEntries(ctx context.Context, env *command.Env, cfg *config.Config, server string) {
	in, err := c.edit.installation(ctx, env, cfg)
	if err != nil {
		return
	}
	all, _ := agents.All()
	for _, agent := range all {
		if (c.agent.Name == "" || c.agent.Name == agent.Name) && agent.StartsDirectly(in.Index, server) {
			env.Stderr.Warn("%s starts %q by itself, and so still has it; switch it off there", agent.Title, server)
		}
	}
}
