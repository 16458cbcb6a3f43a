//go:build e2e && linux

package packages

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/admin"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/plugins/bundled"
)

func TestATrialWritesItsPackageOnlyWhenItIsCommitted(t *testing.T) {
	r := uv.start(t)
	m := uv.machine(t, r)
	for _, variable := range m.command().Env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(m.home, ".config"))
	opts := host.Options{Plugins: bundled.Plugins(), StateDir: t.TempDir()}
	try := func(keys string) *admin.Trial {
		m.write(configFile, entry("uvx greeter", keys)+`server "other" { command = "missing" }`)
		cfg := expect.Value(config.Load(filepath.Join(m.home, configFile)))(t)
		return expect.Value(admin.Try(t.Context(), cfg, "greeter", opts))(t)
	}
	free, sandboxed := try(""), try(confined)
	expect.Equal(t, len(free.Tools), 1)
	expect.Equal(t, sandboxed.Tools, free.Tools)
	expect.Equal(t, expect.Value(filepath.Glob(filepath.Join(m.home, lockFile)))(t), nil)

	uv.publishWords(t, r, "1.1.0", "goodbye")
	expect.Equal(t, try("").Tools["say"] == free.Tools["say"], false)
	expect.OK(t, sandboxed.Commit())
	expect.Contains(t, m.read(lockFile), `"only_plugins": true`)
	expect.Equal(t, try("").Tools, free.Tools)
}
