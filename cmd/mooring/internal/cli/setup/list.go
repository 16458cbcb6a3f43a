package setup

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

func newList(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show each server, its file, its scope and the agents that have it, and start nothing",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(runList),
	}
}

type listedServer struct {
	Name string `json:"name"`
	// Source is the file that defines it.
	Source      string   `json:"source"`
	Scope       string   `json:"scope"`
	Enabled     bool     `json:"enabled"`
	DisabledFor []string `json:"disabled_for"`
	// Agents are those that get it through Mooring.
	Agents []string `json:"agents"`
	// Refused says why a layer above does not let it run.
	Refused string `json:"refused,omitempty"`
}

// A waitingPart is a part of the project's layer that waits for trust.
type waitingPart struct {
	Name   string `json:"name"`
	Server string `json:"server,omitempty"`
	Source string `json:"source"`
}

func waitingParts(cfg *config.Config) (parts []waitingPart) {
	for _, part := range cfg.Waiting() {
		parts = append(parts, waitingPart{part.Name, part.Server, part.Pos.File})
	}
	return parts
}

func runList(_ context.Context, env *command.Env, _ []string) error {
	cfg, err := env.ReadAndReport()
	if err != nil {
		return err
	}
	users, servers := agentsByServer(cfg), []listedServer{}
	for _, s := range cfg.Servers {
		servers = append(servers, listedServer{
			Name: s.Name, Source: cmp.Or(s.Pos.File, cfg.Path), Scope: s.Scope.String(), Enabled: !s.Disabled,
			DisabledFor: show.OrEmpty(s.DisabledFor), Agents: show.OrEmpty(users[s.Name]),
			Refused: show.ErrorText(s.Err),
		})
	}
	waiting := waitingParts(cfg)
	if env.JSON {
		return show.JSON(env.Stdout, struct {
			Servers []listedServer `json:"servers"`
			Waiting []waitingPart  `json:"waiting,omitempty"`
		}{servers, waiting})
	} else if len(servers)+len(waiting) == 0 {
		add := env.Config.CommandLine("add NAME URL")
		env.Stderr.Note("%s has no server. Add one with: %s", show.Path(cfg.Path), add)
		return nil
	}
	var rows [][]terminal.Cell
	for _, s := range servers {
		source := printable.Line(show.Path(s.Source), 300)
		rows = append(rows, append(terminal.Row(printable.Line(s.Name, 60), source, s.Scope), s.agentsCell()))
	}
	for _, part := range waiting {
		if part.Server != "" {
			row := terminal.Row(printable.Line(part.Server, 60), printable.Line(show.Path(part.Source), 300), "")
			rows = append(rows, append(row, terminal.Cell{Text: "waits for trust", Style: terminal.Dim}))
		}
	}
	env.Stdout.Table([]string{"Server", "Source", "Scope", "Agents"}, rows)
	return nil
}

// agentsByServer returns the names of the agents that get each server of a config.
func agentsByServer(cfg *config.Config) map[string][]string {
	users, ofProject := map[string][]string{}, configfile.ServerNames(ownServersOfProject(cfg))
	all, _ := agents.All() // Without a home folder there are no agents.
	for _, agent := range all {
		servers := agent.ServersIn(cfg)
		if status := agent.Status(); isSameConfig(status.Config, cfg.Path) {
			isReplaced := func(server string) bool { return slices.Contains(ofProject, server) }
			servers = append(servers, slices.DeleteFunc(status.Servers, isReplaced)...)
		}
		for _, server := range servers {
			users[server] = append(users[server], agent.Name)
		}
	}
	return users
}

func (s listedServer) agentsCell() terminal.Cell {
	if s.Refused != "" {
		return terminal.Cell{Text: "refused", Style: terminal.Red}
	} else if !s.Enabled {
		return terminal.Cell{Text: "disabled", Style: terminal.Dim}
	}
	parts := slices.Clone(s.Agents)
	for _, agent := range s.DisabledFor {
		parts = append(parts, "disabled for "+printable.Line(agent, 60))
	}
	if len(parts) == 0 {
		return terminal.Cell{Text: "none", Style: terminal.Dim}
	}
	return terminal.Cell{Text: strings.Join(parts, ", ")}
}
