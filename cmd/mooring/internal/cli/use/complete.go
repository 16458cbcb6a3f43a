package use

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/arguments"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/text/printable"
)

// A completer offers a shell the names of tools. Pressing Tab must never start a server, so it knows the tools only if
// a worker does.
type completer struct{ env *command.Env }

// toolsAndKeys offers tools and then their keys. Without a worker, it offers the servers' prefixes.
func (c completer) toolsAndKeys(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	const unfinished = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	cfg, err := c.env.Config.Read()
	if err != nil {
		return nil, unfinished
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
	defer cancel()
	places, _ := c.env.Config.Places() // The config was found by them.
	resp, err := control.Client{}.Any(ctx, places, control.Request{Op: control.Status})
	if err != nil && len(args) == 0 {
		return source.Prefixes(cfg), unfinished
	}
	var tools []host.Tool
	for _, server := range resp.Servers {
		tools = append(tools, server.Tools...)
	}
	var words []string
	for _, tool := range tools {
		if len(args) == 0 {
			words = append(words, cobra.CompletionWithDesc(tool.Name, printable.Line(tool.Description, 60)))
		} else if tool.Name == args[0] && cmd.Name() == "call" {
			for _, p := range arguments.Parameters(tool.InputSchema) {
				if printable.Word(p.Name) == p.Name { // A shell may expand any other.
					words = append(words, p.Name+"=")
				}
			}
			return words, unfinished
		}
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func (c completer) toolsAndServers(
	cmd *cobra.Command, args []string, typed string,
) ([]string, cobra.ShellCompDirective) {
	words, directive := c.toolsAndKeys(cmd, args, typed)
	if len(args) == 0 {
		servers, _ := c.env.CompleteServers(cmd, args, typed)
		words = append(words, servers...)
	}
	return words, directive
}
