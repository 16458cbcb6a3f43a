package confine

import (
	"os"
	"slices"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/plugin/launch"
)

// Plugin gives a plugin the sandbox of its block, if that has one. spec has the plugin's environment.
func (site Site) Plugin(spec launch.Spec, block config.Plugin) (launch.Spec, error) {
	s := Grants(block.Sandbox, site.Config.Abs)
	if s == nil {
		return spec, nil
	}
	spec.Sandbox, spec.Env = s, slices.Clone(spec.Env)
	stateDir, err := site.StateDir()
	if err != nil {
		return spec, err
	} else if err := site.protect(s, ""); err != nil {
		return spec, err
	}
	env := environment{values: &spec.Env, own: block.Env}
	env.fitSandbox(s)
	if block.Sandbox.PrivateHome {
		if s.Home, err = site.makeHome(site.Config.Path, "plugin "+spec.Name, ""); err != nil {
			return spec, err
		}
		env.dropTemp()
		if !env.isOwn("HOME") {
			env.moveHome(s.Home)
		}
	}
	own := launch.StateFolder(stateDir, spec.Name)
	s.Write = append(s.Write, own)
	return spec, os.MkdirAll(own, 0o700)
}
