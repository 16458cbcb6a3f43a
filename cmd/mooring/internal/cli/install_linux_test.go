package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestARefusedInstallLeavesNoRecord(t *testing.T) {
	t.Parallel()
	const servers = `{"mcpServers": {"s": {"command": "testserver", "env": {"TOKEN": "the-token"}}}}`
	for obstacle, block := range map[string]func(path string) (unblock func() error){
		"a read-only file": func(path string) func() error {
			expect.OK(t, os.Chmod(path, 0o400))
			return func() error { return os.Chmod(path, 0o600) }
		},
		"a folder in the place of the new file": func(path string) func() error {
			next := filepath.Join(filepath.Dir(path), ".mcp.json.mooring")
			expect.OK(t, os.MkdirAll(filepath.Join(next, "inner"), 0o700))
			return func() error { return os.RemoveAll(next) }
		},
	} {
		t.Run(obstacle, func(t *testing.T) {
			d := newHome(t)
			path := d.write(".cursor/mcp.json", servers)
			d.exits(0, "import", "--secrets", "file")
			unblock := block(path)
			d.exits(2, "agent", "install", "cursor", "--replace")
			expect.OK(t, unblock())

			expect.Written(t, path, `{"mcpServers": {}}`)
			d.exits(0, "agent", "uninstall", "cursor")
			expect.Equal(t, expect.File(t, path), `{"mcpServers": {}}`)
		})
	}
}

func TestUninstallEditsWhatHasMovedBehindALink(t *testing.T) {
	t.Parallel()
	for _, moved := range []string{".cursor/mcp.json", ".cursor"} {
		t.Run(moved, func(t *testing.T) {
			t.Parallel()
			d := newHome(t)
			d.exits(0, "add", "s", "--no-check", "--", "testserver")
			d.exits(0, "agent", "install", "cursor")
			link, target := filepath.Join(d.dir, moved), filepath.Join(d.dir, "dotfiles")
			expect.OK(t, os.Rename(link, target))
			expect.OK(t, os.Symlink(target, link))

			d.exits(0, "agent", "uninstall", "cursor")
			expect.Equal(t, expect.Value(os.Readlink(link))(t), target)
			expect.Equal(t, expect.File(t, filepath.Join(d.dir, ".cursor/mcp.json")), "{}\n")
		})
	}
}

// allocates returns the bytes that a command allocates, which measure its work whatever else the machine does.
func (d *desk) allocates(args ...string) float64 {
	p := d.command(args...)
	p.Path = expect.Value(exec.LookPath("mooring-measured"))(d.t)
	p.Args[0] = p.Path
	words := strings.Fields(p.start().exits(0).stderr.String())
	return expect.Value(strconv.ParseFloat(words[len(words)-1], 64))(d.t)
}

func TestTheWorkOfAnEditGrowsInStepWithTheServers(t *testing.T) {
	t.Parallel()
	for _, agent := range []struct{ name, path, head, entry, tail string }{
		{"cursor", ".cursor/mcp.json", "{\"mcpServers\": {\n", "  \"s%d\": {\"command\": \"c%[1]d\"},\n", "}}\n"},
		{"codex", ".codex/config.toml", "", "[mcp_servers.s%d]\ncommand = \"c%[1]d\"\n\n", ""},
		{"goose", ".config/goose/config.yaml", "extensions:\n", "  s%d:\n    type: stdio\n    cmd: c%[1]d\n", ""},
	} {
		t.Run(agent.name, func(t *testing.T) {
			t.Parallel()
			measure := func(servers int) map[string]float64 {
				d, content := newHome(t), agent.head
				for i := range servers {
					content += fmt.Sprintf(agent.entry, i)
				}
				path := d.write(agent.path, content+agent.tail)
				work := map[string]float64{"import": d.allocates("import")}
				work["install"] = d.allocates("agent", "install", agent.name)
				work["replace"] = d.allocates("agent", "install", agent.name, "--replace")
				expect.Equal(t, len(entriesIn(t, path)), 1)
				expect.Written(t, path, expect.File(t, path)+"\n") // The entries must then be put back one by one.
				work["uninstall"] = d.allocates("agent", "uninstall", agent.name)
				expect.Equal(t, len(entriesIn(t, path)), servers)
				return work
			}
			few, many := measure(150), measure(750)
			for command := range few {
				t.Logf("%s: %.0f MB for 150 servers, and %.0f MB for 750", command, few[command]/1e6, many[command]/1e6)
				if growth := many[command] / few[command]; growth > 7 {
					t.Errorf("for five times the servers, %s does %.0f times the work", command, growth)
				}
			}
		})
	}
}

func TestTooManyToolsForSomeModelsArePointedOut(t *testing.T) {
	t.Parallel()
	d := newHome(t)
	names := make([]string, 70)
	for i := range names {
		names[i] = fmt.Sprint("t", i)
	}
	entry := `{"command": "testserver", "args": ["-tools=` + strings.Join(names, ",") + `"]}`
	d.write(".cursor/mcp.json", `{"mcpServers": {"a": `+entry+`}}`)
	expect.Lacks(t, d.exits(0, "import").stderr.String(), "128")

	d.write(".cursor/mcp.json", `{"mcpServers": {"a": `+entry+`, "b": `+entry+`}}`)
	for _, command := range [][]string{{"import"}, {"agent", "install", "cursor"}, {"info"}} {
		expect.Contains(t, d.exits(0, command...).stderr.String(), "140 tools", "128", "include", "--search")
	}
	expect.Lacks(t, d.exits(0, "agent", "install", "zed", "--no-check").stderr.String(), "128")
}
