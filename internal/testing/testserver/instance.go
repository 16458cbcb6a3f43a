package testserver

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/mcp/rawjson"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
)

// Kind is a transport and an era.
type Kind string

// The kinds. SSE has only the older era. The frames of StdioRelayed go through the plugin, as they do on Windows.
const (
	Stdio        Kind = "stdio"
	StdioModern  Kind = "stdio-modern"
	StdioRelayed Kind = "stdio-relayed"
	HTTP         Kind = "http"
	HTTPModern   Kind = "http-modern"
	SSE          Kind = "sse"
)

// Relay is the line of an entry that keeps its frames going through the plugin.
const Relay = `transport "stdio" { relay = true }`

// Each runs a parallel subtest for each of kinds, or for all if none is given.
func Each(t *testing.T, test func(*testing.T, Kind), kinds ...Kind) {
	if kinds == nil {
		kinds = []Kind{Stdio, StdioModern, StdioRelayed, HTTP, HTTPModern, SSE}
	}
	for _, kind := range kinds {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

// An Instance is a test server as a test sees it.
type Instance struct {
	// URL is empty for stdio, where the host starts the process.
	URL string

	t                testing.TB
	journal, content string
	flags            []string
	isRelayed        bool
	web              *web
	listener         *httptest.Server
	intercept        atomic.Pointer[Interceptor]
}

// An Interceptor may answer an HTTP request in the server's place, and reports whether it did.
type Interceptor func(w http.ResponseWriter, r *http.Request, m jsonrpc.Message) bool

// Start returns a server that lasts as long as the test.
func Start(t testing.TB, kind Kind, flags ...string) *Instance {
	t.Helper()
	i := &Instance{t: t, journal: filepath.Join(t.TempDir(), "journal")}
	i.flags = append([]string{"-journal", i.journal, fmt.Sprint("-modern=", kind == StdioModern || kind == HTTPModern)}, flags...)
	o, err := parseFlags(i.flags)
	if err != nil {
		t.Fatal(err)
	}
	if i.isRelayed = kind == StdioRelayed; kind == Stdio || kind == StdioModern || i.isRelayed {
		return i
	}
	i.web = &web{server: newServer(o)}
	i.web.die = i.Drop
	i.listener = httptest.NewServer(i)
	t.Cleanup(func() {
		i.Drop()
		i.listener.Close()
		i.web.cancelTasks()
	})
	i.URL = i.listener.URL + "/mcp"
	if kind == SSE {
		i.URL = i.listener.URL + "/sse"
	}
	return i
}

// Offering is Start for a server that has content, and only the tools that tests of that need.
func Offering(t testing.TB, kind Kind, c *Content, flags ...string) *Instance {
	t.Helper()
	path := filepath.Join(t.TempDir(), "content")
	expect.OK(t, c.Write(path))
	i := Start(t, kind, append([]string{"-content", path, "-tools", "raw,notify,log,ask,die,inspect"}, flags...)...)
	i.content = path
	return i
}

// Offer replaces the content, and announces nothing.
func (i *Instance) Offer(c *Content) { expect.OK(i.t, c.Write(i.content)) }

// ServeHTTP lets a test put an HTTP server behind a listener of its own.
func (i *Instance) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if intercept := i.intercept.Load(); intercept != nil && *intercept != nil {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if m, _ := jsonrpc.Parse(body); (*intercept)(w, r, m) {
			return
		}
	}
	i.web.ServeHTTP(w, r)
}

// Intercept replaces the interceptor. Nil removes it.
func (i *Instance) Intercept(f Interceptor) { i.intercept.Store(&f) }

// Notify has an HTTP server send a notification outside any call.
func (i *Instance) Notify(method, params string) {
	i.web.notifyAll(method, expect.Value(rawjson.ParseObject([]byte(params)))(i.t))
}

// Drop cuts an HTTP server's connections.
func (i *Instance) Drop() { i.listener.CloseClientConnections() }

// CloseIdle closes the connections on which no request is open.
func (i *Instance) CloseIdle() {
	if i.listener != nil {
		i.listener.Config.SetKeepAlivesEnabled(false)
		i.listener.Config.SetKeepAlivesEnabled(true)
	}
}

// Forget ends an HTTP server's sessions, as a restart would.
func (i *Instance) Forget() { i.web.sessions.Clear() }

// Entry returns the server's HCL block, with more lines in it.
func (i *Instance) Entry(name string, lines ...string) string {
	reach := fmt.Sprintf("url = %q", i.URL)
	if i.URL == "" {
		self, _ := os.Executable()
		args, _ := rawjson.Marshal(append([]string{serverFlag}, i.flags...))
		reach = fmt.Sprintf("command = %q\nargs = %s\npass_env = [\"GORACE\", \"GOCOVERDIR\"]", self, args)
	}
	if i.isRelayed {
		reach += "\n" + Relay
	}
	return fmt.Sprintf("server %q {\n%s\n%s\n}\n", name, reach, strings.Join(lines, "\n"))
}

// Journal returns every event so far, across restarts: "start", a method, "call NAME" and so on.
func (i *Instance) Journal() []string {
	text, _ := os.ReadFile(i.journal)
	return strings.Split(string(text), "\n")
}

// Count returns how often an event is in the journal.
func (i *Instance) Count(event string) (n int) {
	for _, line := range i.Journal() {
		if line == event {
			n++
		}
	}
	return n
}

// Await returns once an event has happened n times.
func (i *Instance) Await(event string, n int) {
	i.t.Helper()
	await.Until(i.t, fmt.Sprintf("the server has seen %q %d times", event, n), func() bool { return i.Count(event) >= n })
}

// Expect fails the test unless an event has happened exactly n times.
func (i *Instance) Expect(event string, n int) {
	i.t.Helper()
	if got := i.Count(event); got != n {
		i.t.Errorf("the server has seen %q %d times, want %d", event, got, n)
	}
}
