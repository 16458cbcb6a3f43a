// Package cli is the mooring command line. It puts the commands together, runs one, and reports how it ended.
//
// A command is a struct of flags with a run method, in a file of its own in one of five packages:
//
//	use     commands that use the servers: info, tools, call, resources, prompts, login, logout
//	setup   commands that write or check the config: add, remove, import, agent, secret, lock, validate, convert
//	past    commands about the calls that were made: history, usage, replay
//	plugin  mooring plugin and its subcommands
//	serve   mooring serve, and the commands that talk to a running one: status, reload, restart, logs, approve
//
// Each of the five lists its commands in commands.go, and none imports another. What they share lies below them:
//
//	source      where a request is answered: by a worker, or by a host of the command's own
//	person      questions and logins at the terminal
//	command     the Env that every command runs in
//	configfile  which config is meant
//	show        output that several commands print alike
//	exit        the exit codes
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/past"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/plugin"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/serve"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/setup"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/use"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/internal/version"
	"github.com/mooring/mooring/sdk"
)

// Main runs the command line and returns its exit code.
func Main(args []string, bundle sdk.Bundle) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process, and the plugins follow it.

	env := command.NewEnv(bundle)
	root := newRoot(env, args)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	env.Stderr.Status("")
	if err != nil && asksForJSON(args) {
		env.JSON = true
	}
	code := report(ctx, env, err)
	env.Close()
	return code
}

func newRoot(env *command.Env, args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "mooring",
		Short: "Import the tools of MCP servers, call them, and serve them to agents",
		Example: `  mooring import
  mooring agent install claude-code
  mooring info
  mooring call fs_read_text_file path=notes.txt
  mooring -c .mcp.json tools`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,

		PersistentPreRun: func(*cobra.Command, []string) {
			for _, path := range env.Config.Ignored() {
				env.Stderr.Warn("-c %s is ignored: one config is read, and the last -c names it", printable.Word(path))
			}
		},
	}
	root.SetOut(env.Stdout)
	root.SetErr(env.Stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see: %s --help", err, cmd.CommandPath())
	})
	env.AddFlags(root.PersistentFlags())
	root.AddCommand(serve.Commands(env)...)
	// An agent starts one "mooring serve" for each of its entries. Leaving out the other commands keeps those small.
	if len(args) == 0 || args[0] != "serve" {
		root.AddCommand(slices.Concat(
			use.Commands(env), past.Commands(env), setup.Commands(env), plugin.Commands(env))...)
	}
	addHelpTexts(root)
	explainArguments(root)
	refuseUnknownTopics(root)
	return root
}

// refuseUnknownTopics makes a usage error of a wrong word after cobra's own two
// commands, which would print help and succeed.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "completion":
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		case "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		}
	}
}

// explainArguments answers a wrong number of arguments with the command's usage.
func explainArguments(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		explainArguments(cmd)
		if check := cmd.Args; check != nil && !cmd.HasSubCommands() {
			cmd.Args = func(cmd *cobra.Command, args []string) error {
				if check(cmd, args) != nil {
					return fmt.Errorf("wrong number of arguments; the usage is: %s", cmd.UseLine())
				}
				return nil
			}
		}
	}
}
