package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/internal/plugin/contract"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/sdk"
)

type test struct {
	kind, settings, url string
	passEnv             []string
	strict              bool
}

func newTest(env *command.Env) *cobra.Command {
	var c test
	cmd := &cobra.Command{
		Use:   "test BINARY [-- SERVER-COMMAND...]",
		Short: "Check that a binary keeps the plugin contract",
		Example: `  mooring plugin test ./mooring-plugin-apikey --settings '{"key": "0123456789"}'
  mooring plugin test ./mooring-plugin-websocket --url ws://127.0.0.1:8080/mcp`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: env.Runs(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.kind, "kind", "", "test only this `kind`: "+kindNames())
	flags.StringVar(&c.settings, "settings", "",
		"the plugin's settings as a `JSON` object, or @FILE, or - for standard input")
	flags.StringVar(&c.url, "url", "", "the `url` of an MCP server to try it with")
	flags.StringSliceVar(&c.passEnv, "pass-env", nil, "`names` or globs of variables to pass on to the plugin")
	flags.BoolVar(&c.strict, "strict", false, "also exit 1 if a check is skipped")
	return cmd
}

func (c *test) run(ctx context.Context, env *command.Env, args []string) error {
	binary, server := args[0], args[1:]
	if c.kind != "" && !slices.Contains(wire.Kinds(), wire.Kind(c.kind)) {
		return errors.New("--kind is " + kindNames())
	}
	settings, err := env.ReadJSON(ctx, c.settings)
	if err != nil {
		return fmt.Errorf("--settings: %w", err)
	}
	path, err := filepath.Abs(binary)
	if err != nil {
		return err
	}
	name := strings.TrimPrefix(filepath.Base(path), launch.FilePrefix)
	variables := environ.Policy{Pass: c.passEnv}.Build(os.Environ())
	t := &trial{
		env:      env,
		spec:     launch.Spec{Name: name, Path: path, Env: variables},
		subject:  contract.Subject{Settings: json.RawMessage(settings), Server: sdk.Server{URL: c.url}},
		redactor: new(redact.Redactor),
	}
	t.redactor.AddURL(c.url)
	if len(server) > 0 {
		dir, _ := os.Getwd()
		t.subject.Server.Command = &sdk.Command{Path: server[0], Args: server[1:], Env: variables, Dir: dir}
	}
	t.run(ctx, wire.Kind(c.kind))
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.finish(c.strict)
}

func kindNames() string {
	var names []string
	for _, kind := range wire.Kinds() {
		names = append(names, string(kind))
	}
	return strings.Join(names[:len(names)-1], ", ") + " or " + names[len(names)-1]
}
