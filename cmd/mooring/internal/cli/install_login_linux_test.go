package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
)

func TestAServerStaysWithItsAgentUntilMooringCanUseIt(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	open := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	address := func(handler http.Handler) string {
		s := httptest.NewServer(handler)
		t.Cleanup(s.Close)
		return fmt.Sprintf(`{"type": "http", "url": "%s/mcp"}`, s.URL)
	}
	down := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	d := newHome(t).with("BROWSER=no-such-browser")
	d.write(".claude.json", fmt.Sprintf(`{"mcpServers": {"tracker": %s, "open": %s, "down": %s}}`,
		address(testissuer.Protect(open)), address(open), address(down)))
	d.exits(0, "import", "--no-check")

	said := d.exits(0, "agent", "install", "claude-code").stderr.String()
	expect.Contains(t, said, `"tracker" stays with Claude Code`, "mooring login tracker", `"down" stays`)
	expect.Equal(t, d.statusOf("claude-code").Servers, []string{"open"})

	login := d.command("login", "tracker", "--interactive").start().says("No browser could be opened")
	page := regexp.MustCompile(`http://\S+`).FindString(login.stderr.String())
	expect.OK(t, testissuer.Visit(t.Context(), page, "ann"))
	login.exits(0)
	d.exits(0, "agent", "install", "claude-code", "--no-check")
	expect.Equal(t, d.statusOf("claude-code").Servers, []string{"open", "tracker"})
	d.exits(0, "logout", "tracker")
	expect.Contains(t, d.exits(0, "logs", "tracker").stdout.String(), "a login succeeded", "a login was forgotten")

	list := d.command("tools", "--no-worker", "--interactive").start().says("No browser could be opened")
	page = regexp.MustCompile(`http://\S+authorize\S+`).FindString(list.stderr.String())
	expect.OK(t, testissuer.Visit(t.Context(), page, "ann"))
	await.Next(t, list.exited)
	expect.Equal(t, strings.Count(d.exits(0, "logs", "tracker").stdout.String(), "a login succeeded"), 2)
}
