package cli_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testissuer"
)

func TestImportOffersALoginAndOutlastsAServerThatIsDown(t *testing.T) {
	t.Parallel()
	server := mcp.NewServer(&mcp.Implementation{Name: "tracker", Version: "1"}, nil)
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	protected := httptest.NewServer(testissuer.Protect(handler))
	t.Cleanup(protected.Close)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(down.Close)
	d := newHome(t).with("BROWSER=no-such-browser")
	const file = `{"mcpServers": {"tracker": {"type": "http", "url": "%s/mcp"}, "down": {"url": "%s/mcp"}}}`
	d.write(".claude.json", fmt.Sprintf(file, protected.URL, down.URL))

	unattended := d.exits(0, "import", "--json")
	expect.Contains(t, unattended.stderr.String(), "tracker needs a login", "mooring login tracker")
	expect.Equal(t, strings.Count(unattended.stdout.String(), `"outcome":"added"`), 2)
	expect.Equal(t, strings.Count(unattended.stdout.String(), `"needs_login":true`), 1)

	answering := func(answer string) *process {
		p := d.command("import", "--interactive")
		p.Stdin = strings.NewReader(answer + "\n")
		return p.start().says(`"tracker" needs a login. Sign in now?`)
	}
	declined := answering("n").exits(0).says("mooring login tracker")
	expect.Lacks(t, declined.stderr.String(), "Sign in at")

	accepted := answering("y").says("No browser could be opened")
	address := regexp.MustCompile(`http://\S+`).FindString(accepted.stderr.String())
	expect.OK(t, testissuer.Visit(t.Context(), address, "ann"))
	accepted.exits(0).says("tracker: logged in")
	expect.Lacks(t, d.exits(0, "import").stderr.String(), "login")
}
