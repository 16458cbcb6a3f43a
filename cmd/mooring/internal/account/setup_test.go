package account

import (
	"path"
	"testing"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

// Mooring reads these agents' files itself, so its readers can say what a line means.
func TestALineForAFileNamesTheEndpointAndTheClient(t *testing.T) {
	const address, id = "https://example.com/tools/mcp", `an "odd" id`
	var read []string
	for _, line := range setupFor(&sso.Provider{Settings: sso.Settings{Resource: address, AgentClientID: id}}).Agents {
		if line.File == "" {
			expect.Contains(t, line.Line, " "+address+" ", `client-id 'an "odd" id'`)
			continue
		}
		cfg := expect.Value(config.Parse(path.Join("/home", line.File), []byte(line.Line)))(t)
		server := cfg.Servers[0]
		expect.OK(t, server.Err)
		expect.Equal(t, server.URL.String(), address)
		if server.Auth != nil && server.Auth.Settings["client_id"].Value != nil {
			expect.Equal(t, server.Auth.Settings["client_id"].Value.String(), id)
			read = append(read, line.Agent)
		}
	}
	expect.Equal(t, read, []string{"Gemini CLI", "opencode", "Cursor"}) // VS Code asks its person for the client.
}
