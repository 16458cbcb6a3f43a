package setup

import (
	"fmt"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/text/printable"
)

// editJSON is the start of what each command that changes a file prints with --json.
type editJSON struct {
	Path    string `json:"path"`
	Changed bool   `json:"changed"`
	DryRun  bool   `json:"dry_run"`
	Backup  string `json:"backup"`
	Diff    string `json:"diff"`
	Next    string `json:"next"`
}

func describeEdit(e *edit.Editor, c edit.Change, secrets []string, next string) editJSON {
	if e.DryRun() && !c.IsZero() {
		next = "run this again without --dry-run"
	}
	return editJSON{c.Path, !c.IsZero(), e.DryRun(), c.Backup, c.Diff(secrets), next}
}

// printEdit prints the text done if the file was written, and the text unchanged if there was no need to write it.
func printEdit(env *command.Env, e editJSON, done, unchanged string) {
	switch {
	case !e.Changed:
		env.Stderr.Note("%s", unchanged)
	case e.DryRun:
		fmt.Fprint(env.Stdout, printable.Text(e.Diff))
		env.Stderr.Note("Nothing was written")
	case e.Backup != "":
		env.Stderr.Note("%s\nThe file as it was: %s", done, show.Path(e.Backup))
	default:
		env.Stderr.Note("%s", done)
	}
	env.Stderr.Note("Next: %s", e.Next)
}

// isSameConfig also holds for the path of a user's config that has no file.
func isSameConfig(a, b string) bool { return a == b || configfile.SameFile(a, b) }

// afterAdding says what it takes for an agent to get a config's new servers.
func afterAdding(env *command.Env, layer merge.Layer) string {
	if lock, err := lockfile.Read(lockfile.Path(layer.Path)); err != nil || lock.PinsServers() {
		return "pin the new tools with: " + env.Config.CommandLine("lock")
	}
	path, _ := env.Config.Path() // The layer could not have been found without it.
	all, _ := agents.All()
	found := slices.DeleteFunc(all, func(agent agents.Agent) bool { return !agent.Found() })
	usesConfig := func(agent agents.Agent) bool { return isSameConfig(agent.Status().Config, path) }
	switch {
	case slices.ContainsFunc(found, usesConfig):
		return "restart your agents, or see which servers each has with: " + env.Config.CommandLine("list")
	case len(found) == 1:
		return env.Config.CommandLine("agent install " + found[0].Name)
	case len(found) > 1:
		return env.Config.CommandLine("agent install")
	}
	return "choose an agent to give the tools to, from: mooring agent list"
}
