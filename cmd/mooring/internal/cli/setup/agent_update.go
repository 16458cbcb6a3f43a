package setup

import (
	"context"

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

// updateAgents has each agent that uses a config follow a change to one of its servers. The config is written by now,
// so an agent that cannot follow draws a warning and no error.
func (f *editFlags) updateAgents(ctx context.Context, env *command.Env, editor *edit.Editor, path, server string) {
	if editor.DryRun() {
		return
	}
	cfg, _ := config.Load(path) // The faults of other entries need not keep this one from the agents.
	all, _ := agents.All()
	var in agents.Installation
	for _, agent := range all {
		if cfg == nil || !agent.Uses(path) {
			continue
		}
		var out agents.Outcome
		var err error
		if in.Config == nil {
			in, err = f.installation(ctx, env, cfg)
		}
		if err == nil {
			in.Program, _ = ownPath() // It counts only for an agent with no entry that names a program.
			out, err = agent.Update(editor, in, server)
		}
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
}
