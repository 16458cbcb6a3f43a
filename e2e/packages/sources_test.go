//go:build e2e && linux

package packages

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/registry"
)

func TestASourceDistributionIsBuiltInTheSandbox(t *testing.T) {
	t.Parallel()
	r := uv.start(t)
	for keys, escapes := range map[string]bool{"": true, "sandbox {}": false} {
		m := uv.machine(t, r, keys)
		mark := filepath.Join(m.home, "built")
		expect.Value(r.PublishWheel(registry.Wheel{
			Name: "words", Version: "1.1.0", Files: map[string]string{"words.py": `word = "built"`},
			Build: fmt.Sprintf("try:\n    open(%q, 'w').close()\nexcept OSError:\n    pass", mark),
		}))(t)
		m.run(0, "lock --packages")
		expect.Contains(t, m.run(0, "call greeter_say"), "word=built ")
		expect.Equal(t, expect.Value(filepath.Glob(mark))(t) != nil, escapes)
	}
}

func TestAPackageThatNeedsANewerPythonAsksForIt(t *testing.T) {
	t.Parallel()
	r := uv.start(t)
	expect.Value(r.PublishWheel(registry.Wheel{Name: "modern", Version: "1.0", Python: ">=3.99"}))(t)
	m := uv.machine(t, r)
	m.write(configFile, entry("uvx modern"))
	expect.Contains(t, m.run(3, "lock --packages"), "installing modern: uv venv", "3.99")
	expect.Lacks(t, m.read(lockFile), "modern")
}

func TestAnEntryNamesItsOwnRegistry(t *testing.T) {
	t.Parallel()
	modules, wheels := npm.start(t), uv.start(t)
	modules.RequireToken("")
	env := fmt.Sprintf(`env = { UV_DEFAULT_INDEX = "http://me:%s@%s/simple" }`, token, wheels.Host())
	for _, block := range []string{
		entry("npx -y --registry "+modules.NPM()+" greeter", confined),
		entry("uvx greeter", confined, env),
	} {
		m := newMachine(t)
		m.write(configFile, block)
		m.run(0, "lock --packages")
		expect.Contains(t, m.run(0, "call greeter_say"), "word=hello ")
		expect.Lacks(t, m.read(lockFile), "127.0.0.1", token)
	}
}

func TestAPackageInTheFoldersOwnModulesIsNotFetched(t *testing.T) {
	t.Parallel()
	r := npm.start(t)
	m := npm.machine(t, r, `scope = "session"`)
	m.write("work/node_modules/.bin/greeter", "")
	expect.Contains(t, m.run(0, "lock --packages"), "is not locked: npx takes it from node_modules")
	expect.Contains(t, m.run(2, "update greeter"), "cannot be locked")
	expect.Equal(t, r.Downloads("greeter-1.0.0.tgz"), 0)
}

func TestATamperedOptionalModuleIsNotJustLeftOut(t *testing.T) {
	t.Parallel()
	publish := func(extra string) *registry.Registry {
		r := npm.start(t)
		for _, files := range []map[string]string{
			{"package.json": `{"name":"words","version":"1.1.0","optionalDependencies":{"@s/extra":"1"}}`},
			{"package.json": `{"name":"@s/extra","version":"1.0.0"}`, "index.js": extra},
		} {
			expect.Value(r.PublishModule(files))(t)
		}
		return r
	}
	first, second := npm.machine(t, publish("sound")), npm.machine(t, publish("tampered"))
	first.run(0, "lock --packages")
	second.write(lockFile, first.read(lockFile))
	expect.Contains(t, second.run(3, "lock --packages"), "does not match its hash in the lock")
}

func TestCachedToolsAreThoseOfTheLockedTree(t *testing.T) {
	t.Parallel()
	r := uv.start(t)
	m, teammate := uv.machine(t, r, "lazy = true"), uv.machine(t, r)
	m.run(0, "lock --packages")
	expect.Contains(t, m.run(0, "tools"), "Says hello")
	uv.publishWords(t, r, "1.1.0", "goodbye")
	teammate.run(0, "lock --packages")
	m.write(lockFile, teammate.read(lockFile))
	expect.Contains(t, m.run(0, "tools"), "Says goodbye")
}
