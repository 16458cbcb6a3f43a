package past

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/internal/text/printable"
)

// On a terminal, names are cut at longestName and bars have up to longestBar columns, so that a row fits in 80.
const longestName, longestBar = 28, 10

func printUsage(env *command.Env, r usageReport) {
	out, mostTokens := env.Stdout, 1
	for _, tool := range r.Tools {
		mostTokens = max(mostTokens, tool.DefinitionTokens)
	}
	var rows [][]terminal.Cell
	tools := r.Tools
	for _, server := range r.Servers {
		rows = append(rows, usageRow(out, terminal.Bold, "", server.Server, server.figures))
		for ; len(tools) > 0 && tools[0].Server == server.Server; tools = tools[1:] {
			row := usageRow(out, "", "  ", tools[0].RemoteTool, tools[0].figures)
			if out.IsTerminal() {
				row[len(row)-1] = barOf(tools[0].figures, mostTokens)
			}
			rows = append(rows, row)
		}
	}
	if rows != nil {
		out.Table([]string{"TOOL", "CALLS", "FAILED", "TIME", "RESULT", "TOKENS", ""}, rows)
	}
	if len(r.Unused.Tools) == 0 {
		return
	}
	fmt.Fprintln(out, "\n"+out.Wrap("", describeSaving(r.Unused, r.period)))
	if !r.Begins.IsZero() && r.Begins.After(r.period.time) {
		env.Stderr.Note("The history begins only at %s", r.Begins.Local().Format(time.DateTime))
	} else if !r.Begins.IsZero() {
		hide := "usage --hide-unused --since " + printable.Word(r.period.given)
		env.Stderr.Note("Next: %s", env.Config.CommandLine(hide))
	}
}

// usageRow has the mean time and size of a call, and an empty last cell.
func usageRow(out *terminal.Output, style terminal.Style, indent, name string, f figures) []terminal.Cell {
	if name = text(name); out.IsTerminal() {
		name = printable.Line(name, longestName-len(indent))
	}
	took, size := "-", "-"
	if f.Calls > 0 {
		mean := time.Duration(f.DurationMS / float64(f.Calls) * float64(time.Millisecond))
		took, size = string(appendDuration(nil, mean)), sizeText(f.ResultBytes/f.Calls)
	}
	calls, failures, tokens := strconv.Itoa(f.Calls), strconv.Itoa(f.Failures), strconv.Itoa(f.DefinitionTokens)
	row := terminal.Row(indent+name, calls, failures, took, size, tokens, "")
	for i := range row {
		row[i].Style = style
	}
	return row
}

// barOf shows the tokens of a definition. The bar of an unused tool is lighter, also without colour.
func barOf(f figures, mostTokens int) terminal.Cell {
	length := (f.DefinitionTokens*longestBar + mostTokens - 1) / mostTokens
	if f.Calls == 0 {
		return terminal.Cell{Text: strings.Repeat("░", length), Style: terminal.Yellow}
	}
	return terminal.Cell{Text: strings.Repeat("█", length), Style: terminal.Green}
}

func describeSaving(s saving, period since) string {
	const form = "%s had no call %s. That is about %d tokens (%d bytes) in each request to a model."
	return fmt.Sprintf(form, show.Plural(len(s.Tools), "tool"), period.phrase(), s.DefinitionTokens, s.DefinitionBytes)
}
