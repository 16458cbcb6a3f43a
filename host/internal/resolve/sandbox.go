package resolve

import (
	"fmt"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/confine"
	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/sdk"
)

// Confine gives a target's command its home and its whole sandbox. Call it when the command is about to start.
func (r *Resolver) Confine(c *sdk.Command, target Target) error {
	return r.site().Command(c, confine.Server{Entry: target.Server, Project: target.Project, Subject: target.Subject})
}

func (r *Resolver) site() confine.Site {
	plugins, _ := r.Registry.Folder()
	return confine.Site{Config: r.Registry.Config, StateDir: r.StateDir, PluginDir: plugins}
}

func (p *Pass) withSandbox(spec launch.Spec) (launch.Spec, error) {
	block := p.resolver.Registry.Block(spec.Name)
	if !block.Sandbox.Confines() {
		return spec, nil
	}
	spec.Proxy = p.proxies()
	spec, err := p.resolver.site().Plugin(spec, block)
	if err != nil {
		return spec, fmt.Errorf("%v: %w", spec, err)
	}
	return spec, nil
}

// grant makes a path of a sandbox absolute.
func (p *Pass) grant(path string) string {
	absolute := p.references.Abs(path)
	if config.InProject(path) {
		p.fail("sandbox", confine.CheckInProject(absolute, p.references.Project))
	}
	return absolute
}
