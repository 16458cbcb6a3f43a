//go:build e2e

package scopes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/e2e/internal/peer"
	"github.com/mooring/mooring/internal/testing/expect"
)

const perWindow = "scope = \"session\"\nlazy = true"

func (m machine) window(dir, server, revision string, roots ...*mcp.Root) agent {
	serve := peer.StoppingWorker(m.t, m.mooring(dir, "serve", "--stdio", "--server", server))
	return connect(m.t, &mcp.CommandTransport{Command: serve}, revision, roots...)
}

func TestTwoWindowsInOneProjectKeepTheirOwnPages(t *testing.T) {
	m, page, project := newMachine(t), site(t), newFolder(t)
	// Without --isolated, Playwright refuses a second browser in one folder, also when an agent starts it directly.
	entry := strings.Replace(m.playwright(), `"--headless"`, `"--headless", "--isolated"`, 1)
	expect.Written(t, m.home+"/mooring.hcl", fmt.Sprintf("server \"web\" {\n%s\n%s\n}", entry, perWindow))
	root := &mcp.Root{URI: "file://" + project}
	windows := map[string]agent{
		"first":  m.window(project, "web", "2025-11-25", root),
		"second": m.window(project, "web", "2025-11-25", root),
	}
	for name, window := range windows {
		window.call("browser_navigate", fmt.Sprintf(`{"url":"%s?who=%s"}`, page, name))
	}
	for name, window := range windows {
		expect.Contains(t, window.call("browser_snapshot", "{}"), "?who="+name)
	}
	expect.Equal(t, m.running(), []string{project, project})
}

func TestServerFilesystemHasExactlyItsWindowsRootsFromTheFirstCall(t *testing.T) {
	for _, revision := range []string{"2025-11-25", "2026-07-28"} { // A client of the newer falls back to the older.
		t.Run(revision, func(t *testing.T) {
			m, project, a, b := newMachine(t), newFolder(t), newFolder(t), newFolder(t)
			entry := fmt.Sprintf("command = %q\nargs = [\".\"]", abs("node_modules/.bin/mcp-server-filesystem"))
			expect.Written(t, m.home+"/mooring.hcl", fmt.Sprintf("server \"fs\" {\n%s\n%s\n}", entry, perWindow))
			allowed := func(window agent) []string {
				return strings.Fields(strings.TrimPrefix(window.call("list_allowed_directories", "{}"), "Allowed directories:"))
			}
			expect.Equal(t, allowed(m.window(project, "fs", revision)), []string{project})
			// The first of these windows waits for the server's lists, and the second has them from the cache.
			for range 2 {
				window := m.window(project, "fs", revision, &mcp.Root{URI: "file://" + a}, &mcp.Root{URI: "file://" + b})
				expect.Equal(t, allowed(window), []string{a, b})
			}
		})
	}
}
