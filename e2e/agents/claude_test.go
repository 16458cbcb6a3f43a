//go:build e2e

package agents_test

import (
	"encoding/json"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestApprovalInClaudeCode(t *testing.T) {
	agent{
		name: "claude-code", client: "claude-code", config: ".claude.json", api: messages,
		use: useClaudeCode,
		servers: func(m *machine) any {
			var config struct{ MCPServers map[string]any }
			expect.OK(m.t, json.Unmarshal([]byte(expect.File(m.t, m.home+"/.claude.json")), &config))
			return config.MCPServers
		},
	}.test(t)
}

var claudeComparison = comparison{
	name: "claude-code", config: ".claude.json", api: messages, hasInstructions: true,
	env: []string{"IMAGE_KEY=for-the-container"},
	command: func(m *machine) []string {
		return []string{claudeCode(m), "--print", prompt, "--add-dir", m.root + "/extra"}
	},
	steps: []expectation{
		{step{tool: "list_allowed_directories", input: "{ }"}, "/extra"},
		{step{tool: "local_where", text: "i"}, "ran local_where"},
		{step{tool: "github_look", text: "j"}, "GITHUB_TOKEN=" + githubToken},
		{step{tool: "image_look", text: "k"}, "IMAGE_KEY=for-the-container"},
		{step{tool: "notes_look", text: "l"}, "[--header Authorization:${AUTH}], AUTH=Bearer of-the-entry"},
		{step{tool: "ReadMcpResourceTool", input: `{"server":"notes","uri":"notes://index"}`}, "No notes."},
	},
}

func TestClaudeCodeNoticesNothing(t *testing.T) { claudeComparison.test(t) }

func TestClaudeCodesOlderFileWithAServerThatItsOwnCommandAdded(t *testing.T) {
	m, model := newMachine(t), newModel(t, messages)
	m.words["@MODEL@"] = model.url
	m.furnish("testdata/common", m.root)
	m.furnish("testdata/claude-code/compared/home/.claude", m.home+"/.claude")
	older := m.home + "/.claude/.config.json"
	expect.Written(t, older, `{"hasCompletedOnboarding": true}`)
	m.run(m.project, claudeCode(m), "mcp", "add", "local", "--env", "API_KEY="+serverKey, "--",
		m.words["@SERVER@"], serverFlag, "local", m.words["@JOURNAL@"])
	expect.Contains(t, expect.File(t, older), serverFlag)
	steps := []step{{tool: "local_where", text: "here"}}
	direct := claudeComparison.converse(m, model, m.project, steps)

	m.mooring("import", "--secrets", "file")
	m.mooring("agent", "install", "claude-code")
	expect.Lacks(t, expect.File(t, older), serverFlag, serverKey)
	claudeComparison.converse(m, model, m.project, steps).expectSame(t, direct)
	expect.Lacks(t, claudeComparison.converse(m, model, m.root+"/other", nil).request, "[local_where]")
}

func claudeCode(m *machine) string { return native(m.t, "@anthropic-ai/claude-code-linux-%s/claude") }

func useClaudeCode(m *machine, model *model) *terminal {
	// It sends a prompt without waiting for its servers, so look at their list first.
	term := m.open(claudeCode(m), "/mcp")
	term.see("✔ files", "✔ notes", " tools")
	term.press("Escape", "? for shortcuts")
	term.say(prompt)
	accept := func(s step) {
		term.press("Down", "❯ Accept")
		term.enter("the model has the result", func() bool { return model.result(s) != "" })
	}

	term.see("requests your input", "notes_write", reason, quoted(approved.text), "not set")
	term.press("Right", "❯ ◯ Deny")
	term.press("Down", "❯ ◯ Allow once")
	term.press("Space", "▸ Allow once")
	accept(approved)

	term.see(quoted(denied.text), "not set")
	term.press("Right", "❯ ◯ Deny")
	term.press("Space", "▸ Deny")
	accept(denied)

	term.see(lastWords)
	term.say("/exit")
	return term
}
