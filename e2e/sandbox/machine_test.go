//go:build e2e && linux

// Package sandbox_test confines real programs through the command, as an ordinary user, in a network of the tests' own.
package sandbox_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 2 && os.Args[1] == "shell-server":
		_ = newShell().Run(context.Background(), &mcp.StdioTransport{}) // It fails only if its client has left.
	case len(os.Args) == 3 && os.Args[1] == "go-client":
		fetch(os.Args[2])
	case os.Getenv("E2E_OWN_NETWORK") == "" || os.Geteuid() == 0:
		log.Fatal("run these tests with make e2e-sandbox")
	default:
		internet = startInternet()
		m.Run()
	}
}

type shellArguments struct {
	Script string `json:"script"`
}

// newShell returns a server whose one tool runs a script, and fails if the script does.
func newShell() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shell", Version: "1"}, nil)
	run := func(ctx context.Context, _ *mcp.CallToolRequest, in shellArguments) (*mcp.CallToolResult, struct{}, error) {
		printed, err := exec.CommandContext(ctx, "sh", "-c", in.Script).CombinedOutput()
		content := []mcp.Content{&mcp.TextContent{Text: string(printed)}}
		return &mcp.CallToolResult{Content: content, IsError: err != nil}, struct{}{}, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "run", Description: "Runs a script."}, run)
	return server
}

// inRepository returns the absolute path of one of the repository's files.
func inRepository(path string) string {
	full, _ := filepath.Abs("../../" + path)
	return full
}

// A machine is one person's home folder.
type machine struct {
	t    *testing.T
	home string
	// dir is where commands run, and env is added to their environment.
	dir string
	env []string
}

const configFile = ".config/mooring/mooring.hcl"

func newMachine(t *testing.T) *machine {
	// A home is not in /tmp, where a sandbox has a folder of its own.
	home := expect.Value(os.MkdirTemp("/home", "user"))(t) //nolint:usetesting // See above.
	m := &machine{t: t, home: home, dir: home + "/project"}
	m.write("project/notes.md", "the notes")
	m.write("authority.pem", internet.authority)
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CURL_CA_BUNDLE"} {
		m.env = append(m.env, name+"="+home+"/authority.pem")
	}
	t.Cleanup(func() { _ = m.command("stop").Run() })
	return m
}

func (m *machine) write(name, content string) {
	expect.OK(m.t, os.MkdirAll(filepath.Dir(filepath.Join(m.home, name)), 0o755))
	expect.Written(m.t, filepath.Join(m.home, name), content)
}

func (m *machine) read(name string) string { return expect.File(m.t, filepath.Join(m.home, name)) }

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.Command(inRepository("bin/mooring"), args...)
	cmd.Dir = m.dir
	cmd.Env = append([]string{"HOME=" + m.home, "PATH=" + os.Getenv("PATH"), "UV_PYTHON_DOWNLOADS=never"}, m.env...)
	return cmd
}

// run requires an exit code, and returns all that the command printed.
func (m *machine) run(code int, args ...string) string {
	m.t.Helper()
	cmd := m.command(args...)
	printed, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != code {
		m.t.Fatalf("mooring %s exited %d, and not %d:\n%s", strings.Join(args, " "), got, code, printed)
	}
	return string(printed)
}

// addShell adds the server "shell", which is the tests' own program.
func (m *machine) addShell() {
	const block = "server \"shell\" {\n  scope = \"session\"\n  command = %q\n  args = [\"shell-server\"]\n" +
		"  connect_timeout = \"5m\"\n  call_timeout = \"5m\"\n}\n"
	m.write(configFile, fmt.Sprintf(block, expect.Value(os.Executable())(m.t)))
}

// An agent has one server through its own entry, as after mooring agent install.
type agent struct {
	t       *testing.T
	session *mcp.ClientSession
}

func (m *machine) connect(server string) agent {
	client := mcp.NewClient(&mcp.Implementation{Name: "agent", Version: "1"}, nil)
	client.AddRoots(&mcp.Root{URI: "file://" + m.dir})
	cmd := m.command("serve", "--stdio", "--no-worker", "--server", server)
	session := expect.Value(client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil))(m.t)
	m.t.Cleanup(func() {
		below := await.Descendants(cmd.Process.Pid)
		_ = session.Close()
		await.Gone(m.t, below)
	})
	return agent{m.t, session}
}

func (a agent) try(tool, arguments string) (text string, failed bool) {
	a.t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
	result := expect.Value(a.session.CallTool(a.t.Context(), params))(a.t)
	for _, content := range result.Content {
		if block, ok := content.(*mcp.TextContent); ok {
			text += block.Text + "\n"
		}
	}
	return text, result.IsError
}

func (a agent) call(tool, arguments string) string {
	a.t.Helper()
	text, failed := a.try(tool, arguments)
	if failed {
		a.t.Errorf("%s %s: %s", tool, arguments, text)
	}
	return text
}

func (a agent) fails(tool, arguments string) string {
	a.t.Helper()
	text, failed := a.try(tool, arguments)
	if !failed {
		a.t.Errorf("%s %s succeeded: %s", tool, arguments, text)
	}
	return text
}

// script returns the arguments of the shell server's tool.
func script(text string) string {
	arguments, _ := json.Marshal(shellArguments{text})
	return string(arguments)
}
