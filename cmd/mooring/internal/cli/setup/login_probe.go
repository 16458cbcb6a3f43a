package setup

import (
	"context"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/command"
	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
)

// probeLogins connects to some servers of a config, and calls each with every outcome. The host stays open meanwhile,
// so that a person can sign in. If it cannot be opened, there is no outcome.
func probeLogins(
	ctx context.Context, env *command.Env, cfg *config.Config, servers []config.Server,
	each func(*host.Host, host.ServerReport),
) {
	opts := env.HostOptions(hclog.Off)
	opts.Eager = true
	h := openForLogins(ctx, cfg, servers, opts)
	if h == nil {
		return
	}
	defer h.Close()
	req := control.Request{Op: control.Report, Project: control.WorkingDir()}
	resp, _ := control.Execute(ctx, h, req, host.Caller{Name: "cli"}) // Each server has its own error.
	for _, s := range resp.Servers {
		each(h, s)
	}
}

// openForLogins returns a host that has only these servers, or nil if there are none or it cannot be opened.
func openForLogins(ctx context.Context, whole *config.Config, servers []config.Server, opts host.Options) *host.Host {
	if len(servers) == 0 {
		return nil
	}
	cfg := *whole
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
