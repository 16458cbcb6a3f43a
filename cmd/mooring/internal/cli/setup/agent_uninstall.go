package setup

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
)

type agentUninstall struct{ edit editFlags }

func newAgentUninstall(env *command.Env) *cobra.Command {
	var c agentUninstall
	cmd := &cobra.Command{
		Use:               "uninstall NAME",
		Short:             "Take Mooring out, and give the agent its own entries back",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeAgents,
		RunE:              env.Runs(c.run),
	}
	c.edit.addProject(cmd, "take it out of the agent's file in this project")
	c.edit.addDryRun(cmd)
	return cmd
}

func (c *agentUninstall) agent(env *command.Env, name string) (agents.Agent, error) {
	agent, err := agents.Named(name)
	if err != nil || !c.edit.project {
		return agent, err
	}
	folder, err := c.edit.projectFolder(env)
	if err != nil {
		return agent, err
	}
	return agent.InProject(folder)
}

func (c *agentUninstall) run(ctx context.Context, env *command.Env, args []string) error {
	agent, err := c.agent(env, args[0])
	if err != nil {
		return err
	}
	editor, err := c.edit.editor(ctx, env)
	if err != nil {
		return err
	}
	out, err := agent.Uninstall(editor, keychain(ctx, env))
	if err != nil {
		return err
	}
	if c.edit.project { // The person's own files now have to give the project's servers.
		c.edit.followProject(ctx, env, editor, "")
	}
	report := agentEdit{agent: agent, outcome: out, next: "restart " + agent.Title}
	path := show.Path(report.path())
	report.done, report.unchanged = "Mooring is no longer in "+path, "Mooring is not in "+path
	if out.HasOwnEntry {
		report.done = "The entry for Mooring in " + path + " is as you had it. To take it out, run this again"
	} else if agent.Status().Installed {
		report.done = "Some entries of " + path + " still start Mooring"
		report.unchanged = report.done
	}
	return report.print(env, editor)
}
