package account

import (
	"fmt"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/text/printable"
)

// A setup is what a person gives their agent.
type setup struct {
	Address string
	// ClientID is empty where agents register themselves.
	ClientID string
	Agents   []agentLine
}

// An agentLine is a command to run, or else text for the file that File names.
type agentLine struct{ Agent, File, Line string }

func setupFor(p *sso.Provider) setup {
	withClient := func(format, id string) string {
		if p.AgentClientID == "" {
			return ""
		}
		return fmt.Sprintf(format, id)
	}
	addressWord, addressJSON := printable.Word(p.Resource), string(rawjson.Quote(p.Resource))
	idWord, idJSON := printable.Word(p.AgentClientID), string(rawjson.Quote(p.AgentClientID))

	const add = " mcp add --scope user --transport http mooring "
	gemini := agentLine{Agent: "Gemini CLI", Line: "gemini" + add + addressWord}
	if p.AgentClientID != "" { // Its command has no flag for a client.
		gemini.File = "~/.gemini/settings.json"
		gemini.Line = `{"mcpServers": {"mooring": {"httpUrl": ` + addressJSON +
			`, "oauth": {"enabled": true, "clientId": ` + idJSON + `}}}}`
	}
	return setup{Address: p.Resource, ClientID: p.AgentClientID, Agents: []agentLine{{
		Agent: "Claude Code",
		Line:  "claude" + add + addressWord + withClient(" --client-id %s", idWord),
	}, {
		Agent: "Codex",
		Line:  "codex mcp add mooring --url " + addressWord + withClient(" --oauth-client-id %s", idWord),
	}, gemini, {
		Agent: "opencode", File: "~/.config/opencode/opencode.json",
		Line: `{"mcp": {"mooring": {"type": "remote", "url": ` + addressJSON +
			withClient(`, "oauth": {"clientId": %s}`, idJSON) + `}}}`,
	}, {
		Agent: "Cursor", File: "~/.cursor/mcp.json",
		Line: `{"mcpServers": {"mooring": {"url": ` + addressJSON +
			withClient(`, "auth": {"CLIENT_ID": %s}`, idJSON) + `}}}`,
	}, {
		Agent: "VS Code", File: ".vscode/mcp.json",
		Line: `{"servers": {"mooring": {"type": "http", "url": ` + addressJSON + `}}}`,
	}}}
}
