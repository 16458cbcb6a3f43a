package serve

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/serverlog"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/text/printable"
)

const followInterval = 200 * time.Millisecond

type logs struct{ follow bool }

func newLogs(env *command.Env) *cobra.Command {
	var c logs
	cmd := &cobra.Command{
		Use:               "logs [SERVER]",
		Short:             "Show what servers have printed, and reloads, logins and refused tokens",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: env.CompleteServers,
		RunE:              env.Runs(c.run),
	}
	cmd.Flags().BoolVarP(&c.follow, "follow", "f", false, "wait for more")
	return cmd
}

// run needs only the config's path, so that it works while the file is broken.
func (c *logs) run(ctx context.Context, env *command.Env, args []string) error {
	var server string
	if len(args) > 0 {
		server = args[0]
	}
	log, err := serverLog(env)
	if err != nil {
		return err
	}
	reader := log.Reader(server)
	entries, err := reader.Next()
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		if err := explainEmptyLog(env, server); err != nil {
			return err
		}
	}
	if err := printLog(env, entries); err != nil {
		return err
	}
	if c.follow {
		return follow(ctx, env, reader)
	}
	if len(entries) > 0 && !env.JSON {
		restart := env.Config.CommandLine("restart " + printable.Word(cmp.Or(server, "SERVER")))
		env.Stderr.Note("Next: follow it with -f, or give a server a new session with: %s", restart)
	}
	return nil
}

// explainEmptyLog fails if the config can be read and has no such server.
func explainEmptyLog(env *command.Env, server string) error {
	if cfg, invalid := env.Config.Read(); invalid == nil && server != "" {
		if err := configfile.CheckServers(cfg, []string{server}); err != nil {
			return err
		}
	}
	env.Stderr.Note("Nothing is logged yet. That begins when an agent, or you, start mooring serve on this config")
	return nil
}

// follow prints new entries until ctx ends.
func follow(ctx context.Context, env *command.Env, reader *serverlog.Reader) error {
	for {
		if err := async.Sleep(ctx, followInterval); err != nil {
			return err
		}
		entries, err := reader.Next()
		if err != nil {
			return err
		}
		if err := printLog(env, entries); err != nil {
			return err
		}
	}
}

func serverLog(env *command.Env) (*serverlog.Log, error) {
	path, err := env.Config.Path()
	if err != nil {
		return nil, err
	}
	return serverlog.For(path)
}

var levelStyles = map[string]terminal.Style{"state": terminal.Green, "warn": terminal.Yellow, "error": terminal.Red}

func printLog(env *command.Env, entries []serverlog.Entry) (err error) {
	for _, e := range entries {
		if env.JSON {
			err = show.JSON(env.Stdout, e)
		} else {
			err = printEntry(env.Stdout, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func printEntry(out *terminal.Output, e serverlog.Entry) error {
	origin := out.Paint(terminal.Dim, fmt.Sprintf("%s [%d]", e.Time.Local().Format(time.DateTime), e.PID))
	level := out.Paint(levelStyles[e.Level], printable.Line(e.Level, 10))
	server := printable.Line(cmp.Or(e.Server, "mooring"), 60)
	_, err := fmt.Fprintf(out, "%s %s %s: %s\n", origin, level, server, printable.Line(e.Message, 10_000))
	return err
}
