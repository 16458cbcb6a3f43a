package config

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/mooring/mooring/internal/state/layers"
)

// LayerOptions say which layers [LoadLayers] reads. The zero value has those of the working folder.
type LayerOptions struct {
	// File, if set, takes the place of the user's and the project's layers, and needs no trust.
	File string
	// UserFile defaults to mooring/mooring.hcl in the user's config folder.
	UserFile string
	// Folder is the caller's, from which the project's file is looked for, unless NoProject is set.
	Folder    string
	NoProject bool
	// TrustAll reads the project's layer as it would be once it is trusted. Do not run such a config.
	TrustAll bool
	// Contents take the place of the files at these absolute paths, to see what an edit would mean.
	Contents map[string][]byte
	// Previous, if set, supplies the last good version of a layer that is now broken, so that a
	// broken layer does not hold up a change to another. See [Layering.Stale].
	Previous *Config
}

// ErrNoLayers means that no layer has a file.
var ErrNoLayers = errors.New("no config was found")

// LoadLayers merges the managed layer, the user's and the project's. It reads no variable of the config, and
// of the project's layer it takes only restrictions and what mooring trust has recorded.
//
// Faults in a file come back as in [Load]. What one layer may not do to another is no
// error here: it is left out, and is in [Layering.Refused].
func LoadLayers(opts LayerOptions) (*Config, error) {
	places, err := layers.Find(layers.Choice{
		File: opts.File, UserFile: opts.UserFile, Folder: opts.Folder, NoProject: opts.NoProject,
	})
	if err != nil {
		return nil, err
	}
	if len(opts.Contents) > 0 && places.Project == "" && !places.IsNamed && !opts.NoProject {
		if path := layers.NewProjectFile(opts.Folder); opts.Contents[path] != nil && path != places.Main {
			places.Project, places.Root = path, filepath.Dir(path) // The edit would make the project's file.
		}
	}
	cfg, err := merge(places, opts, nil)
	if err == nil || opts.Previous == nil {
		return cfg, err
	}
	for _, kept := range [][]LayerKind{{ProjectLayer}, {UserLayer, NamedLayer}, {UserLayer, ProjectLayer}} {
		if partly, stillBroken := merge(places, opts, kept); stillBroken == nil {
			partly.Layering.Stale = err
			return partly, nil
		}
	}
	return cfg, err
}

// merge takes the layers of the kinds that are kept from the previous config, and reads the others.
func merge(places layers.Places, opts LayerOptions, kept []LayerKind) (*Config, error) {
	r, m := newLayerReader(filepath.Dir(places.Main), opts.Contents), newMerger(places.Main)
	for _, layer := range layersAt(places, opts.File) {
		if last := opts.Previous.layerAt(layer.Path); last != nil && slices.Contains(kept, layer.Kind) {
			layer = *last
		} else if err := r.read(&layer); layer.Kind == UserLayer && errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		m.add(layer, trustIn(&layer, opts.TrustAll))
	}
	if len(m.layering.Layers) == 0 {
		return nil, ErrNoLayers
	}
	cfg, err := m.finish()
	cfg.Layering = m.layering
	return cfg, err
}

func layersAt(places layers.Places, named string) []Layer {
	main := Layer{Kind: UserLayer, Path: places.Main}
	if places.IsNamed {
		main.Kind, main.name = NamedLayer, named
	}
	all := []Layer{
		{Kind: ManagedLayer, Path: places.System, checkOwner: layers.CheckManaged},
		{Kind: ManagedLayer, Path: places.Extra},
		main,
		{Kind: ProjectLayer, Path: places.Project, checkOwner: layers.CheckOwn, root: places.Root},
	}
	return slices.DeleteFunc(all, func(l Layer) bool { return l.Path == "" })
}

// A LayerKind says whose a layer is.
type LayerKind string

// The kinds of layer, from the highest down. A file that is named takes the place of the last two.
const (
	ManagedLayer LayerKind = "managed"
	NamedLayer   LayerKind = "named"
	UserLayer    LayerKind = "user"
	ProjectLayer LayerKind = "project"
)

// A Layer is one file of a config, with those that it includes.
type Layer struct {
	Kind LayerKind
	Path string
	// Files has Path, and then the files that were included. Patterns are those of its include keys, made absolute.
	Files, Patterns []string
	// Digest changes with the content of Files.
	Digest string
	// VariablesFile and PluginDir are absolute, or empty if the layer has none in force.
	VariablesFile, PluginDir string

	// name, if set, is Path as the person has spelt it.
	name     string
	parts    []part
	warnings Problems
	// targets has each of Files, with its links followed.
	targets map[string]bool
	// checkOwner, if set, passes each file. root, if set, is the folder that the files must stay in.
	checkOwner func(path string) error
	root       string
	// foreign is set for another program's file, and has all of it.
	foreign *Config
	// plugins are those that this layer is the first to name.
	plugins []string
	// allowed is its allow_servers, and guarded has those of its servers that a second entry could escape.
	allowed *allowlist
	guarded []guardedServer
}

func (l *Layer) problems() (problems Problems) {
	for _, p := range l.parts {
		problems = append(problems, p.problems...)
	}
	return problems
}

// HasPlugins reports whether the layer is the first to name some plugin.
func (l *Layer) HasPlugins() bool { return len(l.plugins) > 0 }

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

// OfLayer returns the config as the layer at a path has it for its own: with only the servers and
// plugin blocks that this layer defines, and with its lock and plugin folder.
func (c *Config) OfLayer(path string) *Config {
	own := *c
	own.Servers = slices.DeleteFunc(slices.Clone(c.Servers), func(s Server) bool { return cmp.Or(s.Layer, c.Path) != path })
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

func isHCL(path string, text []byte) bool { return syntaxOf(path, text) == ".hcl" }
