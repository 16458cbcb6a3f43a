package setup

import (
	"context"
	"maps"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
)

// A folderImport puts the entries that an agent has for single folders into those folders' own layers.
type folderImport struct {
	edit   *editFlags
	env    *command.Env
	editor *edit.Editor
	// user has been committed.
	user *merge.Target

	results []imported
	changes []edit.Change
	secrets []string
}

// belongsToItsFolder reports whether an entry goes into its folder's layer. It does not if the target has its twin, or
// if the folder can have no layer, as under -c.
func belongsToItsFolder(target *merge.Target, entry merge.Entry) bool {
	folder := entry.Source().Folder
	if folder == "" {
		return false
	}
	_, err := target.Below(folder)
	return err == nil && target.Index.Match(entry).Twin == nil
}

// run takes entries of which belongsToItsFolder is true. A project that cannot be edited fails only its own entries.
func (c *folderImport) run(ctx context.Context, entries []merge.Entry) {
	layerAt, entriesAt := map[string]merge.Layer{}, map[string][]merge.Entry{}
	for _, entry := range entries {
		layer, _ := c.user.Below(entry.Source().Folder)
		layerAt[layer.Path], entriesAt[layer.Path] = layer, append(entriesAt[layer.Path], entry)
	}
	for _, path := range slices.Sorted(maps.Keys(layerAt)) {
		if err := c.importInto(ctx, layerAt[path], entriesAt[path]); err != nil {
			for _, entry := range entriesAt[path] {
				c.results = append(c.results, outcomeOf(entry.Name, entry.Source(), "failed", err.Error()))
			}
		}
	}
}

func (c *folderImport) importInto(ctx context.Context, layer merge.Layer, entries []merge.Entry) error {
	target, err := c.edit.target(ctx, c.env, layer)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		target.Reserve(entry.Source().Config)
	}
	results := make([]imported, len(entries))
	for i, entry := range entries {
		results[i] = importEntry(ctx, c.editor, target, entry)
	}
	change, err := target.Commit(ctx, c.editor)
	if err == nil && !change.IsZero() {
		err = c.edit.trustWritten(c.env, layer, target.Config, target.Written()...)
	}
	if err != nil {
		return err
	}
	for i, entry := range entries {
		if !results[i].isLeftOut() {
			results[i].describe(entry, target)
			results[i].Into = layer.Path
		}
	}
	c.results, c.secrets = append(c.results, results...), append(c.secrets, target.Secrets()...)
	if c.edit.noteSecrets(c.env, target); !change.IsZero() {
		c.changes = append(c.changes, change)
		c.noteWritten(change)
	}
	return nil
}

func (c *folderImport) noteWritten(change edit.Change) {
	switch path := show.Path(change.Path); {
	case c.edit.dryRun:
	case change.Backup != "":
		const text = "added your own entries to %s, which others may share; look at it before you commit it. " +
			"The file as it was: %s"
		c.env.Stderr.Warn(text, path, show.Path(change.Backup))
	default:
		c.env.Stderr.Note("Made %s for that folder's entries. Commit it to share them, or have git ignore it", path)
	}
}

// addTo has the report of the user's file also cover the projects' files.
func (c *folderImport) addTo(report editJSON, secrets []string) editJSON {
	for _, change := range c.changes {
		if !report.Changed {
			report = describeEdit(c.editor, change, secrets, report.Next)
		} else {
			report.Diff += change.Diff(secrets)
		}
	}
	return report
}
