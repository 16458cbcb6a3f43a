package use

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/arguments"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/tooldef"
	"github.com/mooring/mooring/internal/mcp/protocol"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

type call struct {
	send   sendFlags
	pairs  pairFlags
	args   string
	format string
	dryRun bool
	seen   []string
	other  otherCaller
}

func newCall(env *command.Env) *cobra.Command {
	var c call
	cmd := &cobra.Command{
		Use:   "call TOOL [key=value...]",
		Short: "Call a tool",
		Example: `  mooring call fs_read_text_file path=notes.txt head=5
  mooring call fs_write_file path=copy.txt content=@notes.txt
  mooring call memory_create_entities --args @entities.json --json`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: completer{env}.toolsAndKeys,
		RunE:              env.Runs(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.args, "args", "", "all arguments as a `JSON` object, or @FILE, or - for standard input")
	flags.StringVar(&c.format, "format", "",
		"take the name and --args as a model gave them, for definitions in this `API`'s form")
	flags.BoolVar(&c.dryRun, "dry-run", false, "print what the rules and policies would decide, and send nothing")
	flags.StringSliceVar(&c.seen, "seen", nil, "judge the call as if these `labels` had been seen")
	c.other.addTo(cmd)
	c.send.addTo(cmd, "call")
	c.pairs.addTo(cmd)
	return cmd
}

func (c *call) run(ctx context.Context, env *command.Env, args []string) error {
	name, pairs := args[0], args[1:]
	if c.args == "" && len(pairs) > 0 && namesInput(pairs[0]) {
		c.args, pairs = pairs[0], pairs[1:]
	}
	if err := checkFormat(c.format); err != nil {
		return err
	}
	if c.other.isGiven() && !c.dryRun {
		return errors.New("--as, --claims and --agent only judge a call; add --dry-run")
	}
	src, err := source.Load(env)
	if err != nil {
		return err
	} else if c.other.isGiven() {
		src.StayAlone()
	}
	given, err := env.ReadJSON(ctx, c.args)
	if err != nil {
		return fmt.Errorf("--args: %w", err)
	}
	if pairs, err = c.pairs.withFiles(ctx, env, pairs); err != nil {
		return err
	}
	src.Caller.Progress = func(p host.Progress) { env.Stderr.Status(progressLine(name, p)) }
	if err := c.send.prepare(src); err != nil {
		return err
	}
	if isAPIFormat(c.format) {
		if name, given, err = restore(ctx, src, tooldef.Format(c.format), name, given); err != nil {
			return err
		}
	}

	tool, req, notFound := src.Find(ctx, name)
	if notFound != nil && !c.dryRun {
		recordAttempt(ctx, src, req, notFound, given, pairs)
	}
	// Another caller may have a tool that the operator cannot list.
	if notFound != nil && (!c.other.isGiven() || req.Servers == nil) {
		return notFound
	}
	req.Op, req.Method = control.Send, protocol.CallTool
	req.Seen, req.DryRun = c.seen, c.dryRun
	if req.Arguments, err = buildArguments(env, tool, given, pairs); err != nil {
		return sdk.Tag(fmt.Errorf("%w\nTo see its arguments, run: mooring tools %s", err, name), host.ErrArguments)
	}
	if c.dryRun {
		return c.judge(ctx, env, src, req, notFound)
	}

	env.Stderr.Status(progressLine(name, host.Progress{}))
	resp, err := src.Do(ctx, req)
	env.Stderr.Status("")
	if err != nil {
		return err
	}
	if err := printResult(env, name, host.Result{Raw: resp.Result, IsError: resp.IsError}, c.send.saveTo); err != nil {
		return err
	}
	if resp.IsError {
		return exit.Check
	}
	return nil
}

// recordAttempt has the history and the audit log take a call whose tool is unknown, or whose server is down.
func recordAttempt(
	ctx context.Context, src *source.Source, req control.Request, notFound error, given []byte, pairs []string,
) {
	is := func(kind error) bool { return errors.Is(notFound, kind) }
	if is(host.ErrUnknownTool) || is(host.ErrUnavailable) || is(sdk.ErrLoginRequired) {
		req.Op = control.Record
		req.Arguments, _, _ = arguments.Build(nil, given, pairs)
		_, _ = src.Do(ctx, req) // The error that matters is notFound.
	}
}

// namesInput reports whether a word is - or @FILE, which stand for --args when they follow the tool's name.
func namesInput(word string) bool {
	return word == "-" || strings.HasPrefix(word, "@") && !strings.Contains(word, "=")
}

func buildArguments(env *command.Env, tool host.Tool, given []byte, pairs []string) ([]byte, error) {
	built, warnings, err := arguments.Build(tool.InputSchema, given, pairs)
	for _, warning := range warnings {
		env.Stderr.Warn("%s", warning)
	}
	return built, err
}

// judge prints what would become of a call. notFound is why the operator does not have its tool, or is nil.
func (c *call) judge(
	ctx context.Context, env *command.Env, src *source.Source, req control.Request, notFound error,
) (err error) {
	var resp control.Response
	if c.other.isGiven() {
		resp.Ruling, err = c.other.judge(ctx, env, src, req, notFound)
	} else {
		resp, err = src.Do(ctx, req)
	}
	if err != nil {
		return err
	}
	return printRuling(env, resp.Ruling)
}

func printRuling(env *command.Env, ruling host.Ruling) (err error) {
	if env.JSON {
		err = show.JSON(env.Stdout, ruling)
	} else {
		field := func(label, text string) {
			if text != "" {
				fmt.Fprintf(env.Stdout, "%-10s %s\n", label, printable.Line(text, 2000))
			}
		}
		field("decision", ruling.Decision)
		field("rule", ruling.Rule)
		field("reason", ruling.Reason)
		field("logged by", strings.Join(ruling.Logged, ", "))
		field("doubt", ruling.Doubt)
		field("arguments", string(ruling.Arguments))
	}
	if err == nil && ruling.Decision == "deny" {
		return exit.Denied
	}
	return err
}

func progressLine(tool string, p host.Progress) string {
	line := "Calling " + tool
	if p.Total > 0 {
		line += fmt.Sprintf(" %.0f%%", 100*p.Done/p.Total)
	}
	return printable.Line(line+" "+p.Message, 200)
}
