//go:build e2e

package compat_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const needsApproval = `approval = "always"`

func TestReleasedTransportsCarryACall(t *testing.T) { eachRelease(t, transportsCarryACall) }

func transportsCarryACall(t *testing.T, release tree) {
	transports := map[testserver.Kind]string{
		testserver.Stdio:       "stdio",
		testserver.StdioModern: "stdio",
		testserver.HTTP:        "streamablehttp",
		testserver.HTTPModern:  "streamablehttp",
		testserver.SSE:         "sse",
	}
	testserver.Each(t, func(t *testing.T, kind testserver.Kind) {
		server := testserver.Start(t, kind)
		plugins := []string{transports[kind], "approval-tty"}
		entry := server.Entry("s", needsApproval, fmt.Sprintf("transport %q {}", transports[kind]))
		u := newUser(t, release.plugins(t, plugins...)+entry)

		u.callAtTerminal(release, plugins, "n", 4)
		server.Expect("call echo", 0)
		expect.Contains(t, u.callAtTerminal(release, plugins, "y", 0), `"structuredContent":{"text":"hello"}`)
		server.Expect("call echo", 1)
	}, slices.Collect(maps.Keys(transports))...)
}

func TestAReleasedOAuthPluginLogsInAndRefreshes(t *testing.T) {
	eachRelease(t, oauthLogsInAndRefreshes)
}

func oauthLogsInAndRefreshes(t *testing.T, release tree) {
	provider := startIssuer(t)
	plugins := []string{"oauth-cimd", "streamablehttp", "approval-tty"}
	u := newUser(t, release.plugins(t, plugins...)+provider.entry("s", needsApproval))

	u.run(current, 0, "login", "s", "--interactive")
	u.callAtTerminal(release, plugins, "y", 0)
	provider.expire()
	u.callAtTerminal(release, plugins, "y", 0)
	provider.server.Expect("call echo", 2)
	expect.Equal(t, provider.history(), []string{"register", "registered presents a-code", "registered presents refresh-1"})
}

// callAtTerminal calls s_echo with the new binary, answers the question of approval, and returns the result.
// While the question is open, the host must be running the release's binary of each of plugins, and no bundled one.
func (u *user) callAtTerminal(release tree, plugins []string, answer string, code int) string {
	t := u.t
	t.Helper()
	var screen, result expect.Buffer
	cmd := u.command(current, "call", "s_echo", "text=hello", "--json")
	cmd.Stdout = &result
	terminal := expect.Value(pty.Start(cmd))(t)
	defer terminal.Close()
	closed := make(chan struct{})
	go func() {
		_, _ = io.Copy(&screen, terminal) // On Linux, the end of a terminal is an error.
		close(closed)
	}()
	await.Until(t, "approval is asked for", func() bool {
		select {
		case <-closed:
			t.Fatalf("the command ended without asking:\n%s", &screen)
		default:
		}
		return strings.Contains(screen.String(), "deny: ")
	})

	var running []string
	for pid := range await.Descendants(cmd.Process.Pid) {
		program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid)) // It may have ended.
		running = append(running, program)
	}
	isRunning := func(binary string) bool {
		return slices.Contains(running, expect.Value(filepath.EvalSymlinks(binary))(t))
	}
	for _, name := range plugins {
		if !isRunning(release.path(t, "bin/mooring-plugin-"+name)) {
			t.Errorf("the release's %s is not among %q", name, running)
		}
	}
	if isRunning(cmd.Path) {
		t.Errorf("a bundled plugin is among %q", running)
	}

	fmt.Fprintln(terminal, answer)
	await.Next(t, closed)
	err := cmd.Wait()
	if cmd.ProcessState.ExitCode() != code {
		t.Fatalf("got %v, want exit code %d:\n%s", err, code, &screen)
	}
	return result.String()
}

func TestTheFirstOAuthPluginIsRefusedOnlyForPeople(t *testing.T) {
	t.Parallel()
	provider := startIssuer(t)
	entries := provider.entry("s", `scope = "project"`) + provider.entry("people", `scope = "user"`)
	u := newUser(t, first.plugins(t, "oauth-cimd")+entries)
	u.run(current, 0, "login", "s", "--interactive")
	u.run(current, 0, "call", "s_echo")
	for _, args := range [][]string{{"call", "people_echo"}, {"login", "people", "--interactive", "--user", "ann"}} {
		_, stderr := u.run(current, 3, args...)
		expect.Contains(t, stderr, `"oauth-cimd"`, "does not declare that it keeps logins apart")
	}
	provider.server.Expect("call echo", 1)
}

func TestTheReleasedSecretStoreGivesASecret(t *testing.T) {
	t.Parallel()
	const store = `secrets "command" { run = ["cat"] }` + "\n"
	key := filepath.Join(t.TempDir(), "key")
	expect.Written(t, key, "from-the-store")
	entry := testserver.Start(t, testserver.Stdio).Entry("s", fmt.Sprintf(`env = { KEY = secret("command", %q) }`, key))
	u := newUser(t, released.plugins(t, "secrets-command")+store+entry)

	inspection, _ := u.run(current, 0, "call", "s_inspect")
	expect.Contains(t, inspection, "KEY=from-the-store")
	plugin, _ := u.run(current, 0, "plugin", "list", "secrets-command")
	expect.Contains(t, plugin, released.path(t, "bin"))
}

func TestTheReleasedPolicyJudgesCallsAndResults(t *testing.T) {
	t.Parallel()
	const card = "4111111111111111"
	server := testserver.Start(t, testserver.Stdio)
	entry := server.Entry("s", fmt.Sprintf("env = { NUMBER = %q }", card))
	u := newUser(t, released.plugins(t, "cards")+"policy \"cards\" {}\n"+entry)

	u.run(current, 4, "call", "s_echo", "text="+card)
	server.Expect("call echo", 0)
	inspection, _ := u.run(current, 0, "call", "s_inspect")
	expect.Contains(t, inspection, "NUMBER=")
	expect.Lacks(t, inspection, card)
}

func TestAPluginThatTheReleaseSyncedIsUpToDate(t *testing.T) {
	t.Parallel()
	vendor := httptest.NewServer(http.FileServer(http.Dir(released.path(t, "bin"))))
	defer vendor.Close()
	sum := sha256.Sum256([]byte(expect.File(t, released.path(t, "bin/mooring-plugin-cards"))))
	block := fmt.Sprintf("plugin \"cards\" {\nsource = %q\nversion = \"1.0.0\"\nsha256 = \"%x\"\n}\n",
		vendor.URL+"/mooring-plugin-cards?v={version}", sum)
	u := newUser(t, block+"policy \"cards\" {}\n"+testserver.Start(t, testserver.Stdio).Entry("s"))

	before, _ := u.run(released, 0, "plugin", "sync", "--json")
	after, _ := u.run(current, 0, "plugin", "sync", "--json")
	expect.Contains(t, after, `"name":"cards"`, `"version"`, `"path"`, `"sha256"`, `"changed":false`)
	expect.Equal(t, len(expect.Value(lostFields(before, after))(t)), 0)
	u.run(current, 0, "call", "s_echo")
}
