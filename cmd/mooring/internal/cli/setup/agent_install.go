package setup

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/suggest"
)

type agentInstall struct {
	edit            editFlags
	replace, search bool
	servers         []string
}

func newAgentInstall(env *command.Env) *cobra.Command {
	var c agentInstall
	cmd := &cobra.Command{
		Use:               "install [NAME]",
		Short:             "Have an agent, or each one that is found, reach its servers through Mooring",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeAgents,
		RunE:              env.Runs(c.run),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&c.servers, "servers", nil, "install only these `servers` from now on, or '*' for all")
	flags.BoolVar(&c.replace, "replace", false, "give the agent one entry for all servers")
	flags.BoolVar(&c.search, "search", false, "give the agent one entry, with one tool to search and one to call")
	flags.BoolVar(&c.edit.noCheck, "no-check", false, "reach no server, to learn its tools or whether it needs a login")
	c.edit.addDryRun(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if flags.Changed("servers") && len(c.servers) == 0 { // A variable that is not set must not select all.
			return errors.New("--servers needs the names of servers, or '*' for all")
		}
		return nil
	}
	return cmd
}

func (c *agentInstall) form() agents.Form {
	switch {
	case c.search:
		return agents.Search
	case c.replace:
		return agents.Replace
	}
	return agents.Entries
}

func (c *agentInstall) run(ctx context.Context, env *command.Env, args []string) error {
	targets, err := namedOrFound(args)
	if err != nil {
		return err
	}
	editor, err := c.edit.editor(ctx, env)
	if err != nil {
		return err
	}
	in, err := c.installation(ctx, env)
	if err != nil {
		return err
	}
	var reports []agentEdit
	var failures []error
	for _, agent := range targets {
		if report, err := c.install(env, editor, agent, in); err != nil {
			failures = append(failures, err)
		} else {
			reports = append(reports, report)
		}
	}
	editor.Close() // Servers may be slow to start.
	c.edit.learn(ctx, env, lessonsFor(in.Config, reports)...)
	hasAllTools := func(report agentEdit) bool { return report.outcome.Changes != nil && !c.search }
	if i := slices.IndexFunc(reports, hasAllTools); i >= 0 {
		out := &reports[i].outcome
		out.Problems = append(out.Problems, c.edit.checkToolCount(ctx, env, editor, out.Changes[0])...)
	}
	return errors.Join(append(failures, printInstalls(env, editor, reports, len(args) == 0))...)
}

// lessonsFor returns the servers of the agents that have changed. Codex waits only a second for a server's tools, so
// they have to be known by then. A server that is not exposed may be meant for another folder, and is not started here.
func lessonsFor(cfg *config.Config, reports []agentEdit) (lessons []lesson) {
	isInstalled := map[string]bool{}
	for _, report := range reports {
		for _, server := range report.servers {
			isInstalled[server] = isInstalled[server] || report.outcome.Changes != nil
		}
	}
	for _, s := range agents.Exposed(cfg) {
		if isInstalled[s.Name] {
			lessons = append(lessons, lesson{server: s.Name})
		}
	}
	return lessons
}

func namedOrFound(names []string) ([]agents.Agent, error) {
	if len(names) > 0 {
		agent, err := agents.Named(names[0])
		return []agents.Agent{agent}, err
	}
	all, err := agents.All()
	found := slices.DeleteFunc(all, func(agent agents.Agent) bool { return !agent.Found() })
	if err == nil && len(found) == 0 {
		err = errors.New("no agent was found on this machine; name one of those in: mooring agent list")
	}
	return found, err
}

func (c *agentInstall) installation(ctx context.Context, env *command.Env) (in agents.Installation, _ error) {
	cfg, err := env.LoadAsFarAsTrusted()
	if err != nil {
		return in, err
	}
	for _, name := range c.servers {
		if name != "*" && !slices.ContainsFunc(cfg.Servers, func(s config.Server) bool { return s.Name == name }) {
			return in, fmt.Errorf("--servers: %w", suggest.Unknown("server", name, configfile.ServerNames(cfg)))
		}
	}
	if in, err = c.edit.installation(ctx, env, cfg); err != nil {
		return in, err
	}
	in.Form, in.Servers = c.form(), c.servers
	in.Program, err = ownPath()
	return in, err
}

func (c *agentInstall) install(
	env *command.Env, editor *edit.Editor, agent agents.Agent, in agents.Installation,
) (agentEdit, error) {
	wasFound := agent.Found()
	out, err := agent.Install(editor, in)
	if err != nil {
		return agentEdit{}, err
	}
	status := agent.Status()
	if !c.edit.dryRun {
		out.Problems = append(out.Problems, status.Problems...)
	}
	if !wasFound {
		out.Problems = append(out.Problems, agent.Title+" was not found on this machine")
	}
	report := agentEdit{agent: agent, outcome: out, servers: status.Servers}
	path := show.Path(report.path())
	report.done = fmt.Sprintf("Mooring is now in %s, with %s", path, show.Path(in.Config.Path))
	report.next = fmt.Sprintf("restart %s. To see what it gets: %s", agent.Title, env.Config.CommandLine("list"))
	if report.unchanged = "Mooring is in " + path + " already"; !status.Installed {
		report.unchanged = "No server could be put into " + path
	}
	return report, nil
}

// printInstalls prints one JSON value, which for several agents is a list of their reports.
func printInstalls(env *command.Env, editor *edit.Editor, reports []agentEdit, areSeveral bool) error {
	if env.JSON && areSeveral && len(reports) > 0 {
		var all struct {
			Agents []agentEditJSON `json:"agents"`
		}
		for _, report := range reports {
			all.Agents = append(all.Agents, report.describe(editor))
		}
		return show.JSON(env.Stdout, all)
	}
	for _, report := range reports {
		if err := report.print(env, editor); err != nil {
			return err
		}
	}
	return nil
}

// ownPath returns the path of this program. It prefers the link that the command was run by, since a link outlasts an
// upgrade.
func ownPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	} else if strings.Contains(program, string(filepath.Separator)+"go-build") {
		const text = "this mooring is a temporary build, which an agent could not start later; install it first"
		return "", errors.New(text)
	}
	if called, err := exec.LookPath(os.Args[0]); err == nil && configfile.SameFile(called, program) {
		return filepath.Abs(called)
	}
	return program, nil
}
