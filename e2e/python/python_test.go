//go:build e2e

// Package python_test runs Mooring against the official Python SDK and FastMCP.
package python_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/e2e/internal/peer"
	"github.com/mooring/mooring/e2e/oauth/rig"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
	"github.com/mooring/mooring/plugins/bundled"
)

const revision = "2025-11-25"

func TestMain(m *testing.M) {
	bundled.Main()
	testserver.Main()
	if os.Getenv("E2E_PYTHON") == "" {
		fmt.Fprintln(os.Stderr, "Run these tests with: make e2e-python")
		os.Exit(2)
	}
	os.Exit(m.Run())
}

func python(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(os.Getenv("E2E_PYTHON"), args...)
	cmd.Env = peer.Environment(t)
	return cmd
}

func stdio(t *testing.T, script string) string {
	return peer.Stdio(t, os.Getenv("E2E_PYTHON"), expect.Value(filepath.Abs(script))(t), "stdio")
}

func TestServers(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ script, argument, transport string }{
		{"mcp_server.py", "stdio", "stdio"},
		{"mcp_server.py", "http", "streamablehttp"},
		{"mcp_server.py", "sse", "sse"},
		{"fastmcp_server.py", "stdio", "stdio"},
		{"fastmcp_server.py", "http", "streamablehttp"},
	} {
		t.Run(test.script+" "+test.argument, func(t *testing.T) {
			t.Parallel()
			entry := stdio(t, test.script)
			if test.argument != "stdio" {
				entry = fmt.Sprintf("url = %q", peer.Listen(t, python(t, test.script, test.argument)))
			}
			peer.Try(t, entry, test.transport, revision)
		})
	}
}

func TestTheClientUsesBothEndpoints(t *testing.T) {
	t.Parallel()
	const token = "MOORING_SERVE_TOKEN=the-serve-token"
	m := rig.NewMachine(t, "server \"s\" {\nexpose = true\n"+stdio(t, "mcp_server.py")+"}")
	listening := m.Command("serve", "--listen", "127.0.0.1:0")
	listening.Env = append(listening.Env, token)
	for name, args := range map[string][]string{
		"http":  {peer.Listen(t, listening)},
		"stdio": m.Command("serve", "--stdio", "--no-worker", "-c", filepath.Join(m.Dir, "mooring.hcl")).Args,
	} {
		t.Run(name, func(t *testing.T) {
			client, stderr := python(t, append([]string{"client.py"}, args...)...), new(expect.Buffer)
			client.Env, client.Stderr = append(client.Env, token), stderr
			seen, err := client.Output()
			if err != nil {
				t.Fatalf("%v\n%s", err, stderr)
			}
			expect.Equal(t, string(seen), `s_add s_echo s_fail s_greet
{'sum': 9007199254740993}
False é 搜索
False Hello, Ada
True Error executing tool fail: out of order
`)
		})
	}
}

func TestTheClientAcceptsWhateverAServerSends(t *testing.T) {
	t.Parallel()
	const token = "MOORING_SERVE_TOKEN=the-serve-token"
	odd := peer.NewOdd(t, 1, 3000, 500)
	listening := rig.NewMachine(t, odd.Entry).Command("serve", "--listen", "127.0.0.1:0")
	listening.Env = append(listening.Env, token)
	client, stderr := python(t, "odd_client.py", peer.Listen(t, listening)), new(expect.Buffer)
	client.Env, client.Stdin, client.Stderr = append(client.Env, token), strings.NewReader(strings.Join(odd.Responses, "\n")), stderr
	seen, err := client.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, stderr)
	}
	names, refusals, _ := strings.Cut(string(seen), "\n")
	expect.Contains(t, names, strings.Fields(peer.Healthy)...)
	expect.Equal(t, refusals, "")
}

// protected starts a server that requires these scopes. control has it do something,
// and returns what it has seen.
func protected(t *testing.T, scopes ...string) (m *rig.Machine, control func(action string) string) {
	url := peer.Listen(t, python(t, append([]string{"oauth_server.py"}, scopes...)...))
	m = rig.NewMachine(t, fmt.Sprintf("server \"notes\" {\nurl = %q\nauth \"oauth\" {}\n}", url))
	return m, func(action string) string {
		resp, err := http.Get(strings.TrimSuffix(url, "mcp") + "control/" + action)
		expect.OK(t, err)
		defer resp.Body.Close()
		return string(expect.Value(io.ReadAll(resp.Body))(t))
	}
}

func TestALoginAtTheSDKsProvider(t *testing.T) {
	t.Parallel()
	m, control := protected(t)
	m.Expect(4, "mooring login notes", "call", "notes_scopes")
	m.Login()
	m.Expect(0, "scopes: []", "call", "notes_scopes")
	control("expire")
	m.Expect(0, "scopes: []", "call", "notes_scopes")

	control("forget") // as a restart does
	m.Expect(4, "mooring login notes", "call", "notes_scopes")
	m.Login()
	m.Expect(0, "", "logout", "notes")
	expect.Equal(t, control("report"), `{"logins":2,"refreshes":1,"registrations":2,"revocations":2}`)
}

func TestRequiredScopesAreRegisteredAndAgainForAStepUp(t *testing.T) {
	t.Parallel()
	m, control := protected(t, "read")
	m.Login()
	m.Login()
	m.Expect(0, "scopes: [read]", "call", "notes_scopes")
	expect.Equal(t, control("require-write"), `{"logins":2,"registrations":1}`)

	m.Expect(4, "mooring login notes", "call", "notes_scopes")
	m.Login()
	m.Expect(0, "scopes: [read write]", "call", "notes_scopes")
	// The third login has another client, so both tokens of each earlier login can be revoked.
	expect.Equal(t, control("report"), `{"logins":3,"registrations":2,"revocations":4}`)
}
