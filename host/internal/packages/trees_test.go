package packages

import (
	"testing"

	"github.com/mooring/mooring/internal/state/lockfile"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestATreeOfModulesMustLeaveNothingToChance(t *testing.T) {
	sound := lockfile.Module{Version: "1.0.0", Integrity: "sha512-x"}
	depending := func(versions string) lockfile.Module {
		return lockfile.Module{Version: "1.0.0", Integrity: "sha512-x", Dependencies: map[string]string{"c": versions}}
	}
	for _, c := range []struct {
		path   string
		module lockfile.Module
		flaw   string
	}{
		{"node_modules/a/node_modules/@s/b", depending("npm:@s/d@^1"), ""},
		{"node_modules/a/node_modules/b", lockfile.Module{InBundle: true}, ""},
		{"node_modules/a", lockfile.Module{Name: "other", Version: "1.0.0", Integrity: "sha512-x"}, "its tree lacks a"},
		{"node_modules/b", lockfile.Module{Version: "1.0.0"}, "b has no version with a hash"},
		{"node_modules/b", lockfile.Module{Version: "file:x", Integrity: "x"}, "b has no version with a hash"},
		{"node_modules/b", depending("github:me/c"), "b has a dependency from git, a URL or a local path"},
		{"node_modules/../../b", sound, "its tree has a module from a local path"},
	} {
		modules := map[string]lockfile.Module{"node_modules/a": sound}
		modules[c.path] = c.module
		expect.Equal(t, flawOfModules(modules, []requirement{{name: "a"}}), c.flaw)
	}
}

func TestRequirementsKeepTheirMarkersAndHashesAndLoseTheirIndex(t *testing.T) {
	const compiled = "--index-url https://r.example\r\n\r\nmy-tool==1.0 \\\r\n    --hash=sha256:a \\\r\n" +
		"    --hash=sha256:b\r\n    # via x\r\nwin==2!3 ; sys_platform == 'win32' \\\n    --hash=sha256:c\n"
	pin := &lockfile.Package{Python: "3.11", Distributions: expect.Value(parseRequirements(compiled))(t)}
	expect.Equal(t, string(formatRequirements(pin.Distributions)),
		"my-tool==1.0 --hash=sha256:a --hash=sha256:b\nwin==2!3 ; sys_platform == 'win32' --hash=sha256:c\n")
	expect.Equal(t, flawOfDistributions(pin, requirement{name: "My_Tool"}), "")
	expect.Equal(t, flawOfDistributions(pin, requirement{name: "other"}), "its tree lacks other")

	pin.Distributions[1].Marker += "\n--index-url x"
	expect.Contains(t, flawOfDistributions(pin, requirement{name: "win"}), "no name and version")
	_, err := parseRequirements("a @ git+https://r.example/a?b==c\n")
	expect.Error(t, err, nil, "from git")
}

func TestTheProgramIsChosenAsNPXChoosesIt(t *testing.T) {
	expect.Equal(t, defaultProgram("@s/pkg", map[string]string{"x": "a.js", "y": "a.js"}), "x")
	expect.Equal(t, defaultProgram("@s/pkg", map[string]string{"x": "a.js", "pkg": "b.js"}), "pkg")
	expect.Equal(t, defaultProgram("pkg", map[string]string{"x": "a.js", "y": "b.js"}), "")
	expect.Equal(t, defaultProgram("pkg", nil), "")

	flags, isNode := nodeFlags("#!/usr/bin/env -S node --no-warnings\r")
	expect.Equal(t, flags, []string{"--no-warnings"})
	expect.Equal(t, isNode, true)
	_, isNode = nodeFlags("#!/bin/sh")
	expect.Equal(t, isNode, false)
}

func TestAnOptionalModuleIsMissedOnlyIfNPMAskedForIt(t *testing.T) {
	modules := map[string]lockfile.Module{
		"node_modules/a":                   {},
		"node_modules/a/node_modules/@s/b": {OptionalDependencies: map[string]string{"@s/here": "1", "@s/there": "1"}},
		"node_modules/@s/here":             {Optional: true},
		"node_modules/@s/there":            {Optional: true},
	}
	isInstalled := func(path string) bool { return !modules[path].Optional }
	expect.Equal(t, droppedModule(modules, isInstalled, "npm http fetch GET 200 https://r.example/a 3ms"), "")
	expect.Equal(t, droppedModule(modules, isInstalled, "GET 503 https://r.example/@s%2fhere 3ms"), "@s/here")
}
