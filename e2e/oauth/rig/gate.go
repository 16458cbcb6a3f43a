//go:build e2e

package rig

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// A Fault is a way in which a party can let Mooring down.
type Fault string

// The faults.
const (
	Refuses Fault = "refuses"
	Fails   Fault = "fails"
	// Drops closes each connection, as if nothing were listening behind a proxy.
	Drops Fault = "drops"
	Hangs Fault = "hangs"
)

// A Gate stands in front of a server or a provider, and can act out a fault in its place.
type Gate struct {
	URL string

	t      *testing.T
	server *httptest.Server
	broken atomic.Pointer[breakage]
}

type breakage struct {
	path  string
	fault Fault
	met   atomic.Bool
}

func (b *breakage) covers(path string) bool {
	return path == b.path || strings.HasSuffix(b.path, "/") && strings.HasPrefix(path, b.path)
}

// NewGate returns one that has its URL, and answers nothing until it is opened.
func NewGate(t *testing.T) *Gate {
	server := httptest.NewUnstartedServer(nil)
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	return &Gate{URL: "http://" + server.Listener.Addr().String(), t: t, server: server}
}

// Open passes requests on to next.
func (g *Gate) Open(next http.Handler) {
	g.server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		b := g.broken.Load()
		if b == nil || !b.covers(r.URL.Path) {
			next.ServeHTTP(w, r)
			return
		}
		b.met.Store(true)
		w.Header().Set("Content-Type", "application/json")
		switch b.fault {
		case Refuses:
			w.WriteHeader(http.StatusForbidden)
			_, _ = io.WriteString(w, `{"error":"unauthorized_client","error_description":"<b>No.</b>"}`)
		case Fails:
			w.WriteHeader(http.StatusServiceUnavailable)
		case Hangs:
			_, _ = io.Copy(io.Discard, r.Body) // Only then is it noticed that the client has gone.
			select {
			case <-r.Context().Done():
			case <-g.t.Context().Done():
			}
			fallthrough
		case Drops:
			panic(http.ErrAbortHandler)
		}
	})
	g.server.Start()
}

// Break has the requests for a path meet a fault. A path that ends in a slash stands for all that are below it.
// mend waits until a request has met the fault, and ends it. A request that hangs goes on hanging.
func (g *Gate) Break(path string, fault Fault) (mend func()) {
	b := &breakage{path: path, fault: fault}
	g.broken.Store(b)
	return func() {
		Await(g.t, "a request for "+path, b.met.Load)
		g.broken.Store(nil)
	}
}

// Control calls one of the controls of a provider in e2e/oauth, such as "live-logins".
func (g *Gate) Control(nameAndQuery string) string {
	resp, err := http.Get(g.URL + "/control/" + nameAndQuery)
	if err != nil {
		g.t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return string(answer)
}
