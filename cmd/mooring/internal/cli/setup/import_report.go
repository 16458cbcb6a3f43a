package setup

import (
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/text/printable"
)

func warnOfWhatStays(env *command.Env, sources []merge.Source, target *config.Config) {
	for _, source := range sources {
		from := source.Config
		warnings := from.Warnings
		if source.Agent == "" { // Advice is about what an agent would do, and Mooring alone does not.
			warnings = slices.Concat(warnings, from.Advice)
		}
		for _, warning := range warnings {
			env.Stderr.Warn("%v", warning)
		}
		variables := from.Abs(from.VariablesFile)
		if from.VariablesFile != "" && variables != target.Abs(target.VariablesFile) && from.Variables() != nil {
			const text = "%s takes variables from %s; copy those that you need to the config's variables_file"
			env.Stderr.Warn(text, from.Path, variables)
		}
		if from.Path == target.Path {
			continue
		}
		if len(from.Plugins)+len(from.Stores)+len(from.Clients) > 0 || from.Audit != nil {
			const text = "only servers and rules are imported, and not the plugins, stores, clients or audit log of %s"
			env.Stderr.Warn(text, from.Path)
		}
		if lock, _ := lockfile.Read(lockfile.Path(from.Path)); lock.PinsServers() {
			const text = "the lock of %s is not imported; pin the tools with: %s"
			env.Stderr.Warn(text, from.Path, env.Config.CommandLine("lock"))
		}
	}
}

func printImported(env *command.Env, results []imported) {
	var rows [][]terminal.Cell
	for _, r := range results {
		name, from := printable.Line(r.Name, 60), printable.Line(show.Path(r.From), 200)
		row := terminal.Row(name, from, r.Outcome, printable.Line(r.Detail, 200))
		row[2].Style = terminal.Green
		if r.isLeftOut() {
			row[2].Style, row[3].Text = terminal.Red, ""
		}
		rows = append(rows, row)
	}
	if rows != nil {
		env.Stdout.Table([]string{"Server", "From", "Outcome", ""}, rows)
	}
	for _, r := range results {
		if r.isLeftOut() {
			env.Stderr.Warn("left out of %s: %s", show.Path(r.From), r.Detail)
		}
	}
}
