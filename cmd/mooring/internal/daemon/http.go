package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/mooring/mooring/cmd/mooring/internal/account"
	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/cmd/mooring/internal/store"
	"github.com/mooring/mooring/cmd/mooring/internal/telemetry"
	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/secret/environ"
	"github.com/mooring/mooring/internal/secret/redact"
	"github.com/mooring/mooring/internal/text/printable"
)

// webServer is what --listen starts.
type webServer struct {
	listener net.Listener
	url      string
	server   *http.Server
	metrics  *telemetry.Metrics
	mcp      *gateway.Handler
	log      hclog.Logger
	// refusals keeps strangers from filling the log.
	refusals *rate.Limiter

	// store is nil unless the config has a store. provider is nil while the config has no oidc block.
	store    *store.Postgres
	provider atomic.Pointer[sso.Provider]
	account  *account.Page
	// replaceable is the page's view of store. keys has no Store if nobody can sign in.
	replaceable *store.Replaceable
	keys        account.Keys
	// background runs what asks the provider outside any request.
	background *async.Life
}

const mcpPath = "/mcp"

// listen checks the flags and the tokens, and binds the address.
func (d *Daemon) listen(a *access) (*webServer, error) {
	if a.tokens == nil && a.oidc != nil {
		return nil, errors.New(`oidc lets nobody in by itself; ` +
			`add a block such as client "staff" { claims = { groups = "staff" } }`)
	} else if a.tokens == nil {
		const text = `--listen needs a token: set %s, add a client "NAME" { token } block, ` +
			`or on loopback pass --no-auth`
		return nil, fmt.Errorf(text, environ.ServeToken)
	}
	address, err := net.ResolveTCPAddr("tcp", d.flags.Listen)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--listen takes an address such as 127.0.0.1:8377: %w", err)
	case d.flags.NoAuth && !address.IP.IsLoopback():
		return nil, errors.New("--no-auth works on loopback only; listen on 127.0.0.1, or use a token")
	case d.flags.TLSCert == "" && !address.IP.IsLoopback():
		d.streams.Stderr.Warn("without --tls-cert, tokens cross the network in the clear unless a proxy encrypts them")
	}
	logger := new(redact.Redactor).Logger(d.streams.Log)
	w := &webServer{metrics: telemetry.NewMetrics(), log: logger, refusals: rate.NewLimiter(10, 100), url: "http://"}
	w.background = async.NewLife()
	w.server = &http.Server{
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       5 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ConnContext:       gateway.ConnContext,
		ErrorLog:          log.New(logWriter{logger}, "", 0),
	}
	if a.certificate != nil {
		w.url, w.server.TLSConfig = "https://", &tls.Config{GetCertificate: d.currentCertificate}
	}
	if w.listener, err = net.ListenTCP("tcp", address); err != nil {
		return nil, fmt.Errorf("--listen: %w", err)
	}
	w.url += w.listener.Addr().String() + mcpPath
	if a.database != nil {
		if w.store, err = store.Open(a.database.url, a.database.keys, logger); err != nil {
			w.close()
			return nil, err
		}
	}
	if err := w.openKeys(); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *webServer) close() {
	_ = w.listener.Close()
	w.background.End()
	if w.account != nil {
		w.account.Close()
	}
	w.dropProvider()
	if w.store != nil {
		w.store.Close()
	}
}

// onRefusal only counts a request without a token, since that is how a client finds the provider.
func (w *webServer) onRefusal(r gateway.Refusal) {
	w.metrics.OnRefusal(r.Reason)
	if r.Reason != "no_token" && w.refusals.Allow() {
		cause := printable.Line(r.Err.Error(), 500)
		w.log.Warn("a request was refused", "reason", r.Reason, "from", r.RemoteAddr, "error", cause)
	}
}

// route sets up the routes, once there is a host.
func (d *Daemon) route() error {
	w := d.web
	self, _ := os.Hostname()
	named, _, _ := net.SplitHostPort(d.flags.Listen)
	public, _ := url.Parse(d.flags.PublicURL) // It has been checked.
	var shared host.Store
	if w.store != nil {
		shared = w.store
	}
	w.mcp = d.gateway.Handler(gateway.HandlerOptions{
		Store:     shared,
		Servers:   d.flags.Covers,
		Search:    d.flags.Search,
		Only:      d.flags.Server,
		Key:       serveKey(),
		OnRefusal: w.onRefusal,
		Hosts:     append(d.flags.Hosts, self, cmp.Or(named, self), cmp.Or(public.Hostname(), self)),
		Origins:   d.flags.Origins,
	})
	mux := http.NewServeMux()
	mux.Handle(mcpPath, w.mcp)
	mux.Handle(mcpPath+"/{$}", w.mcp)
	mux.Handle("GET /metrics", w.mcp.Guard(w.metrics.Handler(d.host.Status)))
	mux.HandleFunc("GET /healthz", func(out http.ResponseWriter, _ *http.Request) { fmt.Fprintln(out, "ok") })
	mux.HandleFunc("GET /readyz", d.reportReadiness)
	d.routeTeam(mux)
	w.server.Handler = alsoBelow(d.flags.publicPath(), mux)
	return d.setAccess(d.access.Load())
}

func (d *Daemon) reportReadiness(out http.ResponseWriter, _ *http.Request) {
	for _, s := range d.host.Status() {
		isDown := s.State == host.StateFailed || s.State == host.StateLoginRequired
		if isDown && s.Required && s.Scope == config.ScopeShared {
			http.Error(out, "a required server is down", http.StatusServiceUnavailable)
			return
		}
	}
	fmt.Fprintln(out, "ready")
}

// serve takes requests until ctx ends, and then lets them finish until calls does.
func (w *webServer) serve(ctx, calls context.Context) error {
	failed := make(chan error, 1)
	go func() {
		if w.server.TLSConfig != nil {
			failed <- w.server.ServeTLS(w.listener, "", "")
		} else {
			failed <- w.server.Serve(w.listener)
		}
	}()
	defer w.server.Close()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		_ = w.server.Shutdown(calls)
		return nil
	}
}

// logWriter takes net/http's complaints, which quote clients.
type logWriter struct{ hclog.Logger }

func (w logWriter) Write(line []byte) (int, error) {
	w.Info(strings.TrimSpace(string(line)))
	return len(line), nil
}
