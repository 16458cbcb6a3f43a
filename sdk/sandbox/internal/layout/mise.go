package layout

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/internal/secret/environ"
)

// miseFolder returns the one that a variable names, or else the usual one below HOME.
func miseFolder(env []string, variable, usual string) string {
	named, _ := environ.LookupIn(env)(variable)
	home, _ := environ.LookupIn(env)("HOME")
	return cmp.Or(named, filepath.Join(home, usual, "mise"))
}

// isShimOfMise is true only of the user's own shims, and not of a program that has taken their name.
func isShimOfMise(path string, env []string) bool {
	return filepath.Dir(path) == filepath.Join(miseFolder(env, "MISE_DATA_DIR", ".local/share"), "shims")
}

// miseSettings returns the files from which a shim learns the version that it stands for. mise fails
// if it can see one of them and cannot read it.
func miseSettings(program Program) []string {
	paths := []string{
		filepath.Join(miseFolder(program.Env, "MISE_CONFIG_DIR", ".config"), "config.toml"),
		filepath.Join(miseFolder(program.Env, "MISE_STATE_DIR", ".local/state"), "trusted-configs"),
	}
	var nearby []string
	for folder := fspath.Target(program.Dir); folder != "/"; folder = filepath.Dir(folder) {
		for name := range strings.FieldsSeq(".tool-versions mise.toml .mise.toml mise.local.toml .mise.local.toml") {
			nearby = append(nearby, filepath.Join(folder, name))
		}
	}
	// A server that can write one of these folders could have put a link there.
	return append(paths, slices.DeleteFunc(nearby, func(path string) bool { return fspath.Target(path) != path })...)
}
