package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestTrustAtACommandsQuestionGivesAnAgentTheServerInThatProjectAlone(t *testing.T) {
	t.Parallel()
	d := newHome(t)
	settings := d.write(".cursor/mcp.json", "{}")
	d.write(".config/mooring/mooring.hcl", `server "db" {
  command = "testserver"
  args    = ["-tools", "unexposed"]
}`)
	d.exits(0, "add", "own", "--no-check", "--", "testserver", "-tools", "own")
	d.exits(0, "agent", "install", "cursor", "--no-check")
	project := *d
	project.dir = filepath.Dir(d.write("shop/mooring.hcl", `server "db" {
  command = "testserver"
  args    = ["-tools", "shared"]
  scope   = "session"
  expose  = true
}`))

	p, keyboard := project.atTerminal(false, "tools")
	p.says("Trust this?")
	press(t, keyboard, "y\r")
	p.says("Updated Cursor").exits(0)

	entry := entriesIn(t, settings)["db"]
	expect.Contains(t, listed(t, d.startAsAgent(entry, project.dir)), "shared")
	expect.Lacks(t, listed(t, d.startAsAgent(entry, d.dir)), "shared", "unexposed")
}

func TestImportNamesAServerThatIsDownOnce(t *testing.T) {
	t.Parallel()
	d := newHome(t)
	d.write("servers.json", `{"mcpServers": {"up": {"command": "testserver"}, "down": {"command": "no-such-program"}}}`)
	said := d.exits(0, "import", "servers.json").stderr.String()
	expect.Contains(t, said, "down did not answer")
	expect.Equal(t, strings.Count(said, "did not answer"), 1)
}
