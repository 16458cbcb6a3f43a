package daemon_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/cmd/mooring/internal/control"
	"github.com/mooring/mooring/cmd/mooring/internal/daemon"
	"github.com/mooring/mooring/cmd/mooring/internal/terminal"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/state/layers"
	"github.com/mooring/mooring/internal/testing/expect"
)

// A fixture is a config file, and a daemon on loopback that serves it.
type fixture struct {
	t     *testing.T
	path  string
	flags daemon.Flags
	// origin is the address of the daemon, once it has started.
	origin string
}

func newFixture(t *testing.T, content string) *fixture {
	t.Setenv("MOORING_STATE_DIR", t.TempDir())
	t.Setenv(environ.ServeToken, "")
	t.Setenv(environ.ServeKey, "")
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "mooring.hcl"), flags: daemon.Flags{Listen: "127.0.0.1:0"}}
	expect.Written(t, f.path, content)
	return f
}

func (f *fixture) Read(previous *config.Config) (*config.Config, error) {
	return config.LoadLayers(config.LayerOptions{File: f.path, Previous: previous})
}

func (f *fixture) Places() (layers.Places, error) { return layers.Find(layers.Choice{File: f.path}) }

func (f *fixture) listen() (*daemon.Daemon, error) {
	stderr := expect.Value(os.Create(filepath.Join(f.t.TempDir(), "stderr")))(f.t)
	f.t.Cleanup(func() { _ = stderr.Close() })
	streams := daemon.Streams{Stderr: terminal.New(stderr), Log: hclog.NewNullLogger(), Events: hclog.NewNullLogger()}
	return daemon.Listen(f.t.Context(), expect.Value(f.Read(nil))(f.t), f.flags, streams, f, host.Options{})
}

// start serves until the test ends.
func (f *fixture) start() {
	t := f.t
	d := expect.Value(f.listen())(t)
	t.Cleanup(d.Close)
	opts := d.HostOptions(host.Options{OnChange: func(host.ServerReport) {}})
	h := expect.Value(host.Open(t.Context(), expect.Value(f.Read(nil))(t), opts))(t)
	t.Cleanup(h.Close)
	expect.OK(t, d.Prepare(t.Context(), h))
	served := make(chan error, 1)
	go func() { served <- d.Serve(t.Context()) }()
	t.Cleanup(func() { expect.OK(t, <-served) })
	f.origin = strings.TrimSuffix(expect.Value(f.ask(control.Status))(t).Process.Listen, "/mcp")
}

func (f *fixture) ask(op control.Op) (control.Response, error) {
	return control.Client{ConfigPath: f.path}.Do(f.t.Context(), control.Request{Op: op})
}

// get returns the status of a request with a token.
func (f *fixture) get(path, token string) int {
	req := expect.Value(http.NewRequestWithContext(f.t.Context(), http.MethodGet, f.origin+path, nil))(f.t)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	expect.OK(f.t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}

const twoClients = `
client "ci" { token = "${CI_TOKEN}" }
client "bot" { token = "${BOT_TOKEN}" }
`

func TestAReloadReplacesTheTokens(t *testing.T) {
	t.Setenv("CI_TOKEN", "first")
	t.Setenv("BOT_TOKEN", "the bot's")
	f := newFixture(t, twoClients)
	f.start()
	expect.Equal(t, f.get("/readyz", ""), http.StatusOK)
	expect.Equal(t, f.get("/metrics", "first"), http.StatusOK)
	expect.Equal(t, f.get("/metrics", "second"), http.StatusUnauthorized)

	t.Setenv("CI_TOKEN", "second")
	expect.Value(f.ask(control.Reload))(t)
	expect.Equal(t, f.get("/metrics", "first"), http.StatusUnauthorized)
	expect.Equal(t, f.get("/metrics", "second"), http.StatusOK)
}

func TestAFailedReloadChangesNothingButADeletedToken(t *testing.T) {
	t.Setenv("CI_TOKEN", "ci")
	t.Setenv("BOT_TOKEN", "bot")
	f := newFixture(t, twoClients)
	f.start()

	expect.Written(t, f.path, "client {")
	t.Setenv("CI_TOKEN", "")
	_, err := f.ask(control.Reload)
	expect.Contains(t, fmt.Sprint(err), "nothing was reloaded", `client "ci" is gone`)
	expect.Equal(t, f.get("/metrics", "ci"), http.StatusUnauthorized)
	expect.Equal(t, f.get("/metrics", "bot"), http.StatusOK)
}

func TestListenRefusesToLetInTheWrongCallers(t *testing.T) {
	t.Setenv("CI_TOKEN", "the same")
	t.Setenv("BOT_TOKEN", "the same")
	const oidc = `
oidc { issuer = "https://id.invalid" }
client "staff" { claims = { groups = "staff" } }`
	for _, c := range []struct {
		want, config, publicURL string
		noAuth                  bool
	}{
		{want: "--listen needs a token"},
		{want: "give each its own", config: twoClients},
		{want: "--no-auth would lift the limits", config: twoClients, noAuth: true},
		{want: "it needs --public-url", config: oidc},
		{want: "it needs $" + environ.ServeKey, config: oidc, publicURL: "https://mcp.invalid"},
	} {
		f := newFixture(t, c.config)
		f.flags.NoAuth, f.flags.PublicURL = c.noAuth, c.publicURL
		_, err := f.listen()
		expect.Contains(t, fmt.Sprint(err), c.want)
	}
}

func TestOriginsAreSpelledAsABrowserWould(t *testing.T) {
	flags := daemon.Flags{PublicURL: "https://MCP.example.com:443/mcp/", Origins: []string{"HTTP://App.example:80/"}}
	expect.OK(t, flags.NormalizeOrigins())
	expect.Equal(t, flags.PublicURL, "https://mcp.example.com")
	expect.Equal(t, flags.Origins, []string{"http://app.example"})

	for _, origin := range []string{"https://*.example.com", "https://example.com/app", "example.com"} {
		flags := daemon.Flags{Origins: []string{origin}}
		expect.Contains(t, fmt.Sprint(flags.NormalizeOrigins()), "--allow-origin")
	}
	flags = daemon.Flags{PublicURL: "http://mcp.example.com"}
	expect.Contains(t, fmt.Sprint(flags.NormalizeOrigins()), "must begin with https://")
}

func TestAPublicURLMayHaveAPath(t *testing.T) {
	for given, want := range map[string]string{
		"https://Example.com/Tools/":       "https://example.com/Tools",
		"https://example.com/a/b.c/mcp":    "https://example.com/a/b.c",
		"https://example.com/mcp/team/mcp": "https://example.com/mcp/team",
		"https://example.com/a//b":         "a path of letters",
		"https://example.com/a/../b":       "a path of letters",
		"https://example.com/a%2Fb":        "a path of letters",
		"https://example.com/{a}":          "a path of letters",
		"https://example.com/a?":           "a path of letters",
		"https://example.com/account":      "one of Mooring's own",
		"https://example.com/mcp/mcp":      "one of Mooring's own",
	} {
		flags := daemon.Flags{PublicURL: given}
		if err := flags.NormalizeOrigins(); err != nil {
			expect.Contains(t, err.Error(), "--public-url", want)
		} else {
			expect.Equal(t, flags.PublicURL, want)
		}
	}
}

func TestAnEntrysOwnExposeBeatsTheFlag(t *testing.T) {
	all, named := daemon.Exposure{"*"}, daemon.Exposure{"s"}
	expect.Equal(t, all.Covers(&config.Server{Name: "s", Expose: new(false)}), false)
	expect.Equal(t, all.Covers(&config.Server{Name: "s", Expose: new(true), Disabled: true}), false)
	expect.Equal(t, named.Covers(&config.Server{Name: "other", Expose: new(true)}), true)
	expect.Equal(t, named.Covers(&config.Server{Name: "other"}), false)
	expect.Equal(t, named.Covers(&config.Server{Name: "s"}), true)
}
