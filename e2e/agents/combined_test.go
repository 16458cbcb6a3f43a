//go:build e2e

package agents_test

import (
	"os"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

// withMoreServers imports an agent's two servers, and adds two more.
func withMoreServers(t *testing.T, c comparison) (*machine, *model) {
	m, model := newMachine(t), newModel(t, c.api)
	m.words["@MODEL@"] = model.url
	m.furnish("testdata/"+c.name+"/home", m.home)
	m.mooring("import", "--secrets", "file")
	for _, name := range []string{"one", "two"} {
		m.mooring("add", name, "--secrets", "file", "--env", "API_KEY="+serverKey, "--",
			m.words["@SERVER@"], serverFlag, name, m.words["@JOURNAL@"])
	}
	return m, model
}

func TestOneEntryForAllInClaudeCode(t *testing.T) {
	c := claudeComparison
	m, model := withMoreServers(t, c)
	expect.OK(t, os.Mkdir(m.root+"/extra", 0o700))
	m.env = append(m.env, "CLAUDE_CODE_MCP_STARTUP_WAIT_MS=30000")
	settings := m.home + "/.claude/settings.json"
	permissions := strings.NewReplacer(`"mcp__notes", "mcp__files"]`, `"mcp__mooring"], "deny": ["mcp__files__look"]`)
	expect.Written(t, settings, permissions.Replace(expect.File(t, settings)))

	m.mooring("agent", "install", c.name, "--replace")
	create, remove := step{tool: "notes_" + longCreate, text: "a"}, step{tool: "notes_" + longDelete, text: "b"}
	request := c.converse(m, model, m.project, []step{create, remove}).request
	expect.Contains(t, model.result(create), longCreate)
	expect.Contains(t, model.result(remove), longDelete)
	expect.Contains(t, request, "How to use notes.", "How to use one.", "How to use two.", "mcp__files__where")
	expect.Lacks(t, request, "[files_look]", "mcp__mooring__files", "[truncated]", "mcp__mooring__notes_"+longCreate)

	m.mooring("agent", "install", c.name, "--search")
	call := step{tool: "call_tool", input: `{"name":"two_where","arguments":{"text":"c"}}`}
	expect.Lacks(t, c.converse(m, model, m.project, []step{call}).request, "[one_where]", "[files_look]")
	expect.Contains(t, model.result(call), "ran two_where")
}

func TestCodexWorksAfterAnUninstallWithoutARecord(t *testing.T) {
	c := codexComparison
	m, model := withMoreServers(t, c)
	config := m.home + "/" + c.config
	settings := "mcp_optional_startup_grace_ms = 30000\n" +
		"approval_policy = 'never'\nsandbox_mode = 'danger-full-access'\n"
	expect.Written(t, config, settings+expect.File(t, config))
	steps := []step{{tool: "notes_where", text: "a"}, {tool: "two_where", text: "b"}}
	expectWorking := func() {
		t.Helper()
		c.converse(m, model, m.project, steps)
		expect.Contains(t, model.result(steps[0])+model.result(steps[1]), "ran notes_where", "ran two_where")
	}

	m.mooring("agent", "install", c.name, "--replace")
	expectWorking()
	m.mooring("agent", "install", c.name)
	expect.OK(t, os.RemoveAll(m.home+"/.local/state/mooring/agents"))
	m.mooring("agent", "uninstall", c.name)
	expect.Lacks(t, expect.File(t, config), "--stdio")
	expectWorking()
}
