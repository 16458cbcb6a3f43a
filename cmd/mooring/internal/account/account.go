// Package account is the page at which a person finds what to give their agent, and links their accounts at a
// team's servers.
//
// Every step can be repeated, reloaded and gone back to. A form never answers with a page: it redirects to the page
// that it came from, with a [report] of how it fared. That page looks up how things stand, and shows the report only
// while it is still true.
//
// To add a view, give it a row in [Page.routes] and a file in templates, and call [visit.render].
package account

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/async"
	"github.com/mooring/mooring/internal/secret/seal"
)

// Path is where the page is, below --public-url. The page also serves every path below that.
const Path = "/account"

// Options are what the page needs of its daemon. The functions give what is in force at each request.
type Options struct {
	// PublicURL is that of the flag, without a final slash. Requests come to the page without its path.
	PublicURL string
	// Key is the same at each replica.
	Key   string
	Host  *host.Host
	Store host.Store
	Keys  Keys
	Log   hclog.Logger
	// Provider returns nil if there is none.
	Provider func() *sso.Provider
	// Servers returns every entry of the config, and Offers whether a person with some claims may use one.
	Servers func() []config.Server
	Offers  func(claims json.RawMessage, server *config.Server) bool
	// Grants returns what the endpoint allows a person with some claims.
	Grants func(claims json.RawMessage) []host.Grant
}

// A Page is an [http.Handler]. Any replica can take any step of what another has begun.
type Page struct {
	Options
	http.Handler
	site   *site
	tokens *agentTokens
	life   *async.Life
	// strangers keeps visitors who have not signed in from filling the log.
	strangers *rate.Limiter
}

// New returns a page that must be closed.
func New(opts Options) *Page {
	p := &Page{
		Options:   opts,
		site:      newSite(opts.PublicURL, seal.NewKey(opts.Key, "mooring account page 1")),
		tokens:    newAgentTokens(opts.Store),
		life:      async.NewLife(),
		strangers: rate.NewLimiter(1, 30),
	}
	p.life.Go(func() { p.tokens.keep(p.life) })
	mux := http.NewServeMux()
	for pattern, step := range p.routes() {
		method, path, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" "+Path+path, p.serve(step))
	}
	mux.HandleFunc("GET "+Path+"/assets/{name}", serveAsset)
	p.Handler = http.NewCrossOriginProtection().Handler(mux)
	return p
}

// routes has each method and path below [Path].
func (p *Page) routes() map[string]step {
	return map[string]step{
		"GET ":              p.signedIn(p.showServers),
		"GET /{$}":          func(v *visit) error { return v.redirect(Path) },
		"GET /":             func(*visit) error { return noSuchPage },
		"GET /sign-in":      p.signInAgain,
		"GET /signed-in":    p.finishSignIn,
		"POST /sign-out":    p.signOut,
		"GET /link/{link}":  p.signedIn(p.showLink),
		"POST /link/{link}": p.signedIn(p.followLink),

		"GET /approve/{link}":  p.signedIn(ApprovalsOn(p).show),
		"POST /approve/{link}": p.signedIn(ApprovalsOn(p).answer),

		"POST /servers/{server}/link":       p.signedIn(p.linkServer),
		"POST /servers/{server}/unlink":     p.signedIn(p.unlinkServer),
		"POST /servers/{server}/cancel":     p.signedIn(p.cancelCodeLogin),
		"GET /servers/{server}/code":        p.signedIn(p.showCodeStage),
		"GET /servers/{server}/callback":    p.signedIn(p.finishRedirectLogin),
		"GET /servers/{server}/client.json": p.describeClient,
	}
}

// Close ends the logins that are waiting here. No request may be running.
func (p *Page) Close() { p.life.End() }

// runOf is for a person's logins alone. It calls no tool.
func (p *Page) runOf(s *session) (*host.Run, error) {
	return p.Host.NewRun(host.RunOptions{Caller: host.Caller{Subject: s.Subject}, Remote: true, BestEffort: true})
}

// personalServer returns the entry of a name if people can have something of their own there, and otherwise nil.
func (p *Page) personalServer(name string) *config.Server {
	for _, s := range p.Servers() {
		if s.Name == name && s.Err == nil && s.Scope == config.ScopeUser {
			return &s
		}
	}
	return nil
}
