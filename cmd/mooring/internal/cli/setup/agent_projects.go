package setup

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/trust"
)

// longestFollowing bounds the wait for another command's edit and for the servers, after a question about trust.
const longestFollowing = time.Minute

// followOnTrust has the agents follow a project that the person trusts at another command's question.
func followOnTrust(env *command.Env) {
	env.OnTrust = func() {
		ctx, cancel := context.WithTimeout(context.Background(), longestFollowing)
		defer cancel()
		followTrust(ctx, env)
	}
}

// followTrust has each installed agent follow the trust in the working folder's project. The trust is recorded by
// now, so an agent that cannot follow draws a warning and no error.
func followTrust(ctx context.Context, env *command.Env) {
	var flags editFlags
	editor, err := flags.editor(ctx, env)
	if err != nil {
		env.Stderr.Warn("no agent is updated: %v", err)
		return
	}
	flags.followProject(ctx, env, editor, "")
	editor.Close() // Servers may be slow to start.
	flags.learn(ctx, env, lessonsOfProject(env)...)
}

// lessonsOfProject returns the project's servers that an agent on this machine gets. Codex waits only a second for a
// server's tools, so they have to be known before its first window.
func lessonsOfProject(env *command.Env) (lessons []lesson) {
	cfg, err := env.Config.Read()
	if err != nil {
		return nil
	}
	all, _ := agents.All() // Without a home folder there are no agents.
	for _, agent := range slices.DeleteFunc(all, func(agent agents.Agent) bool { return !agent.Found() }) {
		for _, server := range agent.ServersIn(cfg) {
			if l := (lesson{server, control.WorkingDir()}); !slices.Contains(lessons, l) {
				lessons = append(lessons, l)
			}
		}
	}
	return lessons
}

// followProject changes the entries of one of the project's servers, or of all of them if server is empty.
func (f *editFlags) followProject(ctx context.Context, env *command.Env, editor *edit.Editor, server string) {
	follow := func(a agents.Agent, in agents.Installation) (agents.Outcome, error) {
		return a.FollowProjects(editor, in, server)
	}
	if !editor.DryRun() {
		f.forInstalledAgents(ctx, env, []string{control.WorkingDir()}, follow)
	}
}

// trustedFolders returns the folder of each project that is trusted, or for which one of the agents has an entry.
func trustedFolders(of []agents.Agent) (folders []string) {
	for _, file := range trust.Projects() {
		folders = append(folders, filepath.Dir(file))
	}
	for _, agent := range of {
		folders = append(folders, agent.ProjectFolders()...)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// projects returns the projects of some folders. It leaves out one whose config cannot be read, and the entries for
// that project then stay as they are.
func (f *editFlags) projects(ctx context.Context, env *command.Env, folders []string) (all []agents.Project) {
	if env.Config.IsNamed() {
		return nil
	}
	for _, folder := range folders {
		choice := choiceIn(env, folder)
		places, _ := choice.Places() // Reading the config fails as well.
		cfg, err := readOrEmpty(choice)
		if err != nil {
			continue
		}
		project := agents.Project{Folder: folder, Root: cmp.Or(places.Root, folder), IsRevoked: true}
		if places.Project != "" {
			project.Folder, project.IsRevoked = filepath.Dir(places.Project), len(trust.Read(places.Project)) == 0
		}
		if project.Installation, err = f.installation(ctx, env, cfg); err == nil {
			all = append(all, project)
		}
	}
	return all
}

// readOrEmpty returns a config with no server if no layer has a file.
func readOrEmpty(choice *configfile.Choice) (*config.Config, error) {
	cfg, err := choice.Read()
	if !errors.Is(err, configfile.ErrNone) {
		return cfg, err
	}
	path, err := choice.Path()
	return &config.Config{Path: path, Dir: filepath.Dir(path), Layering: new(config.Layering)}, err
}

// projectFolder returns the folder that has the project's file, or that would get it.
func (f *editFlags) projectFolder(env *command.Env) (string, error) {
	layer, err := f.layer(env)
	return filepath.Dir(layer.Path), err
}

// ownServersOfProject returns a config with only those servers that its project defines.
func ownServersOfProject(cfg *config.Config) *config.Config {
	own, layer := *cfg, cfg.ProjectLayer()
	own.Servers = slices.DeleteFunc(slices.Clone(cfg.Servers), func(s config.Server) bool {
		return layer == nil || s.Layer != layer.Path
	})
	return &own
}
