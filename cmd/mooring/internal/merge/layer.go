package merge

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/layers"
)

// A Layer is the one of a config's layers that a command edits.
type Layer struct {
	// Path is the layer's own file, which need not exist.
	Path string
	// Folder is the caller's if the layer is a project's, and is empty otherwise.
	Folder  string
	options config.LayerOptions
}

// MainLayer returns the layer of the file that is named, or else the user's. No project has a part in its edits.
func MainLayer(opts config.LayerOptions) (Layer, error) {
	opts.NoProject = true
	places, err := layers.Find(layers.Choice{File: opts.File, UserFile: opts.UserFile, NoProject: true})
	if err == nil && !isHCL(places.Main) {
		const text = "%s is not a .hcl file, and only Mooring's own config is edited; " +
			"name that with -c, and take this one's servers with: mooring import FILE"
		err = fmt.Errorf(text, places.Main)
	}
	return Layer{Path: places.Main, options: opts}, err
}

// ProjectLayer returns the layer of a folder's project. A project without a file gets one at its repository's root.
func ProjectLayer(opts config.LayerOptions, folder string) (Layer, error) {
	opts.Folder, opts.NoProject = folder, false
	l := Layer{Path: layers.NewProjectFile(folder), Folder: folder, options: opts}
	places, err := layers.Find(layers.Choice{File: opts.File, UserFile: opts.UserFile, Folder: folder})
	_, missing := os.Lstat(l.Path)
	switch {
	case err != nil:
		return l, err
	case places.IsNamed:
		return l, errors.New("-c and MOORING_CONFIG name one file in place of the project's; leave them out")
	case missing != nil && isRoot(filepath.Dir(l.Path)): // Desktop programs start there, and would all get its servers.
		return l, errors.New("the root of the file system is no project; change to the project's folder")
	case places.Project == "" && missing == nil, l.Path == places.Main:
		return l, fmt.Errorf("%s is your own config or a managed one, and so cannot be a project's", l.Path)
	}
	return l, nil
}

// IsProject reports whether the layer is a project's.
func (l Layer) IsProject() bool { return l.Folder != "" }

// Defines reports whether an entry of the merged layers is this layer's own.
func (l Layer) Defines(s config.Server) bool {
	return s.Layer == l.Path || s.Layer == "" && !l.IsProject()
}

// contentOf returns a file's content, or what a new file of this layer starts with.
func (l Layer) contentOf(f *edit.File) []byte {
	switch {
	case f.Exists():
		return f.Content
	case l.IsProject():
		return []byte{}
	}
	return []byte(newConfig)
}

// read merges the layers as they are, with only what is trusted. It takes a missing file of this layer as a new one.
// Like config.LoadLayers, it may return a config beside an error.
func (l Layer) read() (*config.Config, error) {
	f, err := edit.Read(l.Path)
	if err != nil {
		return nil, err
	} else if !f.Exists() {
		return l.with(l.Path, l.contentOf(f)).load()
	}
	return l.load()
}

// preview merges the layers as if one file had other content, and as if all of the project were trusted. Its result is
// for checks, and must not be run.
func (l Layer) preview(path string, content []byte) (*config.Config, error) {
	l.options.TrustAll = true
	return l.with(path, content).load()
}

func (l Layer) load() (*config.Config, error) { return config.LoadLayers(l.options) }

func (l Layer) with(path string, content []byte) Layer {
	contents := map[string][]byte{}
	maps.Copy(contents, l.options.Contents)
	contents[path], l.options.Contents = content, contents
	return l
}

// fileOfBlock returns the file of the layer that has a server's block, or else the layer's own file.
func (l Layer) fileOfBlock(cfg *config.Config, server string) (_ *edit.File, hasBlock bool, _ error) {
	var paths []string
	for _, layer := range cfg.Layers() {
		if layer.Path == l.Path {
			paths = layer.Files
		}
	}
	for _, path := range paths {
		f, err := edit.Read(path)
		if err != nil {
			return nil, false, err
		} else if _, source, _ := edit.CutBlock(f.Content, "server", server); source != "" {
			return f, true, nil
		}
	}
	f, err := edit.Read(l.Path)
	return f, false, err
}

func isRoot(folder string) bool { return filepath.Dir(folder) == folder }

func isHCL(path string) bool { return strings.EqualFold(filepath.Ext(path), ".hcl") }

func serverNamed(cfg *config.Config, name string) (config.Server, bool) {
	if i := slices.IndexFunc(cfg.Servers, func(s config.Server) bool { return s.Name == name }); i >= 0 {
		return cfg.Servers[i], true
	}
	return config.Server{}, false
}

// Waits reports whether a project's block for a server waits for trust.
func Waits(cfg *config.Config, server string) bool {
	return slices.ContainsFunc(cfg.Waiting(), func(p config.ProjectPart) bool { return p.Server == server })
}

// PartName returns the name under which a server's block is trusted.
func PartName(server string) string { return fmt.Sprintf("server %q", server) }
