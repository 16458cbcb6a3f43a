package serve

import (
	"errors"
	"fmt"
	"slices"

	"github.com/mooring/mooring/cmd/mooring/internal/cli/configfile"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/host/config"
)

// checkFlags refuses flags of serve that do not go together.
func checkFlags(f daemon.Flags) error {
	switch endpoint := f.Stdio || f.Listen != ""; {
	case f.Listen == "" && (f.NoAuth || f.TLSCert != "" || f.Hosts != nil):
		return errors.New("--no-auth, --tls-cert and --allow-host go with --listen")
	case f.Listen == "" && (f.PublicURL != "" || f.Origins != nil):
		return errors.New("--public-url and --allow-origin go with --listen")
	case !endpoint && (f.Expose != nil || f.Search || f.Server != ""):
		return errors.New("--server, --expose and --search go with --stdio or --listen")
	case !f.Stdio && (f.Narrowing.Only != nil || f.Narrowing.Except != nil):
		return errors.New("--only and --except go with --stdio")
	}
	return nil
}

// checkOffer refuses flags that would offer nothing of cfg.
func checkOffer(f daemon.Flags, cfg *config.Config) error {
	if !f.Stdio && f.Listen == "" {
		return nil
	} else if f.Server != "" {
		return checkOnlyServer(f, cfg)
	}
	named := slices.DeleteFunc(slices.Clone(f.Expose), func(name string) bool { return name == "*" })
	if err := configfile.CheckServers(cfg, named); err != nil {
		return fmt.Errorf("--expose: %w", err)
	}
	if f.Stdio && f.Agent != "" { // Its entry outlasts changes to the config, and gets the servers that come later.
		return nil
	} else if err := configfile.CheckServers(cfg, slices.Concat(f.Narrowing.Only, f.Narrowing.Except)); err != nil {
		return fmt.Errorf("--only or --except: %w", err)
	}
	if !slices.ContainsFunc(cfg.Servers, func(s config.Server) bool { return f.Expose.Covers(&s) }) {
		return errors.New("no server is exposed, and none is by default; set expose = true in an entry, " +
			"or pass --expose NAME or --expose '*' (expose = false beats the flag)")
	}
	if f.Listen != "" {
		return checkRemoteScopes(f, cfg)
	}
	return nil
}

func checkOnlyServer(f daemon.Flags, cfg *config.Config) error {
	if f.Stdio && daemon.MayBeEntry(cfg, f.Server, f.Agent) {
		return nil
	} else if err := configfile.CheckServers(cfg, []string{f.Server}); err != nil {
		return fmt.Errorf("--server: %w", err)
	}
	if !slices.ContainsFunc(cfg.Servers, func(s config.Server) bool { return f.Covers(&s) }) {
		return fmt.Errorf("--server: the entry %q is disabled, or has expose = false", f.Server)
	}
	if f.Listen != "" {
		return checkRemoteScopes(f, cfg)
	}
	return nil
}

// checkRemoteScopes refuses an entry that --listen cannot offer, if the entry was asked for by name or if no other
// entry is left.
func checkRemoteScopes(f daemon.Flags, cfg *config.Config) error {
	canOffer := func(s config.Server) bool { return f.Covers(&s) && !daemon.NeedsProject(s) }
	hasOthers := slices.ContainsFunc(cfg.Servers, canOffer)
	for _, s := range cfg.Servers {
		if !f.Covers(&s) || !daemon.NeedsProject(s) {
			continue
		}
		if !hasOthers || slices.Contains(f.Expose, s.Name) {
			const text = `server %q has scope = "project", and a client of --listen cannot choose a folder on this ` +
				`machine; use --stdio, or give it another scope and a cwd`
			return fmt.Errorf(text, s.Name)
		}
	}
	return nil
}
