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
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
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
	c.edit.addProject(cmd, "write the agent's file in this project, in a form that can be committed")
	c.edit.addDryRun(cmd)
	cmd.MarkFlagsMutuallyExclusive("project", "replace")
	cmd.MarkFlagsMutuallyExclusive("project", "search")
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
	targets, err := c.targets(env, args)
	if err != nil {
		return err
	}
	if env.Config.NoProject = !c.edit.project; c.edit.project {
		if _, err := env.LoadAsFarAsTrusted(); err != nil { // It may ask, and so comes before the right to edit.
			return err
		}
	}
	editor, err := c.edit.editor(ctx, env)
	if err != nil {
		return err
	}
	in, err := c.installation(ctx, env, targets)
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
	if c.edit.project { // The person's own files no longer need the entries that the project's file has.
		c.edit.followProject(ctx, env, editor, "")
	}
	editor.Close() // Servers may be slow to start.
	down := c.edit.learn(ctx, env, lessonsFor(in.Config, reports)...)
	hasAllTools := func(report agentEdit) bool { return report.outcome.Changes != nil && !c.search && !c.edit.project }
	if i := slices.IndexFunc(reports, hasAllTools); i >= 0 {
		out := &reports[i].outcome
		out.Problems = append(out.Problems, c.edit.checkToolCount(ctx, env, editor, out.Changes[0], down)...)
	}
	return errors.Join(append(failures, printInstalls(env, editor, reports, len(args) == 0))...)
}

// lessonsFor returns the servers of the agents that have changed. Codex waits only a second for a server's tools, so
// they have to be known by then. A server that is not exposed may be meant for another folder, and is not started here.
func lessonsFor(cfg *config.Config, reports []agentEdit) (lessons []lesson) {
	isInstalled, folder := map[string]bool{}, ""
	if layer := cfg.ProjectLayer(); layer != nil {
		folder = filepath.Dir(layer.Path)
	}
	for _, report := range reports {
		for _, server := range report.servers {
			isInstalled[server] = isInstalled[server] || report.outcome.Changes != nil
		}
	}
	for _, s := range agents.Exposed(cfg) {
		if isInstalled[s.Name] {
			lessons = append(lessons, lesson{s.Name, folder})
		}
	}
	return lessons
}

// targets returns the agents to install into, each with the files that are to be edited.
func (c *agentInstall) targets(env *command.Env, names []string) (targets []agents.Agent, _ error) {
	found, err := namedOrFound(names)
	if err != nil || !c.edit.project {
		return found, err
	}
	folder, err := c.edit.projectFolder(env)
	if err != nil {
		return nil, err
	}
	for _, agent := range found {
		if len(names) == 0 && !agent.HasProjectFile() {
			continue
		} else if agent, err = agent.InProject(folder); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(targets, func(other agents.Agent) bool { return other.Path() == agent.Path() }) {
			targets = append(targets, agent)
		}
	}
	if targets == nil {
		return nil, errors.New("no agent that was found has a file of servers in a project; name one")
	}
	return targets, nil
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

// config returns the one whose servers are installed. A person with trusted projects needs no config of their own.
func (c *agentInstall) config(env *command.Env, hasProjects bool) (*config.Config, error) {
	if !c.edit.project {
		cfg, err := env.ReadAndReport()
		if errors.Is(err, configfile.ErrNone) && hasProjects {
			return readOrEmpty(&env.Config)
		}
		return cfg, err
	}
	cfg, err := env.Config.Read()
	if err != nil {
		return nil, err
	}
	own := ownServersOfProject(cfg)
	if len(own.Servers) == 0 && len(cfg.Waiting()) > 0 {
		return nil, exit.Denied.Because(errors.New("the project's servers wait for your trust; run mooring trust"))
	} else if len(own.Servers) == 0 {
		return nil, errors.New("this project has no server of its own; add one with: mooring add --project")
	}
	return own, nil
}

func (c *agentInstall) installation(
	ctx context.Context, env *command.Env, targets []agents.Agent,
) (in agents.Installation, _ error) {
	var projects []agents.Project
	if !c.edit.project {
		projects = c.edit.projects(ctx, env, trustedFolders(targets))
	}
	cfg, err := c.config(env, projects != nil)
	if err != nil {
		return in, err
	}
	known := configfile.ServerNames(cfg)
	for _, project := range projects {
		known = append(known, configfile.ServerNames(ownServersOfProject(project.Installation.Config))...)
	}
	for _, name := range c.servers {
		if name != "*" && !slices.Contains(known, name) {
			return in, fmt.Errorf("--servers: %w", suggest.Unknown("server", name, known))
		}
	}
	if in, err = c.edit.installation(ctx, env, cfg); err != nil {
		return in, err
	}
	in.Form, in.Servers, in.Projects = c.form(), c.servers, projects
	if !c.edit.project {
		in.Program, err = ownPath()
	}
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
	if c.edit.project {
		report.done = fmt.Sprintf("Mooring is now in %s, which you can commit", path)
	}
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
