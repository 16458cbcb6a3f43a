package setup

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/sdk"
)

// A loginCheck finds out which servers of a config can be used without mooring login. Most entries with an address
// have an auth block in case it is wanted, so only the server can tell.
type loginCheck struct {
	env        *command.Env
	config     *config.Config
	mayConnect bool
	known      map[string]agents.Login
}

// of asks about each server only once.
func (c loginCheck) of(ctx context.Context, servers []config.Server) map[string]agents.Login {
	servers = slices.DeleteFunc(slices.Clone(servers), func(s config.Server) bool {
		_, isKnown := c.known[s.Name]
		return isKnown
	})
	for _, s := range servers {
		c.known[s.Name] = agents.LoginUnknown
	}
	c.readStored(ctx, servers)
	servers = slices.DeleteFunc(servers, func(s config.Server) bool { return c.known[s.Name] != agents.LoginUnknown })
	if c.mayConnect {
		c.connect(ctx, servers)
	}
	return c.known
}

// open returns a host that has only these servers, or nil. If it cannot be opened, their logins stay unknown.
func (c loginCheck) open(ctx context.Context, servers []config.Server, opts host.Options) *host.Host {
	if len(servers) == 0 {
		return nil
	}
	cfg := *c.config
	cfg.Clients, cfg.OIDC, cfg.Audit, cfg.Rules, cfg.Policies = nil, nil, nil, nil, nil
	cfg.Servers = slices.Clone(servers)
	for i := range cfg.Servers {
		cfg.Servers[i].Optional, cfg.Servers[i].ConnectTimeout = true, loginProbeTimeout
	}
	h, err := host.Open(ctx, &cfg, opts)
	if err != nil {
		return nil
	}
	return h
}

func (c loginCheck) readStored(ctx context.Context, servers []config.Server) {
	opts := c.env.HostOptions(hclog.Off)
	opts.Servers = func(*config.Server) bool { return false }
	h := c.open(ctx, servers, opts)
	if h == nil {
		return
	}
	defer h.Close()
	run, err := h.NewRun(host.RunOptions{})
	if err != nil {
		return
	}
	for _, s := range servers {
		if status, err := run.LoginStatus(ctx, s.Name); status.LoggedIn || errors.Is(err, errors.ErrUnsupported) {
			c.known[s.Name] = agents.LoginNotNeeded
		}
	}
}

func (c loginCheck) connect(ctx context.Context, servers []config.Server) {
	opts := c.env.HostOptions(hclog.Off)
	opts.Eager = true
	h := c.open(ctx, servers, opts)
	if h == nil {
		return
	}
	defer h.Close()
	req := control.Request{Op: control.Report, Project: control.WorkingDir()}
	resp, _ := control.Execute(ctx, h, req, host.Caller{Name: "cli"}) // Each server has its own error.
	for _, s := range resp.Servers {
		if errors.Is(s.Err, sdk.ErrLoginRequired) {
			c.known[s.Name] = agents.LoginNeeded
		} else if s.State == host.StateReady {
			c.known[s.Name] = agents.LoginNotNeeded
		}
	}
}
