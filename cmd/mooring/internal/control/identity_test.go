package control

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestTheDigestCoversWhatServersTakeFromOutside(t *testing.T) {
	cfg := expect.Value(config.Parse(filepath.Join(t.TempDir(), "mooring.hcl"), []byte(`
	server "s" {
		command = "x"
		cwd = "${CWD}"
		pass_env = ["PASSED_*", "LANG"]
		env_file = "vars"
	}
	server "web" {
		url = "https://example.com"
		auth "oauth" { client_secret = "${SETTING}" }
	}
	server "off" {
		command = "${DISABLED}"
		enabled = false
	}
	server "own" {
		command = "${OF_A_SESSION}"
		scope = "session"
	}
	plugin "p" { env = { A = "${PLUGIN}" } }
	client "c" { token = "${CLIENT}" }`)))(t)
	const byHand Place = ""
	identity, command := func() Identity { return IdentityOf(cfg) }, Request{}
	differs := func(worker Identity, place Place) bool {
		return worker.Difference(cfg, Claim{Stamp: StampOf(cfg), Environ: os.Environ(), Covers: command.Covers}, place) != ""
	}
	const always, ifStartedByItself, never = "true true", "false true", "false false"
	for name, want := range map[string]string{
		"CWD": always, "PASSED_ON": always, "LANG": always, "SETTING": always, "PLUGIN": always,
		"TZ": ifStartedByItself, "HTTPS_PROXY": ifStartedByItself,
		"DISABLED": never, "CLIENT": never, "OLDPWD": never, "OF_A_SESSION": never,
	} {
		before := identity()
		t.Setenv(name, "changed")
		expect.Equal(t, fmt.Sprint(name, " ", differs(before, byHand), differs(before, "b1")), name+" "+want)
	}
	before := identity()
	expect.Written(t, cfg.Abs("vars"), "A=b")
	expect.Equal(t, differs(before, byHand), true)

	command.Servers = []string{"web"}
	expect.Equal(t, differs(before, byHand), false)
}
