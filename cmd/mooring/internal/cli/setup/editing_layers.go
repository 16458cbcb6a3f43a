package setup

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

// choiceIn returns the command's config as a caller in a folder has it. With no folder it has no project's layer.
func choiceIn(env *command.Env, folder string) *configfile.Choice {
	choice := env.Config
	choice.Folder, choice.NoProject = folder, folder == ""
	return &choice
}

// commandIn returns the text of a command, for advice, that has to run in a folder unless that is empty.
func commandIn(env *command.Env, folder, args string) string {
	if folder == "" || folder == control.WorkingDir() {
		return env.Config.CommandLine(args)
	}
	return "cd " + printable.Word(folder) + " && " + env.Config.CommandLine(args)
}

func (f *editFlags) addProject(cmd *cobra.Command, usage string) {
	cmd.Flags().BoolVar(&f.project, "project", false, usage)
}

// layer returns the one that the command edits.
func (f *editFlags) layer(env *command.Env) (merge.Layer, error) {
	if !f.project {
		return merge.MainLayer(env.Config.Options())
	}
	layer, err := merge.ProjectLayer(env.Config.Options(), control.WorkingDir())
	if err != nil {
		return layer, fmt.Errorf("--project: %w", err)
	}
	return layer, nil
}

// beginOn takes the right to edit a server that is in the config already.
func (f *editFlags) beginOn(ctx context.Context, env *command.Env, server string) (merge.Layer, *edit.Editor, error) {
	layer, err := f.layer(env)
	if err != nil {
		return layer, nil, err
	} else if err := checkNotTheProjects(env, layer, server); err != nil {
		return layer, nil, err
	}
	editor, err := f.editor(ctx, env)
	return layer, editor, err
}

// trustWritten trusts the parts that a command has written to a project's layer, unless they waited before.
func (f *editFlags) trustWritten(env *command.Env, layer merge.Layer, before *config.Config, parts ...string) error {
	if f.dryRun || !layer.IsProject() {
		return nil
	}
	if err := choiceIn(env, layer.Folder).KeepTrust(before, parts...); err != nil {
		return fmt.Errorf("%s is written, but is not trusted yet; run mooring trust there: %w", layer.Path, err)
	}
	return nil
}

// checkNotTheProjects refuses a server that only the working folder's project has, if another layer is being edited.
func checkNotTheProjects(env *command.Env, layer merge.Layer, server string) error {
	if layer.IsProject() {
		return nil
	}
	has := func(choice *configfile.Choice) bool {
		cfg, _ := choice.Read() // The edit says what is wrong with the config.
		return cfg != nil && (slices.Contains(configfile.ServerNames(cfg), server) || merge.Waits(cfg, server))
	}
	if has(&env.Config) && !has(choiceIn(env, "")) {
		return fmt.Errorf("%q is this project's; to change the project's file, add --project", server)
	}
	return nil
}
