package setup

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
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

func (c loginCheck) readStored(ctx context.Context, servers []config.Server) {
	opts := c.env.HostOptions(hclog.Off)
	opts.Servers = func(*config.Server) bool { return false }
	h := openForLogins(ctx, c.config, servers, opts)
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
	probeLogins(ctx, c.env, c.config, servers, func(_ *host.Host, s host.ServerReport) {
		if errors.Is(s.Err, sdk.ErrLoginRequired) {
			c.known[s.Name] = agents.LoginNeeded
		} else if s.State == host.StateReady {
			c.known[s.Name] = agents.LoginNotNeeded
		}
	})
}
