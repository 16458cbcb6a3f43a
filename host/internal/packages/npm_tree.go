package packages

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/state/lockfile"
)

// flawOfModules says why npm could install something else than a tree's hashes stand for, or returns "".
func flawOfModules(modules map[string]lockfile.Module, wanted []requirement) string {
	for _, w := range wanted {
		if m, found := modules["node_modules/"+w.name]; !found || m.InBundle || cmp.Or(m.Name, w.name) != w.name {
			return fmt.Sprintf("its tree lacks %s", w.name)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		m := modules[path]
		name := m.NameAt(path)
		switch {
		case !isModulePath(path) || !isNPMName(name):
			return "its tree has a module from a local path"
		case m.InBundle: // The hash of the module that bundles it holds for it.
		case hasForeignDependency(m, path, modules):
			return fmt.Sprintf("%s has a dependency from git, a URL or a local path", name)
		case m.Integrity == "" || !isWord(m.Version, ".+-"):
			return fmt.Sprintf("%s has no version with a hash", name)
		}
	}
	return ""
}

func isModulePath(path string) bool {
	names, isBelow := strings.CutPrefix(path, "node_modules/")
	isInvalid := func(name string) bool { return !isNPMName(name) }
	return isBelow && !slices.ContainsFunc(strings.Split(names, "/node_modules/"), isInvalid)
}

func hasForeignDependency(m lockfile.Module, path string, modules map[string]lockfile.Module) bool {
	for _, dependencies := range []map[string]string{m.Dependencies, m.OptionalDependencies, m.PeerDependencies} {
		for name, versions := range dependencies {
			if alias, isAlias := strings.CutPrefix(versions, "npm:"); isAlias {
				_, versions = splitNPMSpec(alias)
			}
			if !isNPMRange(versions) && !modules[path+"/node_modules/"+name].InBundle {
				return true
			}
		}
	}
	return false
}

// droppedModule names an optional module that npm has asked the registry for, and has then left out, or returns "".
// npm does that without a word if a download fails or does not match. It asks for no module of another platform.
// printed is its output at the level http.
func droppedModule(modules map[string]lockfile.Module, isInstalled func(path string) bool, printed string) string {
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		if len(modules[path].OptionalDependencies) == 0 || !isInstalled(path) {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(modules[path].OptionalDependencies)) {
			at := findModule(modules, path, name)
			if at == "" || isInstalled(at) || needsPlatform(modules, at) {
				continue
			}
			name = modules[at].NameAt(at)
			wasAskedFor := strings.Contains(printed, "/"+strings.Replace(name, "/", "%2f", 1)+" ")
			if wasAskedFor && !hasOtherCopy(modules, name, isInstalled) {
				return name
			}
		}
	}
	return ""
}

// needsPlatform reports whether a module depends on one for some platforms only, with which npm drops it.
func needsPlatform(modules map[string]lockfile.Module, path string) bool {
	for name := range modules[path].Dependencies {
		if m := modules[findModule(modules, path, name)]; m.OS != nil || m.CPU != nil {
			return true
		}
	}
	return false
}

// hasOtherCopy reports whether some version of a module is installed, for which npm may have asked.
func hasOtherCopy(modules map[string]lockfile.Module, name string, isInstalled func(path string) bool) bool {
	for path, m := range modules {
		if m.NameAt(path) == name && isInstalled(path) {
			return true
		}
	}
	return false
}

// findModule returns the path of the module that the one at from gets by a name, or "".
func findModule(modules map[string]lockfile.Module, from, name string) string {
	for from += "/"; ; from = from[:strings.LastIndex(from, "node_modules/")] {
		if _, found := modules[from+"node_modules/"+name]; found {
			return from + "node_modules/" + name
		} else if from == "" {
			return ""
		}
	}
}
