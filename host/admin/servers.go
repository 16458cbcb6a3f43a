package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/catalog"
	"github.com/mooring/mooring/host/internal/content"
	"github.com/mooring/mooring/host/internal/failure"
	"github.com/mooring/mooring/host/internal/fleet"
	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/sdk"
)

const lockAgain = "see them with: mooring lock --check, and then lock again"

// pinServers pins tools and content. Call it after pinPlugins.
func (p pinning) pinServers(ctx context.Context, servers *survey) error {
	var errs []error
	for _, entry := range p.plugins.Config.Servers {
		name := entry.Name
		if pins, pinned := p.old.Servers[name]; pinned {
			p.lock.Servers[name] = pins
		}
		if pins := p.old.Content[name]; !pins.IsZero() {
			p.lock.Content[name] = pins
		}
		s := servers.view.Server(name)
		if s == nil {
			continue
		}
		if err := p.pinTools(s); err != nil {
			errs = append(errs, fmt.Errorf("server %q keeps its pins: %w", name, err))
		}
		if err := p.pinContent(ctx, servers.lists, s); err != nil {
			const kept = "the pins of its instructions, prompts, skills and pages"
			errs = append(errs, fmt.Errorf("server %q keeps %s: %w", name, kept, err))
		}
	}
	if errs == nil {
		return nil
	}
	return sdk.Tag(errors.Join(errs...), failure.ErrUnavailable)
}

func (p pinning) pinTools(s *fleet.Status) error {
	tools, err := toolsOf(s)
	if err != nil {
		return err
	}
	pins := pinsOf(tools)
	if plugin := p.uncheckedPlugin(s); plugin != "" && !maps.Equal(p.old.Servers[s.Config.Name], pins) {
		return fmt.Errorf("its tools differ too, which no check could show before the plugin %q was accepted; %s",
			plugin, lockAgain)
	}
	p.lock.Servers[s.Config.Name] = pins
	return nil
}

// toolsOf returns the tools that a server's entry keeps, by the server's own names.
func toolsOf(s *fleet.Status) (map[string]catalog.Definition, error) {
	if s.Listing == nil {
		return nil, cmp.Or(s.Health.Err, errors.New("it has not listed its tools"))
	}
	tools := map[string]catalog.Definition{}
	for _, tool := range s.Catalog.Tools {
		if !tool.Utility() {
			tools[tool.Name] = tool.Definition
		}
	}
	return tools, nil
}

func pinsOf(tools map[string]catalog.Definition) map[string]lockfile.Pin {
	pins := map[string]lockfile.Pin{}
	for name, tool := range tools {
		pins[name] = tool.Pin()
	}
	return pins
}

// pinContent pins what a server tells a model besides its tools.
func (p pinning) pinContent(ctx context.Context, lists content.Lists, s *fleet.Status) error {
	if s.Listing == nil {
		return nil
	}
	name := s.Config.Name
	pins, err := lists.Pins(ctx, s)
	if err != nil {
		return err
	}
	if plugin := p.uncheckedPlugin(s); plugin != "" && p.old.Content[name].Diff(pins, "") != nil {
		return fmt.Errorf("they differ, which no check could show before the plugin %q was accepted; %s",
			plugin, lockAgain)
	}
	if delete(p.lock.Content, name); !pins.IsZero() {
		p.lock.Content[name] = pins
	}
	return nil
}

// uncheckedPlugin names a plugin of a server that the old lock has pins of, if that lock
// would not have let the plugin run. Otherwise it returns "".
func (p pinning) uncheckedPlugin(s *fleet.Status) string {
	if _, pinned := p.old.Servers[s.Config.Name]; !pinned {
		return ""
	}
	for _, name := range []string{s.Health.Transport, cmp.Or(s.Config.Auth, new(config.Use)).Plugin} {
		was, now := p.old.Plugins[name], p.lock.Plugins[name]
		if p.plugins.Block(name).SHA256 == "" && now != nil && was[lockfile.Platform] != now[lockfile.Platform] {
			return name
		}
	}
	return ""
}
