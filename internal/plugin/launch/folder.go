package launch

import (
	"path/filepath"
	"strings"
)

// FilePrefix starts the name of every plugin's binary.
const FilePrefix = "mooring-plugin-"

// InFolder returns where the plugin of this name would be in dir.
func InFolder(dir, name string) string {
	return filepath.Join(dir, FilePrefix+name+executableSuffix)
}

// StateFolder returns the part of the state folder that is a plugin's own.
func StateFolder(stateDir, name string) string { return filepath.Join(stateDir, "plugins", name) }

// NameOf returns the name of the plugin in a file, if it is named like one.
func NameOf(path string) (string, bool) {
	name, ok := strings.CutPrefix(strings.TrimSuffix(filepath.Base(path), executableSuffix), FilePrefix)
	return name, ok && name != ""
}
