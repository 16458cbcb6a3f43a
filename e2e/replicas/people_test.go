//go:build e2e && unix

package replicas_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mooring/mooring/e2e/oauth/rig"
	"github.com/mooring/mooring/internal/testing/expect"
)

// A person has the TypeScript SDK's client and Chromium, in e2e/oauth/people.mjs.
type person struct {
	t        *testing.T
	name     string
	actions  io.Writer
	outcomes *bufio.Reader
}

// startPeople returns a function that gives each by name.
func startPeople(t *testing.T, endpoint string) func(name string) person {
	cmd := rig.Node("people.mjs", expect.Value(exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")))(t), endpoint)
	cmd.Env, cmd.Stderr = append(os.Environ(), "HOME="+t.TempDir(), "XDG_CONFIG_HOME=", "XDG_CACHE_HOME="), t.Output()
	actions, outcomes := expect.Value(cmd.StdinPipe())(t), bufio.NewReader(expect.Value(cmd.StdoutPipe())(t))
	expect.OK(t, cmd.Start())
	t.Cleanup(func() {
		_ = actions.Close()
		_ = cmd.Wait()
	})
	return func(name string) person { return person{t, name, actions, outcomes} }
}

// do ends the test unless the outcome has the words.
func (p person) do(action, argument string, words ...string) (outcome string) {
	p.t.Helper()
	expect.OK(p.t, json.NewEncoder(p.actions).Encode([]string{p.name, action, argument}))
	expect.OK(p.t, json.Unmarshal(expect.Value(p.outcomes.ReadBytes('\n'))(p.t), &outcome))
	if expect.Contains(p.t, outcome, words...); p.t.Failed() || strings.HasPrefix(outcome, "failed: ") && words == nil {
		p.t.Fatalf("%s: %s %s: %s", p.name, action, argument, outcome)
	}
	return outcome
}

// look checks that their page fits a phone and a desktop, that its script has run well, and that it has no raw error.
// If $PICTURES names a folder, it saves pictures there.
func (p person) look(name string) {
	p.t.Helper()
	var path string
	if dir := os.Getenv("PICTURES"); dir != "" {
		path = filepath.Join(dir, name)
	}
	expect.Equal(p.t, p.do("inspect", path), "")
	expect.Lacks(p.t, p.do("text", ""), `server "`, "context deadline", "dial tcp", "EOF", "HTTP ", "unauthorized_client", "access_denied")
}

// askForLink has their agent call the tool for signing in.
func (p person) askForLink() string {
	p.t.Helper()
	return regexp.MustCompile(`http\S+`).FindString(p.do("call", "notes_sign_in", "/account/link/"))
}
