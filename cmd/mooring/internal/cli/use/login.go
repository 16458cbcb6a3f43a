package use

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/person"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

type login struct {
	account          accountFlags
	device, metadata bool
}

func newLogin(env *command.Env) *cobra.Command {
	var c login
	cmd := &cobra.Command{
		Use:               "login SERVER",
		Short:             "Sign in to a server",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: env.CompleteServers,
		RunE:              env.Runs(c.run),
	}
	cmd.Flags().BoolVar(&c.device, "device", false, "sign in with a code, on any device")
	cmd.Flags().BoolVar(&c.metadata, "client-metadata", false,
		"print the Client ID Metadata Document to host, and sign nobody in")
	c.account.addTo(cmd)
	cmd.MarkFlagsMutuallyExclusive("device", "client-metadata")
	return cmd
}

func (c *login) run(ctx context.Context, env *command.Env, args []string) error {
	server, how := args[0], sdk.Login{UI: person.LoginUI(env)}
	if c.device {
		how = sdk.Login{Flow: "device", UI: person.DeviceLoginUI(env)}
	} else if c.metadata {
		how = sdk.Login{Flow: "client-metadata"}
	}
	return c.account.change(ctx, env, server, func(run *host.Run) error {
		status, err := run.Login(ctx, server, how)
		switch {
		case errors.Is(err, sdk.ErrLoginRequired) && how.UI == nil:
			return fmt.Errorf("%w; there is no terminal, so add --interactive or --device", err)
		case err != nil:
			return err
		case status.Document != "":
			fmt.Fprintln(env.Stdout, printable.Text(status.Document))
		default:
			env.Stderr.Note("%s: %s", server, describeLogin(status))
		}
		return nil
	})
}

func describeLogin(status sdk.LoginStatus) string {
	text := "not logged in"
	if status.LoggedIn {
		text = "logged in"
	}
	if !status.Expires.IsZero() {
		text += " until " + status.Expires.Local().Format(time.DateTime)
	}
	if status.Detail != "" {
		text += " (" + status.Detail + ")"
	}
	return text
}
