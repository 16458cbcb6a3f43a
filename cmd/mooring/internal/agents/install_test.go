package agents_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/internal/state/folders"
	"github.com/mooring/mooring/internal/testing/expect"
)

type lines = map[string]string

const remoteServer = `server "web" {
  url     = "https://web.example.com/mcp"
  headers = { Authorization = "Bearer ${WEB_TOKEN}" }
  scope   = "session"
  expose  = true
}
`

const codexFile = `model = "small"

[mcp_servers.first] # mine
command = "a"
tool_timeout_sec = 1800
required = true
disabled_tools = ["drop"]

[mcp_servers.first.tools.send]
approval_mode = "prompt"

[mcp_servers.web]
url = "https://web.example.com/mcp"
bearer_token_env_var = "WEB_TOKEN"
enabled = false

[mcp_servers.b]
command = "another"
`

func TestAnEntryKeepsItsNameItsPlaceAndTheAgentsOwnKeys(t *testing.T) {
	m := newMachine(t, exposed("a", "b", "c")+remoteServer)
	path := m.withFile("codex", codexFile)
	out := m.install("codex", agents.Entries)
	expect.Equal(t, m.commandLines("codex"), lines{
		"first": "mooring --server a", "web": "mooring --server web", "b": "another", "c": "mooring --server c",
	})
	expect.Contains(t, problems(out), `"b" is not added`)
	var kept []string
	for line := range strings.Lines(expect.File(t, path)) {
		if key, _, _ := strings.Cut(line, " "); key != "command" && key != "args" && key != "env_vars" {
			kept = append(kept, line)
		}
	}
	expect.Equal(t, strings.Join(kept, ""), `model = "small"

[mcp_servers.first] # mine
tool_timeout_sec = 1800
required = true
disabled_tools = ["drop"]

[mcp_servers.first.tools.send]
approval_mode = "prompt"

[mcp_servers.web]
enabled = false

[mcp_servers.b]

[mcp_servers.c]
tool_timeout_sec = 600
`)
	expect.Equal(t, strings.Count(expect.File(t, path), `"WEB_TOKEN"`), 1)
	expect.Equal(t, m.agent("codex").Status().Servers, []string{"a", "c"})
	m.uninstall("codex")
	expect.Equal(t, expect.File(t, path), codexFile)
}

func TestFilesAsPeopleSaveThemComeBackByteForByte(t *testing.T) {
	m := newMachine(t, exposed("a", "c")+remoteServer)
	original := "\ufeff" + strings.ReplaceAll(strings.TrimSpace(codexFile), "\n", "\r\n")
	path := m.withFile("codex", original)
	m.install("codex", agents.Entries)
	installed := expect.File(t, path)
	expect.Equal(t, strings.Count(installed, "\n"), strings.Count(installed, "\r\n"))

	m.edit(path, "small", "large") // The file can then not be restored as a whole.
	m.uninstall("codex")
	expect.Equal(t, expect.File(t, path), strings.Replace(original, "small", "large", 1))
}

func TestUninstallKeepsWhatTheOwnerHasChangedInAnEntry(t *testing.T) {
	m := newMachine(t, exposed("a")+remoteServer)
	path := m.withFile("codex", codexFile)
	m.install("codex", agents.Entries)
	m.edit(path, "required = true", "enabled = false")
	m.uninstall("codex")
	expect.Contains(t, expect.File(t, path), "[mcp_servers.first] # mine\ncommand = \"a\"\n"+
		"tool_timeout_sec = 1800\nenabled = false\ndisabled_tools")
}

const claudeFile = `{
  "projects": {
    "HOME/work": {
      "mcpServers": {
        "a": {"type": "stdio", "command": "a"}
      },
      "disabledMcpServers": ["b"]
    }
  },
  "mcpServers": {
    "b": {"command": "b"}
  }
}`

func TestAServerOfOneFolderStaysInThatFolder(t *testing.T) {
	m := newMachine(t, exposed("a", "b", "c"))
	path := m.withFile("claude-code", claudeFile)
	original := expect.File(t, path)
	m.install("claude-code", agents.Entries)
	expect.Equal(t, m.commandLines("claude-code"), lines{"b": "mooring --server b", "c": "mooring --server c"})
	expect.Contains(t, expect.File(t, path), `"a": {"type": "stdio",`, `"--server", "a"`)

	m.install("claude-code", agents.Replace)
	expect.Equal(t, m.commandLines("claude-code"), lines{"b": "mooring --server b", "mooring": "mooring --except a,b"})

	m.edit(path, "{", `{"numStartups": 2,`)
	m.uninstall("claude-code")
	expect.Equal(t, expect.File(t, path), strings.Replace(original, "{", `{"numStartups": 2,`, 1))
}

func TestAServerOfOneProfileStaysInThatProfile(t *testing.T) {
	m := newMachine(t, exposed("a", "b"))
	profile := m.write("Code/User/profiles/work/mcp.json", `{"servers": {"a": {"command": "a"}}}`)
	m.write("Code/User/mcp.json", `{}`)
	m.install("vscode", agents.Entries)
	expect.Equal(t, m.commandLines("vscode"), lines{"b": "mooring --server b"})
	expect.Contains(t, expect.File(t, profile), `"--server", "a"`)
	m.uninstall("vscode")
	expect.Equal(t, expect.File(t, profile), `{"servers": {"a": {"command": "a"}}}`)
}

func TestAnEntryStaysIfTheAgentWouldLoseItsServer(t *testing.T) {
	m := newMachine(t, exposed("changed", "adjusted", "local")+`
server "off" {
  command = "off"
  enabled = false
}
server "login" {
  url    = "https://login.example.com/mcp"
  expose = true
  auth "oauth" {}
}`)
	m.logins = map[string]agents.Login{"login": agents.LoginNeeded}
	const original = `[projects."HOME/work"]
[mcp_servers.renamed]
command = "changed"
env = { MODE = "strict" }
[mcp_servers.adjusted]
command = "adjusted"
[mcp_servers.off]
command = "off"
[mcp_servers.login]
url = "https://login.example.com/mcp"
`
	m.withFile("codex", original)
	m.write("work/.codex/config.toml", "mcp_servers.adjusted.args = ['-r']\nmcp_servers.local.url = 'https://x/'")
	out := m.install("codex", agents.Entries)
	expect.Equal(t, len(out.Changes), 0)
	expect.Contains(t, problems(out), `"changed" is not added, since Codex has that server as "renamed"`,
		`"adjusted" stays with Codex, since`, `"local" is not added`, `"off" stays`, "mooring login login")

	m.logins = nil
	expect.Equal(t, m.install("codex", agents.Entries).Rewritten, []string{"login"})
}

func TestAServerThatOnlyAProjectHasIsAddedOnlyByName(t *testing.T) {
	m := newMachine(t, exposed("a", "b"))
	m.withFile("claude-code", `{"projects": {"HOME/work": {}}}`)
	m.write("work/.mcp.json", `{"mcpServers": {"theirs": {"command": "a"}}}`)
	expect.Contains(t, problems(m.install("claude-code", agents.Entries)), `"a" is not added`, ".mcp.json")
	expect.Equal(t, m.install("claude-code", agents.Entries, "a", "b").Added, []string{"a"})
}

func TestANameThatIsNoServersIsStillTaken(t *testing.T) {
	m := newMachine(t, exposed("memory"))
	for agent, content := range map[string]string{
		"goose":    "extensions:\n  memory:\n    type: builtin\n    enabled: false\n",
		"opencode": `{"mcp": {"memory": {"enabled": false}}}`,
	} {
		path := m.withFile(agent, content)
		expect.Contains(t, problems(m.install(agent, agents.Entries)), "a different entry of that name")
		expect.Equal(t, expect.File(t, path), content)
	}
}

func TestAPolicyOnCommandsIsNotEvaded(t *testing.T) {
	m := newMachine(t, exposed("a"))
	m.write(".claude/settings.json", `{"deniedMcpServers": [{"serverCommand": ["a"]}]}`)
	_, err := m.agent("claude-code").Install(m.editor, m.installation(agents.Entries))
	expect.Error(t, err, nil, "knows servers by their commands")
}

func TestTheChoiceOfServersIsRemembered(t *testing.T) {
	m := newMachine(t, exposed("a", "b", "c"))
	m.withFile("cursor", `{"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}}}`)
	m.install("cursor", agents.Entries)
	m.install("cursor", agents.Entries, "a")
	expect.Equal(t, m.commandLines("cursor"), lines{"a": "mooring --server a", "b": "b"})
	expect.Equal(t, len(m.install("cursor", agents.Entries).Changes), 0)
	expect.Equal(t, len(m.update("cursor", "c").Changes), 0)
	m.install("cursor", agents.Replace)
	expect.Equal(t, m.commandLines("cursor"), lines{"mooring": "mooring --only a", "b": "b"})
	m.install("cursor", agents.Entries, "*")
	expect.Equal(t, m.agent("cursor").Status().Servers, []string{"a", "b", "c"})
}

func TestAnUpdateTouchesOneServer(t *testing.T) {
	m := newMachine(t, exposed("a"))
	const original = `{"mcpServers": {"mine": {"command": "a"}}}`
	path, hcl := m.withFile("cursor", original), filepath.Join(m.home, "mooring.hcl")
	expect.Equal(t, m.agent("cursor").Uses(hcl), false)
	m.install("cursor", agents.Entries)

	m.write("mooring.hcl", "")
	expect.Equal(t, m.update("cursor", "a").Removed, []string{"mine"})
	expect.Equal(t, m.agent("cursor").Uses(hcl), true)
	m.write("mooring.hcl", exposed("b", "c"))
	m.update("cursor", "b")
	expect.Equal(t, m.commandLines("cursor"), lines{"b": "mooring --server b"})

	m.uninstall("cursor")
	expect.Equal(t, expect.File(t, path), original)
	expect.Equal(t, m.agent("cursor").Uses(hcl), false)
}

func TestAnEntryThatAProjectAdjustsIsNeverTakenAway(t *testing.T) {
	m := newMachine(t, exposed("a", "b"))
	path := m.withFile("codex", "[projects.'HOME/work']\n[mcp_servers.a]\ncommand = 'a'\n")
	m.write("work/.codex/config.toml", "[mcp_servers.a]\nenabled = false\n")
	m.install("codex", agents.Replace)
	expect.Equal(t, m.commandLines("codex"), lines{"a": "mooring --server a", "mooring": "mooring --except a"})

	m.write("mooring.hcl", exposed("b"))
	expect.Contains(t, problems(m.update("codex", "a")), "only switched off")
	expect.Contains(t, expect.File(t, path), "[mcp_servers.a]\nenabled = false")
}

func TestAServerThatSettingsNameKeepsItsOwnEntry(t *testing.T) {
	for _, c := range []struct{ agent, path, settings string }{
		{"claude-code", ".claude/settings.json", `{"permissions": {"deny": ["mcp__my_db__drop"]}}`},
		{"claude-code", ".claude/settings.local.json", `{"permissions": {"allow": ["mcp__my-db"]}}`},
		{"claude-code", ".claude/settings.json", `{"hooks": {"PreToolUse": [{"matcher": "mcp__my.*"}]}}`},
		{"claude-code", ".claude/agents/reader.md", "---\ndisallowedTools: mcp__my-db__drop\n---"},
		{"gemini", ".gemini/mcp-server-enablement.json", `{"my-db": {"enabled": false}}`},
		{"gemini", ".gemini/policies/db.toml", "[[rule]]\nmcpName = 'my-db'\ndecision = 'deny'"},
		{"opencode", "opencode/opencode.jsonc", `{"agent": {"plan": {"tools": {"my-db*": false}}}}`},
		{"opencode", ".opencode/agent/review.md", "---\ntools:\n  my-db_drop: false\n---"},
	} {
		t.Run(c.path, func(t *testing.T) {
			m := newMachine(t, exposed("my-db", "other"))
			m.write(c.path, c.settings)
			m.install(c.agent, agents.Replace)
			want := lines{"my-db": "mooring --server my-db", "mooring": "mooring --except my-db"}
			expect.Equal(t, m.commandLines(c.agent), want)
		})
	}
}

func TestTheCombinedEntryTakesTheLongestTimeout(t *testing.T) {
	m := newMachine(t, exposed("a", "b", "trusted"))
	path := m.withFile("gemini", `{"mcpServers": {
  "a": {"command": "a", "timeout": 1800000},
  "b": {"command": "b", "timeout": 5000},
  "trusted": {"command": "trusted", "trust": true}
}}`)
	expect.Equal(t, m.install("gemini", agents.Search).TakenOut, []string{"a", "b"})
	expect.Equal(t, m.commandLines("gemini")["mooring"], "mooring --search --except trusted")
	expect.Contains(t, expect.File(t, path), `"timeout": 1800000`)

	m.install("gemini", agents.Entries)
	expect.Contains(t, expect.File(t, path), `"timeout": 1800000`, `"timeout": 5000`, `"--server", "b"`)
	expect.Lacks(t, expect.File(t, path), `"mooring"`)
}

// withFirstRelease gives Claude Code what the first release's install --replace left: one entry, and a record of
// version 1.
func withFirstRelease(m *machine) (path, original string) {
	const taken = `"mine": {"command": "a", "args": ["as it was"]}`
	original = `{"mcpServers": {` + taken + `, "b": {"command": "b"}}}`
	path = m.withFile("claude-code", `{"mcpServers": {"b": {"command": "b"},
  "mooring": {"type": "stdio", "command": "/bin/mooring", "args": ["serve", "--stdio", "-c", "HOME/mooring.hcl"]}}}`)
	record := expect.Value(json.Marshal(map[string]any{
		"version": 1, "original": []byte(original), "installed": sum(expect.File(m.t, path)),
		"replaced": []lines{{"name": "mine", "source": taken + "\n"}},
	}))(m.t)
	expect.OK(m.t, os.MkdirAll(filepath.Join(m.state, "agents"), 0o700))
	expect.Written(m.t, filepath.Join(m.state, "agents", folders.NameFor(path)+".json"), string(record))
	return path, original
}

func TestAnInstallOfTheFirstReleaseIsConverted(t *testing.T) {
	m := newMachine(t, strings.Replace(exposed("a", "b", "c"), "\n", "\n  args = [\"as it was\"]\n", 1))
	path, original := withFirstRelease(m)
	m.install("claude-code", agents.Entries)
	expect.Equal(t, m.commandLines("claude-code"), lines{
		"mine": "mooring --server a", "b": "mooring --server b", "c": "mooring --server c",
	})
	m.uninstall("claude-code")
	expect.Equal(t, expect.File(t, path), original)
}

func TestACombinedEntryThatIsRestrictedByNameIsNotConverted(t *testing.T) {
	m := newMachine(t, exposed("a", "b"))
	path, _ := withFirstRelease(m)
	before := expect.File(t, path)
	m.write(".claude/settings.json", `{"permissions": {"deny": ["mcp__mooring__a_drop"]}}`)
	_, err := m.agent("claude-code").Install(m.editor, m.installation(agents.Entries))
	expect.Error(t, err, nil, "settings.json", "--replace")
	expect.Equal(t, expect.File(t, path), before)

	m.write(".claude/settings.json", `{"permissions": {"allow": ["mcp__mooring"]}}`)
	expect.Contains(t, problems(m.install("claude-code", agents.Entries)), "allows tools")
}

func TestTheCombinedEntryLeavesAnotherEntryOfItsNameAlone(t *testing.T) {
	m := newMachine(t, exposed("a"))
	const content = `{"mcpServers": {"mooring": {"command": "harbour"}}}`
	path := m.withFile("cursor", content)
	_, err := m.agent("cursor").Install(m.editor, m.installation(agents.Replace))
	expect.Error(t, err, nil, "does not start mooring serve")
	expect.Equal(t, expect.File(t, path), content)
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }
