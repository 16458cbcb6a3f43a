package config

import (
	"cmp"
	"slices"
)

// Layering says how a config was made from its layers.
type Layering struct {
	// Layers has those that have a file, from the highest down.
	Layers []Layer
	// Project has the parts of the project's layer that need trust.
	Project []ProjectPart
	// Refused is what was left out because a layer above does not allow it.
	Refused Problems
	// Stale, if set, is the fault for which the last good version of a layer is in force.
	Stale error

	origins origins
}

// Layers returns the config's layers, from the highest down. It has none unless it is from [LoadLayers].
func (c *Config) Layers() []Layer {
	if c == nil || c.Layering == nil {
		return nil
	}
	return c.Layering.Layers
}

func (c *Config) layerAt(path string) *Layer {
	if i := slices.IndexFunc(c.Layers(), func(l Layer) bool { return l.Path == path }); i >= 0 {
		return &c.Layers()[i]
	}
	return nil
}

// ProjectLayer returns nil if the config has none.
func (c *Config) ProjectLayer() *Layer {
	if all := c.Layers(); len(all) > 0 && all[len(all)-1].Kind == ProjectLayer {
		return &all[len(all)-1]
	}
	return nil
}

// Waiting returns the parts of the project's layer that are left out until they are trusted.
func (c *Config) Waiting() (waiting []ProjectPart) {
	if c.Layering == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Layering.Project), func(p ProjectPart) bool { return p.Trusted })
}

// OtherLayerOf returns the layer that has a plugin's folder and lock, or nil if those are c's own.
func (c *Config) OtherLayerOf(plugin string) *Layer {
	for i, l := range c.Layers() {
		if l.Path != c.Path && slices.Contains(l.plugins, plugin) {
			return &c.Layers()[i]
		}
	}
	return nil
}

// OfLayer returns the config as the layer at a path has it for its own: with only the servers
// that this layer defines, and with its lock and plugin folder.
func (c *Config) OfLayer(path string) *Config {
	own := *c
	isOthers := func(s Server) bool { return cmp.Or(s.Layer, c.Path) != path }
	own.Servers = slices.DeleteFunc(slices.Clone(c.Servers), isOthers)
	for i := range own.Servers {
		own.Servers[i].Layer = ""
	}
	if l := c.layerAt(path); l != nil && path != c.Path {
		own.Path, own.PluginDir, own.VariablesFile = l.Path, l.PluginDir, l.VariablesFile
	}
	return &own
}

// variablesFiles returns those of all layers in the order in which an entry of one layer looks into them:
// its own, those above from the nearest up, and then those below.
func (c *Config) variablesFiles(layer string) []string {
	all := c.Layers()
	own := slices.IndexFunc(all, func(l Layer) bool { return l.Path == cmp.Or(layer, c.Path) })
	order := slices.Clone(all[:own+1])
	slices.Reverse(order)
	files := each(append(order, all[own+1:]...), func(l Layer) string {
		if l.Path == c.Path { // A program may have changed it since.
			return c.Abs(c.VariablesFile)
		}
		return l.VariablesFile
	})
	return slices.DeleteFunc(append(files, c.Abs(c.VariablesFile)), func(path string) bool { return path == "" })
}
