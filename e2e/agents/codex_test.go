//go:build e2e

package agents_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestApprovalInCodex(t *testing.T) {
	agent{
		name: "codex", client: "codex-mcp-client", config: ".codex/config.toml", api: responses,
		use: useCodex, daemon: true,
		servers: func(m *machine) any { return m.run(m.home, abs("node_modules/.bin/codex"), "mcp", "list", "--json") },
	}.test(t)
}

var codexComparison = comparison{
	name: "codex", config: ".codex/config.toml", api: responses, hasInstructions: true, staying: 1,
	env: []string{"HTTP_PROXY=@REMOTE@", "NO_PROXY=127.0.0.1"},
	command: func(*machine) []string {
		return []string{abs("node_modules/.bin/codex"), "exec", "--skip-git-repo-check", prompt}
	},
	steps: []expectation{
		{step{tool: "dormant_where", text: "i"}, "ran dormant_where"},
		{step{tool: "notes_look", text: "j"}, "DATABASE_URL=" + databaseURL},
		{step{tool: "slow_look", text: "k"}, "GITHUB_TOKEN=,"},
		{step{tool: "notes_write", text: "with nobody to approve it"}, "approval"},
		{step{tool: "list_mcp_resources", input: `{"server":"notes"}`}, "notes://index"},
		{step{tool: "read_mcp_resource", input: `{"server":"notes","uri":"notes://index"}`}, "No notes."},
	},
}

func TestCodexNoticesNothing(t *testing.T) { codexComparison.test(t) }

// Codex waits one second for a server that is not required, and never looks at its list again.
func TestCodexGetsASlowServerThatItDoesNotWaitFor(t *testing.T) {
	m, model := newMachine(t), newModel(t, responses)
	m.words["@MODEL@"] = model.url
	m.furnish("testdata/codex/home", m.home)
	config := m.home + "/.codex/config.toml"
	expect.Written(t, config, expect.File(t, config)+m.fill(`
[mcp_servers.slow]
command = "@SERVER@"
args = ["-mcp-server", "slow", "@JOURNAL@"]
env = { API_KEY = "@KEY@" }
default_tools_approval_mode = "approve"
`))
	m.mooring("import", "--secrets", "file")
	m.mooring("agent", "install", "codex")

	slow := step{tool: "slow_where", text: "late"}
	got := codexComparison.converse(m, model, m.project, []step{slow})
	expect.Contains(t, got.request, "[notes_where]")
	expect.Contains(t, model.result(slow), ran(slow.tool, slow.text, m.project))
}

func useCodex(m *machine, _ *model) *terminal {
	term := m.open(abs("node_modules/.bin/codex"), prompt)
	// Codex has a question of its own before each call.
	allow := func(s step) {
		server, tool, _ := strings.Cut(s.tool, "_")
		term.see(fmt.Sprintf("Allow the %s MCP server to run tool %q?", server, tool), "text: "+s.text, "1. Allow ")
		term.press("1")
	}
	answer := func(s step, key string) {
		allow(s)
		term.see("Mooring: allow a call to notes_write", reason, quoted(s.text), "1. Deny", "2. Allow once")
		term.press(key)
	}
	allow(inFolder)
	answer(approved, "2")
	answer(denied, "1")
	term.see(lastWords)
	term.say("/quit")
	return term
}
