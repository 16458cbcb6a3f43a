//go:build e2e && linux

package release_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

// inCheckout returns the absolute path of the one file that a pattern matches.
func inCheckout(t *testing.T, pattern string) string {
	t.Helper()
	matches := expect.Value(filepath.Glob("../../" + pattern))(t)
	if len(matches) != 1 {
		t.Fatalf("%s matches %q; run make e2e-release", pattern, matches)
	}
	return expect.Value(filepath.Abs(matches[0]))(t)
}

// A shell runs commands in a folder outside the checkout.
type shell struct {
	t   *testing.T
	dir string
	env []string
}

// builder has this machine's environment, and with it its toolchain and caches.
func builder(t *testing.T) shell { return shell{t, t.TempDir(), os.Environ()} }

// newUser has an empty home folder, and no variable but PATH.
func newUser(t *testing.T) shell {
	home := t.TempDir()
	return shell{t, home, []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}}
}

func (s shell) path(name string) string { return filepath.Join(s.dir, name) }

// run returns the output of a command that must succeed.
func (s shell) run(name string, args ...string) string {
	s.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(s.t.Context(), name, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%v: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

const note = "High water is at noon."

// withServer returns a new user who has a note, and a config for the reference filesystem server.
func withServer(t *testing.T) shell {
	user := newUser(t)
	server := inCheckout(t, "e2e/reference/node_modules/.bin/mcp-server-filesystem")
	expect.Written(t, user.path("note.txt"), note)
	expect.Written(t, user.path("mooring.hcl"), fmt.Sprintf("server \"fs\" {\ncommand = %q\nargs = [\".\"]\nconnect_timeout = \"2m\"\n}\n", server))
	return user
}

// doesTheMainJob has an installed command import a real server's tools and call one.
func doesTheMainJob(t *testing.T, mooring string) {
	t.Helper()
	user := withServer(t)
	user.run(mooring, "trust", "--yes")
	expect.Contains(t, user.run(mooring, "tools"), "fs_read_text_file")
	expect.Equal(t, user.run(mooring, "call", "fs_read_text_file", "path=note.txt"), note)
	runsTheReadmesStart(t, mooring)
}

// runsTheReadmesStart does so for somebody whose agent has the reference filesystem server.
func runsTheReadmesStart(t *testing.T, mooring string) {
	t.Helper()
	user := newUser(t)
	agentFile, server := user.path(".claude.json"), inCheckout(t, "e2e/reference/node_modules/.bin/mcp-server-filesystem")
	expect.Written(t, agentFile, fmt.Sprintf(`{"mcpServers":{"fs":{"command":%q,"args":["."]}}}`, server))
	_, start, _ := strings.Cut(expect.File(t, inCheckout(t, "README.md")), "```sh\n")
	start, _, _ = strings.Cut(start, "```")
	printed := user.run("sh", "-ec", fmt.Sprintf("mooring() { %q \"$@\"; }\n%s", mooring, start))
	expect.Contains(t, printed, "fs ", "claude-code")
	expect.Contains(t, user.run(mooring, "tools"), "fs_read_text_file")
	expect.Contains(t, expect.File(t, agentFile), mooring)
}

func hasVersion(t *testing.T, mooring, version string) {
	t.Helper()
	expect.Contains(t, newUser(t).run(mooring, "--version"), version)
}

// hasCompletions compares installed files, by shell, with what the command prints.
func hasCompletions(t *testing.T, mooring, root string, files map[string]string) {
	t.Helper()
	for name, file := range files {
		expect.Equal(t, strings.TrimSpace(expect.File(t, filepath.Join(root, file))), newUser(t).run(mooring, "completion", name))
	}
}
