package config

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
	guarded guardedServers
}

func (l *Layer) problems() (problems Problems) {
	for _, p := range l.parts {
		problems = append(problems, p.problems...)
	}
	return problems
}

// HasPlugins reports whether the layer is the first to name some plugin.
func (l *Layer) HasPlugins() bool { return len(l.plugins) > 0 }
