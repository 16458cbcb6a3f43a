package lockfile_test

import (
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/testing/expect"
)

func tree(modules map[string]lockfile.Module) *lockfile.Package {
	return &lockfile.Package{Manager: lockfile.NPM, Request: []string{"a"}, Modules: modules}
}

func TestOnlyALockWithPackagesHasTheVersionThatEarlierReleasesRefuse(t *testing.T) {
	path, lock := filepath.Join(t.TempDir(), "mooring.lock.json"), lockfile.ForPlugins()
	pin := tree(map[string]lockfile.Module{"node_modules/a": {Version: "1", Engines: []byte(`{"node": ">=18"}`)}})
	lock.SetPackage("s", pin, "")
	expect.OK(t, lock.Write(path))
	expect.Contains(t, expect.File(t, path), `"version": 3`, ">=18")
	lock = expect.Value(lockfile.Read(path))(t)
	expect.Equal(t, lock.Package("s").Digest(), pin.Digest())
	expect.Equal(t, lock.PinsServers(), false)

	lock.SetPackage("s", nil, "it comes from git")
	expect.OK(t, lock.Write(path))
	expect.Contains(t, expect.File(t, path), `"version": 2`)

	expect.Written(t, path, `{"version":3,"packages":{"s":null}}`)
	_, err := lockfile.Read(path)
	expect.Error(t, err, nil, "not a lock file")
}

func TestADifferenceNamesEachVersionAndEachReplacedFile(t *testing.T) {
	before, after := lockfile.New(), lockfile.New()
	before.SetPackage("s", tree(map[string]lockfile.Module{
		"node_modules/a": {Version: "1", Integrity: "x"}, "node_modules/@s/b": {Version: "1"},
		"node_modules/c": {Version: "1"},
	}), "")
	after.SetPackage("s", tree(map[string]lockfile.Module{
		"node_modules/a": {Version: "1", Integrity: "y"}, "node_modules/@s/b": {Version: "1"},
		"node_modules/a/node_modules/@s/b": {Version: "2"}, "node_modules/c": {Name: "d", Version: "1"},
	}), "")
	expect.Equal(t, before.Diff(after), []string{
		`changed: the package of server "s" (a -> a)`,
		`changed: package @s/b 1 -> 1, 2 of server "s"`,
		`changed: package a 1 (the same version, with other files) of server "s"`,
		`gone: package c 1 of server "s"`,
		`new: package d 1 of server "s"`,
	})
}
