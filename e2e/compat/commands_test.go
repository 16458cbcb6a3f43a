//go:build e2e

package compat_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// wording matches a transcript's checks of what a command says. Those of what it must not say, such as a secret, stay.
var wording = regexp.MustCompile(`(?m)^(\[\S+\] )?(stdout |stderr |cmp stdout |! stderr \.$).*`)

// changed matches the steps that now do something else on purpose. To suggest only a tool that exists, a call
// with a mistyped prefix starts the server that was probably meant. A lock of version 1 pins no instructions,
// so its check finds them new. A folder's config no longer hides the user's, so it does not stop an import or an install.
var changed = regexp.MustCompile(
	`(?m)^(exits 2 call othr_echo|exits 0 -c filtered.hcl lock --check|exits 2 import\nexits 2 agent install zed)$`)

// forEntries matches the checks that an entry for each server has changed. New entries are lazy and have scope
// "session", those for one folder are imported, and the arguments of a combined entry are in another order.
var forEntries = regexp.MustCompile(
	`(?m)^(grep '(scope \+= "project"|required \+= false|"--expose", "fs").*|! stdout one-project)$`)

// upgrade keeps the current command from the servers that the release did not start. An edit would count the tools
// of entries that are on no test server, and a mistyped prefix asks the nearest server for a suggestion.
// A combined entry with settings of its owner's is kept only with --replace. A script names the config in its folder.
var upgrade = strings.NewReplacer(
	"exec mooring agent install windsurf ", "exec mooring agent install --no-check --replace windsurf ",
	"exec mooring import ", "exec mooring import --no-check ",
	"exec mooring agent install ", "exec mooring agent install --no-check ",
	"call othr_echo", "call nobodys_echo",
	"cp stdout mooring.hcl\n", "cp stdout mooring.hcl\nenv MOORING_CONFIG=mooring.hcl\n",
	"server \"inner\" {\n  command = \"mooring\"\n  args    = [", "server \"inner\" {\n  command = \"mooring\"\n  args    = [\"--no-worker\", \"-c\", \"mooring.hcl\", ",
)

// TestCommandsKeepTheirExitCodesAndJSONFields runs the release's transcripts, and those in testdata, with both binaries.
func TestCommandsKeepTheirExitCodesAndJSONFields(t *testing.T) {
	t.Parallel()
	dir, upgraded := t.TempDir(), t.TempDir()
	copyWithoutWording(t, released.path(t, "cmd/mooring/internal/cli/testdata"), dir)
	copyWithoutWording(t, "testdata", dir)
	for _, file := range matching(t, filepath.Join(dir, "*.txtar")) {
		expect.Written(t, filepath.Join(upgraded, filepath.Base(file)), upgrade.Replace(expect.File(t, file)))
	}

	var printed sync.Map // the release's JSON, by step
	t.Run("released", func(t *testing.T) {
		runTranscripts(t, released, dir, func(_ *testscript.TestScript, step, stdout string) {
			if strings.HasPrefix(stdout, "{") && json.Valid([]byte(stdout)) {
				printed.Store(step, stdout)
			}
		})
	})
	t.Run("current", func(t *testing.T) {
		runTranscripts(t, current, upgraded, func(ts *testscript.TestScript, step, stdout string) {
			before, ok := printed.Load(step)
			if !ok {
				return
			}
			lost, err := lostFields(before.(string), stdout)
			ts.Check(err)
			if len(lost) > 0 {
				ts.Fatalf("the output lacks %q", lost)
			}
		})
	})
	if _, ok := printed.Load("json_commands 1"); !ok {
		t.Error("the release's JSON was not recorded, so none was compared")
	}
}

func copyWithoutWording(t *testing.T, from, to string) {
	for _, file := range matching(t, filepath.Join(from, "*.txtar")) {
		archive := expect.Value(txtar.ParseFile(file))(t)
		for _, dropped := range []*regexp.Regexp{changed, forEntries, wording} {
			archive.Comment = dropped.ReplaceAll(archive.Comment, nil)
		}
		expect.Written(t, filepath.Join(to, filepath.Base(file)), string(txtar.Format(archive)))
	}
}

func TestAnInterruptedCallKeepsItsExitCode(t *testing.T) {
	t.Parallel()
	for _, from := range []tree{released, current} {
		server := testserver.Start(t, testserver.Stdio)
		cmd := newUser(t, server.Entry("s")).command(from, "call", "s_wait", "--json")
		expect.OK(t, cmd.Start())
		server.Await("waiting", 1)
		expect.OK(t, cmd.Process.Signal(os.Interrupt))
		expect.Error(t, cmd.Wait(), nil, "exit status 130")
	}
}
