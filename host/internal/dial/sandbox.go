package dial

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/confine"
	"github.com/mooring/mooring/host/internal/session"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/plugin/wire"
	"github.com/mooring/mooring/internal/state/usedhosts"
	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

// sandboxOf returns nil for a server that has no sandbox.
func (d *Server) sandboxOf(server sdk.Server) *session.Sandbox {
	if server.Command == nil || server.Command.Sandbox == nil {
		return nil
	}
	cfg := d.Resolver().Registry.Config
	sandbox := &session.Sandbox{Reached: func(host string) {
		stateDir, err := d.Dialer.StateDir()
		if err == nil && d.Dialer.Redactor.For(server.Subject).String(host) == host {
			err = usedhosts.Of(stateDir, cmp.Or(d.Entry.Layer, cfg.Path), d.Entry.Name).Add(host)
		}
		if err != nil {
			d.Log.Warn("a host that it reached was not recorded", "error", err)
		}
	}}
	if d.Entry.Sandbox != nil {
		sandbox.Command = CommandLine(cfg, "sandbox "+printable.Word(d.Entry.Name))
	}
	return sandbox
}

// CommandLine returns the command that a person types to do something with a config.
func CommandLine(cfg *config.Config, args string) string {
	isNamed := func(l config.Layer) bool { return l.Kind == config.NamedLayer }
	if cfg.Path != "" && (cfg.Layering == nil || slices.ContainsFunc(cfg.Layers(), isNamed)) {
		args += " -c " + printable.Word(cfg.Path)
	}
	return "mooring " + args
}

// checkConfines refuses a transport that would run a command with less than its whole sandbox.
func checkConfines(transport *launch.Process, server sdk.Server) error {
	if server.Command == nil || server.Command.Sandbox == nil {
		return nil
	}
	contract, _ := transport.Description.Negotiate(wire.Transport)
	if contract.Confines || !confine.NeedsConfiner(server.Command.Sandbox) {
		return nil
	}
	const message = "%v does not declare that it enforces hosts, a home and hidden paths, which this sandbox needs; " +
		"use a newer build of it, or make the entry's block sandbox { enabled = false }"
	return fmt.Errorf(message, transport.Spec)
}
