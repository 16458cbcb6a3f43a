package serve

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
)

func newStatus(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the worker's servers, the agents that are attached, and what runs for each",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(runStatus),
	}
}

func runStatus(ctx context.Context, env *command.Env, _ []string) error {
	workers, err := askWorkers(ctx, env, control.Status)
	if err != nil {
		return err
	}
	windows := windowsOf(ctx, env, workers)
	if env.JSON {
		return show.JSON(env.Stdout, struct {
			Worker  control.Process        `json:"worker"`
			Servers []show.ServerJSON      `json:"servers"`
			Clients []control.WindowReport `json:"clients"`
		}{workers[0].Process, show.ServersJSON(workers[0]), windows})
	}
	for i, resp := range workers {
		if i > 0 {
			fmt.Fprintln(env.Stdout)
		}
		worker := resp.Process
		uptime := time.Since(worker.Started).Round(time.Second)
		fmt.Fprintf(env.Stdout, "Mooring %s, process %d, up for %v\n", worker.Version, worker.PID, uptime)
		if worker.Listen != "" {
			fmt.Fprintf(env.Stdout, "MCP at %s\n", worker.Listen)
		}
		printStates(env.Stdout, resp.Servers)
	}
	printWindows(env.Stdout, windows)
	return nil
}

// windowsOf adds to the workers' windows those that have a mooring serve to themselves.
func windowsOf(ctx context.Context, env *command.Env, workers []control.Response) []control.WindowReport {
	windows := []control.WindowReport{}
	for _, resp := range workers {
		windows = append(windows, resp.Windows...)
	}
	places, _ := env.Config.Places() // The workers were found by it.
	for _, client := range control.Clients(places) {
		if !client.Place.IsWorkers() {
			resp, _ := client.Do(ctx, control.Request{Op: control.Status}) // It may have gone.
			windows = append(windows, resp.Windows...)
		}
	}
	for i, w := range windows {
		windows[i].Servers, windows[i].Running = show.OrEmpty(w.Servers), show.OrEmpty(w.Running)
	}
	return windows
}

func printWindows(out *terminal.Output, windows []control.WindowReport) {
	var rows [][]terminal.Cell
	for _, w := range windows {
		running := printable.Line(strings.Join(w.Running, ", "), 300)
		rows = append(rows, terminal.Row(printable.Line(w.Agent, 60), strconv.Itoa(w.PID), show.Path(w.Folder), running))
	}
	if rows != nil {
		fmt.Fprintln(out)
		out.Table([]string{"Client", "Process", "Folder", "Running"}, rows)
	}
}

func printStates(out *terminal.Output, servers []host.ServerReport) {
	var rows [][]terminal.Cell
	add := func(name, state string, style terminal.Style, tools, detail string) {
		row := terminal.Row(name, state, tools, printable.Line(detail, 300))
		row[1].Style = style
		rows = append(rows, row)
	}
	for _, s := range servers {
		name, detail := printable.Line(s.Name, 60), s.Endpoint
		if s.Err != nil {
			detail = s.Err.Error()
		}
		cannotStart := s.State == host.StateDisabled || s.State == host.StateFailed && s.Instances == nil
		if s.Scope == config.ScopeShared || cannotStart {
			add(name, string(s.State), show.StateStyle(s.State), strconv.Itoa(len(s.Tools)), detail)
			continue
		}
		running := fmt.Sprintf("%s (%d running)", s.Endpoint, len(s.Instances))
		add(name, "per "+s.Scope.String(), terminal.Dim, "", running)
		for _, in := range s.Instances[:min(len(s.Instances), show.MaxInstances)] {
			add("", string(in.State), show.StateStyle(in.State), "", show.Instance(in))
		}
		if more := len(s.Instances) - show.MaxInstances; more > 0 {
			add("", "", terminal.Dim, "", fmt.Sprintf("and %d more, which --json lists", more))
		}
	}
	out.Table([]string{"Server", "State", "Tools", "Detail"}, rows)
}
