// Package source answers a command's requests: through a worker that has the same config if there is one, and
// otherwise with a host of the command's own.
package source

import (
	"context"
	"errors"
	"os"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/person"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/serverlog"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// A Source answers the requests of one command, one at a time.
type Source struct {
	// Caller is the person who ran the command. A command may change it before its first request.
	Caller host.Caller

	env *command.Env
	cfg *config.Config
	// alone means that no worker is asked.
	alone bool
	// own is opened by the first request that no worker takes, for that request's servers.
	own *host.Host
}

// Load returns a source for the command's config.
func Load(env *command.Env) (*Source, error) {
	cfg, err := env.LoadConfig()
	if err != nil {
		return nil, err
	}
	return &Source{Caller: person.Caller(env, cfg), env: env, cfg: cfg, alone: env.NoWorker}, nil
}

// Alone returns a source that asks no worker, for a config that is in no file.
func Alone(env *command.Env, cfg *config.Config) *Source {
	return &Source{Caller: person.Caller(env, cfg), env: env, cfg: cfg, alone: true}
}

// Config returns the config whose servers answer.
func (s *Source) Config() *config.Config { return s.cfg }

// Do answers a request.
func (s *Source) Do(ctx context.Context, req control.Request) (control.Response, error) {
	req.Project, req.Environ = control.WorkingDir(), os.Environ()
	if s.own == nil && !s.alone {
		worker := control.Client{Stamp: control.StampOf(s.cfg), Caller: s.Caller}
		places, _ := s.env.Config.Places() // The config was found by them.
		if resp, err := worker.Any(ctx, places, req); !NoWorkerTook(s.env, err) {
			return resp, err
		}
	}
	if s.own == nil {
		if err := s.openOwn(ctx, req); err != nil {
			return control.Response{}, err
		}
	}
	return control.Execute(ctx, s.own, req, s.Caller)
}

func (s *Source) openOwn(ctx context.Context, req control.Request) (err error) {
	if err := s.env.RefuseLoop(s.Config()); err != nil {
		return err
	}
	opts := s.env.HostOptions(hclog.Error)
	if log, err := serverlog.For(s.cfg.Path); err == nil && s.Caller.Login != nil {
		opts.Logger = log.TeeLogins(s.env.LoggerOptions(hclog.Error))
	}
	opts.Caller, opts.Session = s.Caller, req.Session()
	opts.Servers, opts.History = req.Covers, true
	opts.Eager = req.Op == control.Report
	s.own, err = s.env.OpenHost(ctx, s.Config(), opts)
	return err
}

// StayAlone has the source ask no worker from now on.
func (s *Source) StayAlone() { s.alone = true }

// NewTrial returns a trial on some servers, or on all if servers is nil. It starts those whose tools are not known.
// The source must be alone.
func (s *Source) NewTrial(ctx context.Context, servers []string) (*host.Trial, error) {
	req := control.Request{Op: control.Tools, Servers: servers, BestEffort: true}
	if _, err := s.Do(ctx, req); err != nil {
		return nil, err
	}
	req.Environ = os.Environ()
	run, err := s.own.NewRun(host.RunOptions{Session: req.Session(), Servers: req.Covers, BestEffort: true})
	if err != nil {
		return nil, err
	}
	return run.NewTrial(), nil
}

// Close stops the servers that the source has started. Without Close, they stop when the command ends.
func (s *Source) Close() {
	if s.own != nil {
		s.own.Close()
	}
}

// NoWorkerTook reports whether err means that no worker took a request. If a worker refused, it prints the reason.
func NoWorkerTook(env *command.Env, err error) bool {
	if errors.Is(err, control.ErrMismatch) {
		env.Stderr.Note("%v", err)
	}
	return control.IsUntaken(err)
}
