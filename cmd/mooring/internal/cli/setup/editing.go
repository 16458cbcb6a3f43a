package setup

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
)

// editFlags are the flags of the commands that change a file.
type editFlags struct{ dryRun, secretsInFile, noCheck, project bool }

func (f *editFlags) addDryRun(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print the change, redacted, and write nothing")
}

func (f *editFlags) addNoCheck(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.noCheck, "no-check", false, "start no server to count the tools")
}

func (f *editFlags) addSecrets(cmd *cobra.Command) {
	const usage = "the `place` for literal credentials: keychain (the default) or file"
	cmd.Flags().Func("secrets", usage, func(place string) error {
		if place != "keychain" && place != "file" {
			return errors.New("it is keychain or file")
		}
		f.secretsInFile = place == "file"
		return nil
	})
}

// editor takes the right to edit files. The editor is closed when the command ends.
func (f *editFlags) editor(ctx context.Context, env *command.Env) (*edit.Editor, error) {
	if f.dryRun {
		return new(edit.Editor), nil
	}
	e, err := edit.Begin(ctx)
	if err == nil {
		env.Defer(e.Close)
	}
	return e, err
}

// target opens a layer for new entries. The target is closed when the command ends.
func (f *editFlags) target(ctx context.Context, env *command.Env, layer merge.Layer) (*merge.Target, error) {
	target, err := merge.Open(ctx, layer, env.HostOptions(hclog.Error), f.secretsInFile)
	if err == nil {
		env.Defer(target.Close)
	}
	return target, err
}

func (f *editFlags) noteSecrets(env *command.Env, t *merge.Target) {
	for _, note := range t.Notes {
		env.Stderr.Warn("%s", note)
	}
	place := "the keychain"
	if f.secretsInFile {
		place = show.Path(t.CredentialsFile())
	}
	if t.Secrets() != nil && !f.dryRun {
		env.Stderr.Note("Credentials are now in %s, as %s", place, strings.Join(t.Secrets(), ", "))
	}
}
