package setup

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
)

// installation returns what installing a config takes, but for the program and the form. What it opens is closed when
// the command ends.
func (f *editFlags) installation(
	ctx context.Context, env *command.Env, cfg *config.Config,
) (agents.Installation, error) {
	index, err := merge.NewIndex(ctx, cfg, env.HostOptions(hclog.Error))
	if err != nil {
		return agents.Installation{}, err
	}
	env.Defer(index.Close)
	logins := loginCheck{env: env, config: cfg, mayConnect: !f.dryRun && !f.noCheck, known: map[string]agents.Login{}}
	return agents.Installation{
		Config: cfg, Index: index, Keychain: keychain(ctx, env),
		Logins: func(servers []config.Server) map[string]agents.Login { return logins.of(ctx, servers) },
	}, nil
}

// updateAgents has each agent that uses the config follow a change to one of a layer's servers. The layer is written by
// now, so an agent that cannot follow draws a warning and no error.
func (f *editFlags) updateAgents(
	ctx context.Context, env *command.Env, editor *edit.Editor, layer merge.Layer, server string,
) {
	if editor.DryRun() {
		return
	}
	update := func(a agents.Agent, in agents.Installation) (agents.Outcome, error) {
		return a.Update(editor, in, server)
	}
	if !layer.IsProject() {
		f.forInstalledAgents(ctx, env, trustedFolders(nil), update)
		return
	}
	f.updateProjectFiles(ctx, env, layer, update)
	f.followProject(ctx, env, editor, server)
}

// An agentUpdate edits the files of one agent.
type agentUpdate func(agents.Agent, agents.Installation) (agents.Outcome, error)

// forInstalledAgents updates each agent that uses the config, with the projects of some folders.
func (f *editFlags) forInstalledAgents(ctx context.Context, env *command.Env, folders []string, update agentUpdate) {
	cfg, _ := readOrEmpty(choiceIn(env, "")) // The faults of other entries need not keep this one from the agents.
	all, _ := agents.All()
	installed := slices.DeleteFunc(all, func(agent agents.Agent) bool { return cfg == nil || !agent.Uses(cfg.Path) })
	if len(installed) == 0 {
		return
	}
	in, err := f.installation(ctx, env, cfg)
	if err != nil {
		env.Stderr.Warn("no agent is updated: %v", err)
		return
	}
	in.Program, _ = ownPath() // It counts only for an agent with no entry that names a program.
	in.Projects = f.projects(ctx, env, folders)
	for _, agent := range installed {
		applyUpdate(env, agent, in, update)
	}
}

// updateProjectFiles updates each agent that has Mooring in its own file of a project.
func (f *editFlags) updateProjectFiles(ctx context.Context, env *command.Env, layer merge.Layer, update agentUpdate) {
	cfg, _ := choiceIn(env, layer.Folder).Read() // As above, other entries may have faults.
	if cfg == nil {
		return
	}
	all, _ := agents.All()
	var updated []string
	for _, agent := range all {
		agent, err := agent.InProject(filepath.Dir(layer.Path))
		if err != nil || slices.Contains(updated, agent.Path()) || !agent.Status().Installed {
			continue
		}
		if in, err := f.installation(ctx, env, ownServersOfProject(cfg)); err != nil {
			env.Stderr.Warn("%s is not updated: %v", agent.Title, err)
		} else {
			applyUpdate(env, agent, in, update)
		}
		updated = append(updated, agent.Path())
	}
}

func applyUpdate(env *command.Env, agent agents.Agent, in agents.Installation, update agentUpdate) {
	out, err := update(agent, in)
	if err != nil {
		env.Stderr.Warn("%s is not updated: %v", agent.Title, err)
	}
	for _, problem := range out.Problems {
		env.Stderr.Warn("%s", problem)
	}
	for _, change := range out.Changes {
		env.Stderr.Note("Updated %s, in %s", agent.Title, show.Path(change.Path))
	}
}
