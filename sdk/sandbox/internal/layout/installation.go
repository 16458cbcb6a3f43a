package layout

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
)

// A prefix is a kind of folder in whose bin a program is installed. Its marker and parts are globs.
type prefix struct{ marker, parts string }

// prefixes names only the parts that hold code, since a prefix may be a folder such as ~/.local.
var prefixes = [...]prefix{
	{"conda-meta", "bin lib lib64 libexec share ssl"},
	{"pyvenv.cfg", "bin lib lib64 pyvenv.cfg"},
	{"lib/python[23]*/os.py", "bin lib"},
	{"lib/python[23]*/site-packages", "lib/python[23]*"},
	{"include/node/node.h", "bin lib/node_modules"},
	{"lib/modules", "bin lib conf release"}, // Java
	{"lib/ruby", "bin lib"},
}

// managers has the marker and the parts of each version manager's folder that has shims in it.
var managers = [...]prefix{
	{"versions", "shims versions version libexec bin plugins pyenv.d rbenv.d"}, // pyenv and its kin
	{"installs", "shims installs plugins"},                                     // mise and asdf
}

// installationOf returns the folders that hold the code of the program at a place, whose folder has no link in it.
func installationOf(place string) (parts []string) {
	if before, _, isInPackage := strings.Cut(place, "/node_modules/"); isInPackage {
		parts = append(parts, before+"/node_modules")
	}
	folder := filepath.Dir(place)
	kinds := map[string][]prefix{"bin": prefixes[:], "shims": managers[:]}[filepath.Base(folder)]
	root := filepath.Dir(folder)
	if root == "/" || fspath.WithinAny(root, systemReadable[:]) {
		kinds = nil
	}
	for _, kind := range kinds {
		if matches(root, kind.marker) == nil {
			continue
		}
		for glob := range strings.FieldsSeq(kind.parts) {
			parts = append(parts, matches(root, glob)...)
		}
	}
	// A server that can write its own installation could have put a link there.
	return slices.DeleteFunc(parts, func(part string) bool { return fspath.Target(part) != part })
}

func matches(root, glob string) []string {
	found, _ := fs.Glob(os.DirFS(root), glob)
	for i, name := range found {
		found[i] = filepath.Join(root, name)
	}
	return found
}
