package setup

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/internal/text/printable"
)

func newAgentList(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show which agents are here, which have Mooring, and what is wrong",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(runAgentList),
	}
}

func runAgentList(_ context.Context, env *command.Env, _ []string) error {
	all, err := agents.All()
	if err != nil {
		return err
	}
	var statuses []agents.Status
	for _, agent := range all {
		statuses = append(statuses, agent.Status())
	}
	next := nextForAgents(env, statuses)
	if env.JSON {
		return show.JSON(env.Stdout, struct {
			Agents []agents.Status `json:"agents"`
			Next   string          `json:"next"`
		}{statuses, next})
	}
	var rows [][]terminal.Cell
	for _, s := range statuses {
		path := printable.Line(show.Path(s.Path), 300)
		servers := printable.Line(strings.Join(s.Servers, ", "), 60)
		rows = append(rows, []terminal.Cell{{Text: s.Name}, agentState(s), {Text: path}, {Text: servers}})
	}
	env.Stdout.Table([]string{"Agent", "State", "File", "Servers"}, rows)
	for _, s := range statuses {
		for _, problem := range s.Problems {
			env.Stderr.Warn("%s: %s", s.Name, problem)
		}
	}
	env.Stderr.Note("Next: %s", next)
	return nil
}

func agentState(s agents.Status) terminal.Cell {
	switch {
	case len(s.Problems) > 0 && s.Installed:
		return terminal.Cell{Text: "installed, see below", Style: terminal.Red}
	case len(s.Problems) > 0:
		return terminal.Cell{Text: "see below", Style: terminal.Red}
	case s.Installed && s.Form != agents.Entries:
		return terminal.Cell{Text: "installed, with --" + string(s.Form), Style: terminal.Green}
	case s.Installed:
		return terminal.Cell{Text: "installed", Style: terminal.Green}
	case s.Found:
		return terminal.Cell{Text: "found, without Mooring"}
	}
	return terminal.Cell{Text: "not found", Style: terminal.Dim}
}

// nextForAgents returns the most useful thing to do next.
func nextForAgents(env *command.Env, statuses []agents.Status) string {
	if slices.ContainsFunc(statuses, func(s agents.Status) bool { return len(s.Problems) > 0 }) {
		return "see to the warnings"
	}
	for _, s := range statuses {
		if s.Found && !s.Installed {
			return env.Config.CommandLine("agent install " + s.Name)
		}
	}
	return env.Config.CommandLine("info")
}
