package setup

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
)

type importer struct{ edit editFlags }

func newImport(env *command.Env) *cobra.Command {
	var c importer
	cmd := &cobra.Command{
		Use:   "import [FILE...]",
		Short: "Merge the servers of these files, or of your agents, into the config",
		RunE:  env.Runs(c.run),
	}
	c.edit.addDryRun(cmd)
	c.edit.addSecrets(cmd)
	c.edit.addNoCheck(cmd)
	return cmd
}

func (c *importer) run(ctx context.Context, env *command.Env, files []string) error {
	sources, err := readSources(files)
	if err != nil {
		return err
	}
	editor, err := c.edit.editor(ctx, env)
	if err != nil {
		return err
	}
	layer, err := c.edit.layer(env)
	if err != nil {
		return err
	}
	target, err := c.edit.target(ctx, env, layer)
	if err != nil {
		return err
	}
	results, ofFolders := importEntries(ctx, editor, target, sources)
	change, err := target.Commit(ctx, editor)
	if err != nil {
		return err
	}
	folders := folderImport{edit: &c.edit, env: env, editor: editor, user: target}
	folders.run(ctx, ofFolders)
	results = append(results, folders.results...)
	warnOfWhatStays(env, sources.wanted, target.Config)
	if !c.edit.dryRun && !c.edit.noCheck {
		editor.Close() // A login may take minutes.
		offerLogins(ctx, env, results)
	}
	down := c.edit.learn(ctx, env, lessonsOf(results)...)
	for _, problem := range c.edit.checkToolCount(ctx, env, editor, change, down) {
		env.Stderr.Warn("%s", problem)
	}
	next := afterAdding(env, layer)
	if len(target.Config.Servers) == 0 && change.IsZero() && ofFolders == nil {
		next = "add a server with: " + env.Config.CommandLine("add NAME URL")
	}
	credentials := merge.Credentials(sources.configs()...)
	done := folders.addTo(describeEdit(editor, change, credentials, next), credentials)
	c.edit.noteSecrets(env, target)
	if env.JSON {
		return show.JSON(env.Stdout, struct {
			editJSON
			Servers []imported `json:"servers"`
			Secrets []string   `json:"secrets"`
		}{done, show.OrEmpty(results), show.OrEmpty(slices.Concat(target.Secrets(), folders.secrets))})
	}
	printImported(env, results)
	reportVariables(env, results)
	printEdit(env, done, "Wrote "+show.Path(done.Path), "There is nothing new to import")
	return nil
}
