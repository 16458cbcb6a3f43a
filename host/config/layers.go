package config

import (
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
	if places.Main == places.System || places.Main == places.Extra {
		main.Path = "" // It is read once, as a managed file.
	}
	all := []Layer{
		{Kind: ManagedLayer, Path: places.System, checkOwner: layers.CheckManaged},
		{Kind: ManagedLayer, Path: places.Extra},
		main,
		{Kind: ProjectLayer, Path: places.Project, checkOwner: layers.CheckOwn, root: places.Root},
	}
	return slices.DeleteFunc(all, func(l Layer) bool { return l.Path == "" })
}
