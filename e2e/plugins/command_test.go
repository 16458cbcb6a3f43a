//go:build unix && !race

package plugins_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/plugin/launch"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testplugin"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func TestListShowsEachState(t *testing.T) {
	m := newMachine(t)
	m.run("mooring plugin list", 0, "stdio", "bundled", m.folder)
	expect.Equal(t, m.states(), map[string]string{})

	m.drop("pinned", "stale", "spare", "new")
	m.write("open")
	m.run("chmod 777 open", 0)
	m.write("mooring.lock.json", `{"version": 1}`)
	m.write("mooring.hcl",
		fmt.Sprintf(`plugin "pinned" { sha256 = %q }`, expect.Value(launch.Checksum(os.Args[0]))(t)),
		fmt.Sprintf(`plugin "stale" { sha256 = %q }`, strings.Repeat("0", 64)),
		`plugin "open" { path = "open" }`, `approver "new" {}`, entry("s", "https://mcp.invalid", "absent"))
	expect.Equal(t, m.states(), map[string]string{
		"pinned": "verified", "stale": "changed", "spare": "unpinned", "new": "unlocked", "open": "refused", "absent": "missing",
	})
	m.run("mooring plugin list", 0, "chmod o-w", "mooring plugin install FILE")
	m.run("mooring plugin list spare", 0, "1.2.3")
	m.run("mooring plugin list new", 3, "the lock has no checksum")
}

func TestListDescribesOnePlugin(t *testing.T) {
	m := newMachine(t)
	m.drop("good", "bad-schema")
	text := strings.Join(strings.Fields(m.run("mooring plugin list good", 0)), " ")
	expect.Contains(t, text, "good 1.2.3", "auth, contract version 1", "token string required, secret What to send",
		`header string default "Authorization"`, "retry.pin string secret", "approval, contract version 1, no settings")
	m.run("mooring plugin list good --json", 0, `"version":"1.2.3"`, `"kinds":[{"kind":"auth","version":1,"settings":{`)
	m.run("mooring plugin list bad-schema", 3, "its settings schema is invalid")
	m.run("mooring plugin list goof", 2, `did you mean "good"?`)
	m.run("mooring plugin lisp", 2, "unknown command")
	m.run("mooring __complete plugin list ''", 0, "good\n")
}

func TestInstall(t *testing.T) {
	m := newMachine(t)
	m.write("mooring-plugin-x", "#!/bin/first")
	m.write("x_linux.bin", "#!/bin/second")
	sum := expect.Value(launch.Checksum(filepath.Join(m.dir, "mooring-plugin-x")))(t)
	path := launch.InFolder(m.folder, "x")
	m.run("mooring plugin install mooring-plugin-x --sha256 "+sum, 0, path, sum)

	m.run("mooring plugin install x_linux.bin --name x --sha256 "+sum, 1, "and not "+sum)
	m.run("mooring plugin install x_linux.bin", 2, "--name")
	m.run("mooring plugin install x_linux.bin --name ../x", 2, "is not a plugin's name")
	m.run("mooring plugin install x_linux.bin --name stdio", 2, `plugin "stdio" { path = "x_linux.bin" }`)
	m.run("mooring plugin install absent", 2, "does not exist")
	m.run("mooring plugin install .", 2, "is not a file")
	m.run("mkdir -m 777 open && MOORING_PLUGIN_DIR=open mooring plugin install mooring-plugin-x", 2, "anyone can write to")
	expect.Equal(t, expect.File(t, path), "#!/bin/first\n")

	m.write("mooring.hcl", fmt.Sprintf(`plugin "x" { sha256 = %q }`, sum), entry("s", "https://mcp.invalid", "x"))
	m.run("mooring plugin install x_linux.bin --name x", 1, "is pinned to another program, so nothing was installed")
	expect.Equal(t, expect.File(t, path), "#!/bin/first\n")
	sum = expect.Value(launch.Checksum(filepath.Join(m.dir, "x_linux.bin")))(t)
	m.write("mooring.hcl", fmt.Sprintf(`plugin "x" { sha256 = %q }`, sum), entry("s", "https://mcp.invalid", "x"))
	m.run("mooring plugin install x_linux.bin --name x", 0)
	expect.Equal(t, expect.File(t, path), "#!/bin/second\n")

	m.write("mooring.hcl", `plugin_dir = "own"`, entry("s", "https://mcp.invalid", "x"))
	m.run("MOORING_PLUGIN_DIR=other mooring plugin install mooring-plugin-x --json", 0, `"path":"`+m.dir+`/own/mooring-plugin-x"`)
}

func TestPluginTestPassesAGoodBinary(t *testing.T) {
	m := newMachine(t)
	testplugin.Link(t, m.dir, "good")
	m.run("mooring plugin test mooring-plugin-good", 0, "skip  auth:", "it needs settings: token; give --settings", "pass  approval:", " 0 failed")
	m.write("settings.json", `{"token": "t"}`)
	m.run("mooring plugin test mooring-plugin-good --kind auth --settings @settings.json", 0, " 0 failed, 0 skipped")
	m.run("mooring plugin test mooring-plugin-good --kind other", 2, "--kind is")
}

func TestPluginTestWithSkippedChecksIsNotAPass(t *testing.T) {
	m := newMachine(t)
	testplugin.Link(t, m.dir, "good")
	m.run("mooring plugin test mooring-plugin-good --kind auth 2>/dev/null | tail -1", 0, "INCOMPLETE: ", "9 skipped")
	m.run("mooring plugin test mooring-plugin-good --kind auth --strict", 1, "INCOMPLETE: ")
	m.run("mooring plugin test mooring-plugin-good --kind auth --strict --json", 1, `{"result":"incomplete",`)
	m.run(`mooring plugin test mooring-plugin-good --kind auth --strict --settings '{"token": "t"}'`, 0, " 0 skipped")
	m.run("mooring plugin test mooring-plugin-good --kind auth --json", 0, `{"result":"incomplete",`)
	m.run("mooring plugin test mooring-plugin-good --kind approval --json", 0, `{"result":"pass",`)
	m.run("mooring plugin test absent --json", 1, `{"result":"fail",`)
}

func TestPluginTestQuotesNoSecretThatDoesNotFit(t *testing.T) {
	m := newMachine(t)
	testplugin.Link(t, m.dir, "good")
	m.write("settings.json", `{"token": "t", "retry": [{"pin": "`+token+`"}]}`)
	expect.Lacks(t, m.run("mooring plugin test mooring-plugin-good --kind auth --settings @settings.json", 1, "retry", `want "object"`), token)
}

func TestPluginTestTriesATransportWithAServer(t *testing.T) {
	m := newMachine(t)
	for _, name := range []string{"stdio", "streamablehttp"} {
		expect.OK(t, launch.Install(filepath.Join(m.dir, name), []byte("#!/bin/sh\nexec mooring --mooring-plugin="+name)))
	}
	m.run("mooring plugin test stdio", 0, "give --url, or a command after --")
	m.run(fmt.Sprintf("mooring plugin test stdio -- %q --testserver", expect.Value(os.Executable())(t)), 0, " 0 failed, 0 skipped")
	m.run("mooring plugin test streamablehttp --url "+testserver.Start(t, testserver.HTTP).URL, 0, " 0 failed, 0 skipped")
}

func TestPluginTestFailsAPluginThatKeepsTheLimitOfItsLibrary(t *testing.T) {
	m := newMachine(t)
	m.run("mooring plugin test "+testplugin.Link(t, m.dir, "default-limit"), 1, "lift its gRPC library's limit")
}

func TestPluginTestFailsAWrongBinary(t *testing.T) {
	for _, c := range []struct{ part, flags, check, detail string }{
		{"quits", "", "it answers the handshake", "not a Mooring plugin"},
		{"crashes", "--pass-env 'LIC*'", "it answers the handshake", "no licence for Ada"},
		{"clings", "", "it exits when its stdin ends", "it had to be killed"},
		{"nameless", "", "it describes itself", "a name"},
		{"newer", "", "it speaks this Mooring's version of the contract", "upgrade Mooring"},
		{"bad-schema", "", "its settings fit a valid schema", "the schema is invalid"},
		{"default-limit", "--strict", "it judges a result of 5 MiB", "larger than max"},
		{"bare", "", "its credentials are valid headers", "lacks a method"},
		{"good", `--kind auth --settings '{"token": "` + token + `", "act": "die"}'`, "its credentials are valid headers", "dying with REDACTED"},
	} {
		t.Run(c.part, func(t *testing.T) {
			m := newMachine(t)
			line := fmt.Sprintf("LICENCE=Ada mooring plugin test --json %q %s", testplugin.Link(t, m.dir, c.part), c.flags)
			var report struct {
				Checks []struct{ Name, Result, Detail string }
			}
			expect.OK(t, json.Unmarshal([]byte(m.run(line, 1)), &report))
			for _, check := range report.Checks {
				if check.Result == "fail" {
					expect.Equal(t, check.Name, c.check)
					expect.Contains(t, check.Detail, c.detail)
					return
				}
			}
			t.Errorf("no check failed: %+v", report)
		})
	}
}
