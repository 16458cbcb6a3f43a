package confine

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/mooring/mooring/internal/fspath"
	"github.com/mooring/mooring/sdk"
)

// fitPlaywright tells Playwright what it would otherwise work out wrongly, in a sandbox that has a home.
func fitPlaywright(c *sdk.Command, env environment) {
	if !strings.Contains(c.Path+" "+strings.Join(c.Args, " "), "playwright") {
		return
	}
	s := c.Sandbox
	browsers := filepath.Join(currentUser().Cache, "ms-playwright")
	if env.get("PLAYWRIGHT_BROWSERS_PATH") == "" && exists(browsers) && fspath.WithinAny(browsers, s.Read) {
		env.set("PLAYWRIGHT_BROWSERS_PATH", browsers)
	}
	// It keeps its output in the working folder if that seems writable, and Landlock does not show in such a check.
	takesNewFiles := fspath.WithinAny(c.Dir, s.Write) && !holdsAny([]string{c.Dir}, slices.Concat(s.Hidden, s.Guarded))
	if env.get("PLAYWRIGHT_MCP_OUTPUT_DIR") == "" && !takesNewFiles {
		env.set("PLAYWRIGHT_MCP_OUTPUT_DIR", filepath.Join(s.Home, ".playwright-mcp"))
	}
}
