package serve

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/exit"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/person"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/source"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/cmd/mooring/internal/serverlog"
	"github.com/mooring/mooring/cmd/mooring/internal/telemetry"
	"github.com/mooring/mooring/cmd/mooring/internal/window"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/version"
	"github.com/mooring/mooring/sdk"
)

// The defaults of --drain-timeout and --start-wait.
const defaultDrain, defaultStartWait = 30 * time.Second, 8 * time.Second

type serve struct {
	flags daemon.Flags
	// onlyIn has the folders of --only-in.
	onlyIn []string
}

func newServe(env *command.Env) *cobra.Command {
	var c serve
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Keep the servers connected for other commands, and offer their tools to agents",
		Example: `  mooring serve --watch
  mooring serve --stdio --server fs
  mooring serve --stdio --expose fs,docs
  MOORING_SERVE_TOKEN=... mooring serve --listen 127.0.0.1:8377 --expose '*' --search`,
		Args: cobra.NoArgs,
		RunE: env.Runs(c.run),
	}
	flags, f := cmd.Flags(), &c.flags
	flags.BoolVar(&f.Stdio, "stdio", false, "be an MCP server on standard input and output")
	flags.StringVar(&f.Listen, "listen", "", "be an MCP server at http://`ADDR`/mcp")
	flags.StringSliceVar((*[]string)(&f.Expose), "expose", nil, "offer these `servers` too, or '*' for all")
	flags.StringSliceVar(&f.Narrowing.Only, "only", nil, "of the exposed servers, offer only these `servers`")
	flags.StringSliceVar(&f.Narrowing.Except, "except", nil, "offer none of these `servers`")
	flags.StringVar(&f.Server, "server", "", "be the one server of this `name`, with its own names and capabilities")
	flags.StringVar(&f.Agent, "agent", "", "the `name` of the agent that starts this, for its limits and disabled_for")
	flags.StringArrayVar(&c.onlyIn, "only-in", nil, "with --server, have tools only in the project of this `folder`")
	flags.BoolVar(&f.Search, "search", false, "offer one tool to search the others, and one to call them")
	flags.BoolVar(&f.Watch, "watch", false, "reload when the config, or a file that it depends on, changes")
	flags.BoolVar(&f.NoAuth, "no-auth", false, "take requests without a token, on loopback only")
	flags.StringVar(&f.TLSCert, "tls-cert", "", "serve HTTPS with this PEM `file`")
	flags.StringVar(&f.TLSKey, "tls-key", "", "the `file` with its private key")
	flags.StringSliceVar(&f.Hosts, "allow-host", nil, "take requests addressed to these `names` too")
	flags.StringSliceVar(&f.Origins, "allow-origin", nil, "take requests from web pages of these `origins` too")
	flags.StringVar(&f.PublicURL, "public-url", "", "the `URL` at which people reach it, for oidc")
	flags.DurationVar(&f.Drain, "drain-timeout", defaultDrain, "how long calls may go on after TERM")
	flags.DurationVar(&f.StartWait, "start-wait", defaultStartWait,
		"how long after the start a list of tools waits for optional servers")
	cmd.MarkFlagsMutuallyExclusive("stdio", "listen")
	cmd.MarkFlagsMutuallyExclusive("server", "expose")
	cmd.MarkFlagsMutuallyExclusive("server", "search")
	cmd.MarkFlagsMutuallyExclusive("server", "only")
	cmd.MarkFlagsMutuallyExclusive("server", "except")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

// run also writes its error to the servers' log, since an agent may show nothing of standard error.
func (c *serve) run(ctx context.Context, env *command.Env, _ []string) error {
	err := c.attachOrServe(ctx, env)
	if err != nil && ctx.Err() == nil {
		if log, noLog := serverLog(env); noLog == nil {
			log.Accept("", hclog.Error, redact.URL(err.Error()))
		}
	}
	return err
}

func (c *serve) attachOrServe(ctx context.Context, env *command.Env) error {
	if !env.Stderr.IsTerminal() { // A terminal first shows which servers are starting.
		env.Stderr.Detach()
	}
	if err := errors.Join(checkFlags(c.flags), c.flags.NormalizeOrigins()); err != nil {
		return err
	}
	c.flags.Window, c.flags.Folder, c.flags.NoWorker = window.Parent(), control.WorkingDir(), env.NoWorker
	env.Config.Folder = c.flags.Folder // The folder keeps its layer if it is deleted and made anew.
	if err := narrowToProjects(&c.flags, &env.Config, c.onlyIn); err != nil {
		return err
	}
	at, mayAttach := &attachment{env: env, flags: c.flags}, c.flags.Stdio && !env.NoWorker
	if mayAttach {
		if worker := at.findWithoutConfig(ctx); worker != nil {
			return at.relay(ctx, worker)
		}
	}
	load := env.LoadConfig
	if c.flags.Stdio && c.flags.Agent != "" { // An agent stays connected, and gets the servers when they are trusted.
		load = env.ReadAndReport
	}
	cfg, err := load()
	if err != nil {
		return err
	} else if err := errors.Join(checkOffer(c.flags, cfg), env.RefuseLoop(cfg)); err != nil {
		return err
	}
	if mayAttach {
		if worker, err := at.find(ctx, cfg); err == nil {
			return at.relay(ctx, worker)
		} else if !source.NoWorkerTook(env, err) {
			return err
		}
	}
	c.flags.Watch = c.flags.Watch || c.flags.Stdio // It follows the config and the lock as a worker would.
	return runDaemon(ctx, env, cfg, c.flags, stream{env.Stdin, env.Stdout}, nil)
}

// runDaemon claims its addresses first, so that a mistake there starts no server.
// It calls ready, unless that is nil, when it is about to serve.
func runDaemon(
	ctx context.Context, env *command.Env, cfg *config.Config, f daemon.Flags, stdio stream, ready func(),
) error {
	opts := env.HostOptions(hclog.Warn)
	opts.OnChange, opts.History = func(host.ServerReport) {}, true
	events := hclog.NewNullLogger()
	if log, err := serverlog.For(cfg.Path); err == nil {
		log.Prune()
		opts.Logger, opts.OnChange = log.Tee(env.LoggerOptions(hclog.Warn)), log.OnChange
		events = log.Tee(&hclog.LoggerOptions{Level: hclog.Off})
	}
	streams := daemon.Streams{Reader: stdio, Writer: stdio, Stderr: env.Stderr, Log: opts.Logger, Events: events}
	if places, err := env.Config.Places(); err == nil && f.Place == "" {
		f.Place = control.ByHand(places).Place
	}
	d, err := daemon.Listen(ctx, cfg, f, streams, configSource{&env.Config}, opts)
	if err != nil {
		return err
	}
	defer d.Close()
	traces, flush := telemetry.Traces(ctx, opts.Logger)
	env.Defer(flush)
	opts.TracerProvider = traces
	h, err := env.OpenHost(ctx, cfg, d.HostOptions(opts))
	if err != nil {
		return err
	}
	// The host is not given this terminal, which would then get every client's logins.
	if login := person.LoginUI(env); login != nil && !f.Stdio {
		signIn(ctx, env, h, login)
	}
	env.Stderr.Detach()
	if err := d.Prepare(ctx, h); err != nil {
		return err
	}
	env.Stderr.Note("Mooring %s is serving %s", version.String(), cfg.Path)
	printStates(env.Stderr, h.Status())
	if ready != nil {
		ready()
	}
	return exit.Server.Because(d.Serve(ctx))
}

// signIn connects to each server with a way to sign in at this terminal. It waits only for the required servers.
func signIn(ctx context.Context, env *command.Env, h *host.Host, login sdk.LoginUI) {
	run, err := h.NewRun(host.RunOptions{BestEffort: true})
	if err != nil { // The host is closed, as the next step will say.
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var required, optional sync.WaitGroup
	for _, s := range h.Status() {
		connect := func() { control.Connect(ctx, run, control.Request{Servers: []string{s.Name}}, login) }
		if s.Required {
			required.Go(connect)
		} else {
			optional.Go(connect)
		}
	}
	env.Defer(func() {
		cancel()
		optional.Wait()
	})
	required.Wait()
}
