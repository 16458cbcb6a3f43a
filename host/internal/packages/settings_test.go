package packages

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

func TestAFoldersSettingsOpenNoHostAndReachNoVariableOfTheUser(t *testing.T) {
	home, folder := t.TempDir(), t.TempDir()
	expect.Written(t, filepath.Join(home, ".npmrc"),
		"@ours:registry = \"https://ours.example/\"\n"+
			"//ours.example/:_authToken=${NPM_TOKEN} ; ours\n# registry=https://no")
	expect.Written(t, filepath.Join(folder, ".npmrc"),
		"registry=https://theirs.example/\n//theirs.example/:_authToken=${NPM_TOKEN}\n"+
			"userconfig=/theirs\nignore-scripts=true")
	n := npm{request: new(Request), entry: Entry{
		Command: &sdk.Command{Sandbox: new(sdk.Sandbox)}, SettingsDir: folder,
		UserEnv: []string{
			"HOME=" + home, "USERPROFILE=" + home, "NPM_TOKEN=the-users-token", "npm_config_call=x", "B=c",
		},
	}}
	w := &workshop{store: &Store{Redactor: new(redact.Redactor)}, entry: n.entry}
	a := n.access(w)
	expect.Equal(t, a.addresses, []string{npmRegistry, "https://ours.example/"})
	variables := strings.Join(a.variables, "\n")
	expect.Contains(t, variables, "NPM_TOKEN=the-users-token", "npm_config_registry=https://theirs.example/")
	expect.Lacks(t, variables, "_authToken", "/theirs\n", "npm_config_call", "B=c")
	ofScripts := strings.Join(n.accessOfScripts(w).variables, "\n")
	expect.Contains(t, ofScripts, "npm_config_ignore-scripts=true")
	expect.Lacks(t, ofScripts, "the-users-token", ".npmrc")
}

func TestOnlyTheInstallersCopyOfASandboxGetsTheRegistry(t *testing.T) {
	addresses := []string{npmRegistry, "http://me:token@127.0.0.1:4873/npm/", "https://*.example", "::"}
	own := &sdk.Sandbox{Hosts: make([]string, 0, 10)}
	wider := granting(own, nil)
	allowRegistries(t.Context(), wider, addresses, nil)
	expect.Equal(t, wider.Hosts, []string{"registry.npmjs.org:443", "127.0.0.1:4873"})
	expect.Equal(t, own.Hosts[:1], []string{""})

	byPort := new(sdk.Sandbox)
	allowRegistries(t.Context(), byPort, addresses[:2], []string{"HTTPS_PROXY=proxy.example:3128"})
	expect.Equal(t, byPort, &sdk.Sandbox{TCP: []uint16{443, 4873, 3128}})
}
