// Package command has what every command runs in: the streams, the global flags, the logger, and what to close.
package command

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/sdk"
)

// An Env is one run of the command line.
type Env struct {
	Stdin          *os.File
	Stdout, Stderr *terminal.Output
	// Bundle has the plugins that are part of this program.
	Bundle sdk.Bundle

	// OnTrust, if set, is called when the person has trusted a project at [Env.OfferTrust]'s question.
	OnTrust func()

	// These are the flags that every command takes.
	Config      configfile.Choice
	JSON        bool
	Interactive bool
	NoWorker    bool
	logLevel    logLevel

	// interrupted is closed when a signal has ended the command.
	interrupted <-chan struct{}
	closers     []func()
}

// NewEnv returns an Env on the standard streams. It must be closed.
func NewEnv(bundle sdk.Bundle) *Env {
	return &Env{Stdin: os.Stdin, Stdout: terminal.New(os.Stdout), Stderr: terminal.New(os.Stderr), Bundle: bundle}
}

// AddFlags defines the flags that every command takes.
func (env *Env) AddFlags(flags *pflag.FlagSet) {
	env.Config.AddFlags(flags)
	flags.Var(&env.logLevel, "log-level", "trace, debug, info, warn, error or off; info shows what servers print")
	flags.BoolVar(&env.JSON, "json", false, "print data as JSON")
	flags.BoolVar(&env.Interactive, "interactive", false, "allow a browser login or approval without a terminal")
	flags.BoolVar(&env.NoWorker, "no-worker", false, "do not share sessions with a running mooring serve")
}

// Defer has Close call f.
func (env *Env) Defer(f func()) { env.closers = append(env.closers, f) }

// Close calls the deferred functions, last first, and then flushes standard error.
func (env *Env) Close() {
	for _, f := range slices.Backward(env.closers) {
		f()
	}
	env.Stderr.Flush()
}

// A Func is the work of one command. Its args are what is left of the command line after the flags.
type Func func(ctx context.Context, env *Env, args []string) error

// Runs returns the RunE of a cobra command that calls run.
func (env *Env) Runs(run Func) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		env.interrupted = cmd.Context().Done()
		return run(cmd.Context(), env, args)
	}
}

// Group returns a command that only holds others, and prints its help when it is run alone.
func Group(name, short string, members ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   name,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(members...)
	return group
}
