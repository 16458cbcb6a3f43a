package setup

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/show"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

func newSecretList(env *command.Env) *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show the secrets that the config uses, and whether each can be fetched",
		Args:  cobra.NoArgs,
		RunE:  env.Runs(runSecretList),
	}
}

type secretJSON struct {
	Store   string   `json:"store"`
	Name    string   `json:"name"`
	Servers []string `json:"servers"`
	// State is "ok", "missing" or "failed".
	State string `json:"state"`
	Error string `json:"error"`
}

func runSecretList(ctx context.Context, env *command.Env, _ []string) error {
	cfg, err := env.ReadAndReport()
	if err != nil {
		return err
	}
	plugins, err := env.OpenPlugins(cfg)
	if err != nil {
		return err
	}
	defer plugins.Close()
	users := map[config.SecretKey][]string{}
	for _, s := range cfg.Servers {
		for _, key := range s.Secrets() {
			users[key] = append(users[key], s.Name)
		}
	}
	references, secrets := plugins.References(ctx), []secretJSON{}
	for _, key := range cfg.Secrets() {
		_, err := references.Secret(key)
		state := "ok"
		if errors.Is(err, sdk.ErrNoSecret) {
			state = "missing"
		} else if err != nil {
			state = "failed"
		}
		secrets = append(secrets, secretJSON{key.Store, key.Key, show.OrEmpty(users[key]), state, show.ErrorText(err)})
	}
	if err := ctx.Err(); err != nil {
		return err
	} else if env.JSON {
		return show.JSON(env.Stdout, struct {
			Secrets []secretJSON `json:"secrets"`
		}{secrets})
	}
	printSecrets(env, secrets)
	for _, layer := range cfg.Layers() {
		if layer.VariablesFile != "" {
			env.Stderr.Note("This leaves out the variables in %s", layer.VariablesFile)
		}
	}
	return nil
}

func printSecrets(env *command.Env, secrets []secretJSON) {
	if len(secrets) == 0 {
		env.Stderr.Note(`The config refers to no secret in a store. Write one as "${secret("NAME")}"`)
		return
	}
	var rows [][]terminal.Cell
	for _, s := range secrets {
		servers := printable.Line(strings.Join(s.Servers, ", "), 200)
		row := terminal.Row(printable.Line(s.Name, 60), s.Store, s.State, servers)
		row[2].Style = terminal.Green
		if s.Error != "" {
			row[2].Style = terminal.Red
		}
		rows = append(rows, row)
	}
	env.Stdout.Table([]string{"Secret", "Store", "State", "Servers"}, rows)
	for _, s := range slices.DeleteFunc(secrets, func(s secretJSON) bool { return s.Error == "" }) {
		env.Stderr.Warn("%s", s.Error)
	}
}
