package config_test

import (
	"strings"
	"testing"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestASecondEntryWithoutAProjectInheritsNoGrantOfOne(t *testing.T) {
	user := block("s", aProgram, `scope = "session"`, `sandbox { write = ["${project()}", "/srv"] }`)
	cfg := newStack(t, user, block("second", aProgram), "").load()
	expect.OK(t, cfg.Validate())
	expect.Equal(t, cfg.Servers[1].Sandbox.Write, []string{"/srv"})
}

func TestALowerLayerOnlyNarrowsASandbox(t *testing.T) {
	sandbox := func(keys string) string {
		if keys == "none" {
			return ""
		}
		return "sandbox {\n" + strings.ReplaceAll(keys, ";", "\n") + "\n}"
	}
	none := []string{}
	for _, c := range []struct {
		scope, upper, lower string
		want                *config.Sandbox
		isRefused           bool
	}{
		{upper: `hosts = ["*"]`, lower: `hosts = ["a.example"]`, want: &config.Sandbox{Hosts: []string{"a.example"}}},
		{upper: `hosts = ["*"]`, lower: `hosts = ["localhost"]`, want: &config.Sandbox{Hosts: none}, isRefused: true},
		{upper: `hosts = ["a.example"]`, lower: `tcp = true`, want: &config.Sandbox{Hosts: []string{"a.example"}}},
		{upper: `hosts = ["a.example"]`, lower: ``, want: &config.Sandbox{Hosts: none}},
		{upper: ``, lower: `hosts = ["a.example"]`, want: &config.Sandbox{Hosts: none}, isRefused: true},
		{upper: `tcp = [443]`, lower: `hosts = ["a.example"]`, want: &config.Sandbox{Hosts: []string{"a.example"}, TCP: []uint16{443}}},
		{upper: `private_home = true`, lower: `private_home = false`, want: &config.Sandbox{PrivateHome: true}},
		{upper: ``, lower: `enabled = false`, want: &config.Sandbox{}, isRefused: true},
		{scope: "user", upper: "none", lower: `enabled = false`, isRefused: true},
		{scope: "user", upper: "none", lower: `write = ["/srv"]; tcp = true`, want: &config.Sandbox{Write: none, AnyTCP: true}, isRefused: true},
		{scope: "user", upper: "none", lower: `read = ["~/.ssh"]`, want: &config.Sandbox{Read: none}, isRefused: true},
		{scope: "user", upper: `enabled = false`, lower: `write = ["/srv"]`, want: &config.Sandbox{Write: []string{"/srv"}}},
	} {
		t.Run(c.upper+" above "+c.lower, func(t *testing.T) {
			scope := ""
			if c.scope != "" {
				scope = `scope = "` + c.scope + `"`
			}
			cfg := newStack(t, "", block("s", aProgram, scope, sandbox(c.upper)), block("s", sandbox(c.lower))).load()
			got := cfg.Servers[0].Sandbox
			expect.Equal(t, got, c.want)
			expect.Equal(t, got != nil && got.Hosts != nil, c.want != nil && c.want.Hosts != nil)
			expect.Equal(t, cfg.Layering.Refused != nil, c.isRefused)
		})
	}
}
