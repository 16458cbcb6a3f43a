package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/expect"
)

func TestAfterAddOrImportANewWindowStartsNoServer(t *testing.T) {
	t.Parallel()
	const entries = `{"mcpServers": {
		"s": {"command": "testserver", "args": ["-journal", "JOURNAL", "-prompts", "-resources"]},
		"down": {"command": "no-such-program"}
	}}`
	for _, way := range []string{"add s -- testserver -journal JOURNAL -prompts -resources", "import servers.json"} {
		t.Run(way[:3], func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "")
			journal := filepath.Join(d.dir, "journal")
			d = d.with("MOORING_CONFIG=" + filepath.Join(d.dir, "mooring.hcl"))
			d.write("servers.json", strings.ReplaceAll(entries, "JOURNAL", journal))
			d.exits(0, strings.Fields(strings.ReplaceAll(way, "JOURNAL", journal))...)
			starts := func() int { return strings.Count(expect.File(t, journal), "start\n") }
			learnt := starts()

			d.dir = t.TempDir()
			for _, agent := range []*mcp.ClientOptions{nil, {ElicitationHandler: accepting(nil, nil)}} {
				session, _ := d.agent(legacy, agent, "--server", "s")
				expect.Contains(t, listed(t, session), "echo")
				expect.Equal(t, len(expect.Value(session.ListPrompts(t.Context(), nil))(t).Prompts), 1)
				expect.Equal(t, len(expect.Value(session.ListResources(t.Context(), nil))(t).Resources), 1)
				expect.Equal(t, starts(), learnt)

				seen := inspected(t, session)
				expect.Equal(t, seen.Dir, expect.Value(filepath.EvalSymlinks(d.dir))(t))
				learnt++
				expect.Equal(t, starts(), learnt)
			}
		})
	}
}
