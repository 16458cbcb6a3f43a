package agents_test

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/internal/testing/expect"
)

const needsVariables = `server "s" {
  command  = "s"
  env      = { URL = "${DATABASE_URL}" }
  pass_env = ["CLOUD_*"]
  scope    = "session"
  expose   = true
}`

func TestAnEntryForwardsByNameWhatItsAgentStrips(t *testing.T) {
	m := newMachine(t, needsVariables)
	t.Setenv("DATABASE_URL", "a-secret-value")
	t.Setenv("CLOUD_KEY", "a-secret-value")
	for agent, want := range map[string][]string{
		"codex":  {`"CLOUD_KEY"`, `"DATABASE_URL"`, `"HTTPS_PROXY"`, `"MOORING_STATE_DIR"`},
		"gemini": {`"CLOUD_KEY": "${CLOUD_KEY}"`, `"DATABASE_URL": "${DATABASE_URL}"`},
		"hermes": {`"DATABASE_URL": "${DATABASE_URL}"`, `"MOORING_STATE_DIR": "${MOORING_STATE_DIR}"`},
		"cursor": {`"DATABASE_URL": "${env:DATABASE_URL}"`},
	} {
		m.install(agent, agents.Entries)
		expect.Contains(t, expect.File(t, m.agent(agent).Path()), want...)
		expect.Lacks(t, expect.File(t, m.agent(agent).Path()), "a-secret-value")
		expect.Equal(t, m.agent(agent).Status().Problems, []string{})
	}
	expect.Contains(t, problems(m.install("claude-desktop", agents.Entries)), "would strip DATABASE_URL")
}

func TestClaudeCodeForwardsOnlyIfItWithholds(t *testing.T) {
	m := newMachine(t, needsVariables)
	m.install("claude-code", agents.Entries)
	expect.Lacks(t, expect.File(t, m.agent("claude-code").Path()), "DATABASE_URL")
	t.Setenv("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB", "1")
	m.install("claude-code", agents.Entries)
	expect.Contains(t, expect.File(t, m.agent("claude-code").Path()), "${DATABASE_URL}")
}

func TestAServerGainsNoCredentialThatItsAgentWithheld(t *testing.T) {
	hcl := strings.Replace(exposed("github"), "\n", "\n  pass_env = [\"GITHUB_TOKEN\"]\n", 1)
	m := newMachine(t, hcl)
	path := m.withFile("codex", "[mcp_servers.github]\ncommand = 'github'\n")
	for _, form := range []agents.Form{agents.Entries, agents.Entries, agents.Replace, agents.Entries} {
		m.install("codex", form)
		expect.Contains(t, expect.File(t, path), "--stdio")
		expect.Lacks(t, expect.File(t, path), "GITHUB_TOKEN")
	}
	m.write("mooring.hcl", strings.Replace(hcl, `"]`, `", "ADDED_LATER"]`, 1))
	m.install("codex", agents.Entries)
	expect.Contains(t, expect.File(t, path), "ADDED_LATER")
}

func TestVSCodeStillAsksForAnInput(t *testing.T) {
	m := newMachine(t, strings.Replace(exposed("s"), "\n", "\n  env = { K = \"${MOORING_INPUT_API_KEY}\" }\n", 1))
	path := m.withFile("vscode", `{"servers": {"s": {"command": "s", "env": {"K": "${input:api-key}"}}}}`)
	m.install("vscode", agents.Replace)
	expect.Contains(t, expect.File(t, path), `"--server", "s"`, `{"MOORING_INPUT_API_KEY": "${input:api-key}"}`)
	expect.Equal(t, m.agent("vscode").Status().Problems, []string{})
	m.loseRecords()
	m.uninstall("vscode")
	expect.Contains(t, expect.File(t, path), `{"K": "${input:api-key}"}`)
}

func TestWithoutARecordEntriesAreWrittenBackFromTheConfig(t *testing.T) {
	m := newMachine(t, remoteServer+`
server "local" {
  command = "local"
  args    = ["${project()}"]
  env     = { KEY = "${secret("KEY")}", REGION = "${REGION}" }
  scope   = "session"
  expose  = true
}
server "boxed" {
  command = "boxed"
  expose  = true
  sandbox {}
}`)
	for agent, want := range map[string][]string{
		"codex":    {`bearer_token_env_var = "WEB_TOKEN"`, `env = { KEY = "stored-KEY" }`, `env_vars = ["REGION"]`},
		"opencode": {`"type": "remote"`, `"Bearer {env:WEB_TOKEN}"`, `"command": ["local", "."]`},
		"cursor":   {`"Bearer ${env:WEB_TOKEN}"`, `"args": ["${workspaceFolder}"]`},
	} {
		path := m.agent(agent).Path()
		m.install(agent, agents.Entries)
		expect.OK(t, os.Chmod(path, 0o644))
		m.loseRecords()
		expect.Contains(t, problems(m.uninstall(agent)), `"boxed" still starts Mooring`, `credentials of "local"`)
		expect.Contains(t, expect.File(t, path), want...)
		expect.Equal(t, m.commandLines(agent)["web"], "https://web.example.com/mcp")
		expect.Equal(t, m.agent(agent).Status().Servers, []string{"boxed"})
		if runtime.GOOS != "windows" {
			expect.Equal(t, expect.Value(os.Stat(path))(t).Mode().Perm(), 0o600)
		}
	}
}
