//go:build e2e

package reference_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/e2e/internal/peer"
	"github.com/mooring/mooring/internal/testing/expect"
)

// The config is what release 7b48b4f wrote for: mooring add notes -- mcp-server-filesystem ~/notes
const addedByTheRelease = `# When an agent cannot ask for approval itself, a page opens in your browser.
approver "approval-web" {}

server "notes" {
  scope    = "project"
  command  = %q
  args     = [%q]
  required = false
  expose   = true
}
`

func TestAClientWithoutRootsReachesOnlyTheFoldersInTheArguments(t *testing.T) {
	t.Parallel()
	home := project{t, expect.Value(filepath.EvalSymlinks(t.TempDir()))(t)}
	for _, dir := range []string{".ssh", "notes", "elsewhere"} {
		expect.OK(t, os.Mkdir(home.path(dir), 0o700))
	}
	expect.Written(t, home.path(".ssh/id_ed25519"), "the private key")
	expect.Written(t, home.path("notes/a.txt"), "a note")
	expect.Written(t, home.path("mooring.hcl"), fmt.Sprintf(addedByTheRelease, reference("filesystem"), home.path("notes")))

	readBoth := func(cmd *exec.Cmd, prefix string) (texts string) {
		withoutRoots := &mcp.ClientOptions{Capabilities: new(mcp.ClientCapabilities)}
		client := mcp.NewClient(&mcp.Implementation{Name: "rootless", Version: "1"}, withoutRoots)
		older := &mcp.ClientSessionOptions{ProtocolVersion: "2025-06-18"}
		session := expect.Value(client.Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, older))(t)
		defer session.Close()
		for _, file := range []string{".ssh/id_ed25519", "notes/a.txt"} {
			call := &mcp.CallToolParams{Name: prefix + "read_text_file", Arguments: map[string]string{"path": home.path(file)}}
			texts += string(expect.Value(json.Marshal(expect.Value(session.CallTool(t.Context(), call))(t).Content))(t))
		}
		return texts
	}
	direct := readBoth(home.command(reference("filesystem"), home.path("notes")), "")
	expect.Contains(t, direct, "Access denied", "a note")
	for _, started := range []string{home.dir, home.path("elsewhere")} {
		serve := peer.StoppingWorker(t, home.mooring("serve", "--stdio", "-c", home.path("mooring.hcl")))
		serve.Dir = started
		expect.Equal(t, readBoth(serve, "notes_"), direct)
	}
	expect.Lacks(t, output(t, home.mooring("call", "notes_read_text_file", "path="+home.path(".ssh/id_ed25519")), 1), "private key")
}
