//go:build e2e && linux

package packages

import (
	"fmt"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/registry"
)

const (
	token = "a-token-of-the-registry"
	// confined allows no host that the registry could be at.
	confined = "sandbox {\nprivate_home = true\nhosts = [\"localhost:1\"]\n}"
)

// An ecosystem is npm or uv, with a package greeter that depends on a package words.
type ecosystem struct {
	name, launcher string
	// useRegistry writes the user's own settings.
	useRegistry func(*machine, *registry.Registry)
	// These return the name of the file that they have published.
	publishGreeter func(t *testing.T, r *registry.Registry, version, after string) string
	publishWords   func(t *testing.T, r *registry.Registry, version, word string) string
}

var npm = ecosystem{
	name: "npm", launcher: "npx -y",
	useRegistry: func(m *machine, r *registry.Registry) {
		const settings = "registry=%s\n//%s/:_authToken=%s\nupdate-notifier=false\naudit=false\n"
		m.write(".npmrc", fmt.Sprintf(settings, r.NPM(), r.Host(), token))
	},
	publishGreeter: func(t *testing.T, r *registry.Registry, version, after string) string {
		const manifest = `{"name":"greeter","version":%q,"bin":{"greeter":"server.js"},"dependencies":{"words":"^1"}}`
		return expect.Value(r.PublishModule(map[string]string{
			"package.json": fmt.Sprintf(manifest, version), "server.js": expect.File(t, "testdata/server.js") + after,
		}))(t)
	},
	publishWords: func(t *testing.T, r *registry.Registry, version, word string) string {
		return expect.Value(r.PublishModule(map[string]string{
			"package.json": fmt.Sprintf(`{"name":"words","version":%q}`, version),
			"index.js":     fmt.Sprintf("exports.word = %q", word),
		}))(t)
	},
}

var uv = ecosystem{
	name: "uv", launcher: "uvx",
	useRegistry: func(m *machine, r *registry.Registry) {
		const settings = "python-downloads = \"never\"\n[[index]]\nurl = \"http://me:%s@%s/simple\"\ndefault = true\n"
		m.write(".config/uv/uv.toml", fmt.Sprintf(settings, token, r.Host()))
	},
	publishGreeter: func(t *testing.T, r *registry.Registry, version, after string) string {
		return expect.Value(r.PublishWheel(registry.Wheel{
			Name: "greeter", Version: version, Requires: []string{"words>=1,<2"}, Program: "greeter:main",
			Files: map[string]string{"greeter/__init__.py": expect.File(t, "testdata/server.py") + after},
		}))(t)
	},
	publishWords: func(t *testing.T, r *registry.Registry, version, word string) string {
		files := map[string]string{"words.py": fmt.Sprintf("word = %q", word)}
		return expect.Value(r.PublishWheel(registry.Wheel{Name: "words", Version: version, Files: files}))(t)
	},
}

// start returns a registry that wants the token, and has version 1.0.0 of both packages, whose word is hello.
func (e ecosystem) start(t *testing.T) *registry.Registry {
	r := registry.Start()
	t.Cleanup(r.Close)
	r.RequireToken(token)
	e.publishGreeter(t, r, "1.0.0", "")
	e.publishWords(t, r, "1.0.0", "hello")
	return r
}

// machine returns one whose entry runs greeter from a registry.
func (e ecosystem) machine(t *testing.T, r *registry.Registry, keys ...string) *machine {
	m := newMachine(t)
	e.useRegistry(m, r)
	m.write(configFile, entry(e.launcher+" greeter --loud", keys...))
	return m
}

// inEachEcosystem runs a test for npm and for uv.
func inEachEcosystem(t *testing.T, test func(*testing.T, ecosystem)) {
	t.Parallel()
	for _, e := range []ecosystem{npm, uv} {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			test(t, e)
		})
	}
}

// withAndWithoutSandbox runs a test in each ecosystem, with the keys of an entry that is confined and without.
func withAndWithoutSandbox(t *testing.T, test func(t *testing.T, e ecosystem, keys string)) {
	inEachEcosystem(t, func(t *testing.T, e ecosystem) {
		for name, keys := range map[string]string{"unconfined": "", "confined": confined} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, e, keys)
			})
		}
	})
}
