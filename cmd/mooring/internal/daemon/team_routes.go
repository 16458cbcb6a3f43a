package daemon

import (
	"context"
	"encoding/json"
	"net/http"
	"path/filepath"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mooring/mooring/cmd/mooring/internal/account"
	"github.com/mooring/mooring/cmd/mooring/internal/sso"
	"github.com/mooring/mooring/cmd/mooring/internal/store"
	"github.com/mooring/mooring/gateway"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/state/folders"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// routeTeam adds the account page and the resource's metadata. The routes are always there, since a reload may bring
// an oidc block, and they answer 404 while the config has none.
func (d *Daemon) routeTeam(mux *http.ServeMux) {
	w := d.web
	var kept host.Store = new(store.Memory)
	if w.store != nil {
		kept = w.replaceable
	}
	w.account = account.New(account.Options{
		PublicURL: d.flags.PublicURL,
		Key:       serveKey(),
		Host:      d.host,
		Store:     kept,
		Keys:      w.keys,
		Log:       w.log,
		Provider:  w.provider.Load,
		Servers:   func() []config.Server { return d.config.Load().Servers },
		Offers: func(claims json.RawMessage, s *config.Server) bool {
			return !NeedsProject(*s) && w.mcp.Offers(claims, s)
		},
		Grants: func(claims json.RawMessage) []host.Grant {
			_, grants, _ := gateway.RightsOf(TokensOf(d.config.Load()), "", claims)
			return grants
		},
	})
	route := func(pattern string, handler func(*sso.Provider) http.Handler) {
		mux.HandleFunc(pattern, func(out http.ResponseWriter, req *http.Request) {
			if p := w.provider.Load(); p != nil {
				handler(p).ServeHTTP(out, req)
			} else {
				http.NotFound(out, req)
			}
		})
	}
	page := func(*sso.Provider) http.Handler { return w.account }
	route(account.Path, page)
	route(account.Path+"/", page)
	route("GET /{$}", func(*sso.Provider) http.Handler {
		return http.RedirectHandler(d.flags.publicPath()+account.Path, http.StatusFound)
	})
	route(metadataPath, describeResource)
	route(metadataPath+mcpPath, describeResource)
	// RFC 9728 puts the metadata outside the public path. Challenges name the copy inside, which any proxy passes on.
	if path := d.flags.publicPath(); path != "" {
		route(metadataPath+path+mcpPath, describeResource)
	}
}

// openKeys finds the place for people's own keys: the config's database, or else the state folder.
func (w *webServer) openKeys() error {
	if w.store != nil {
		w.replaceable = store.NewReplaceable(w.store)
		w.keys.Store = w.replaceable
		return nil
	} else if len(serveKey()) < minKeyLength { // Nobody can sign in, and so nobody has a key.
		return nil
	}
	state, err := folders.State()
	if err != nil {
		return err
	}
	files := store.NewFiles(filepath.Join(state, "personal-keys"), serveKey(), w.log)
	w.keys.Store = files
	if err := files.RemoveOlderThan(context.Background(), account.KeyLife); err != nil {
		w.log.Warn("expired personal keys could not be removed", "error", err)
	}
	return nil
}

// checkRegistration warns, once the provider has answered, if agents have no way to get a client there.
func (d *Daemon) checkRegistration(p *sso.Provider) {
	d.web.background.Go(func() {
		if p.AgentClientID == "" && p.LacksRegistration(d.web.background) {
			d.streams.Stderr.Warn("agents cannot register themselves at %s; register a client for them there, "+
				"and give its id as agent_client_id in the oidc block, so that the account page shows it", p.Issuer)
		}
	})
}

func describeResource(p *sso.Provider) http.Handler {
	describe := auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: p.Resource, ResourceName: "Mooring", AuthorizationServers: p.Issuers(),
		ScopesSupported: p.Scopes, BearerMethodsSupported: []string{"header"},
	})
	return http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		if req.Method != http.MethodOptions {
			describe.ServeHTTP(out, req)
			return
		}
		// go-sdk's answer does not allow Mcp-Protocol-Version, which clients send.
		out.Header().Set("Access-Control-Allow-Origin", "*")
		out.Header().Set("Access-Control-Allow-Headers", "*")
		out.WriteHeader(http.StatusNoContent)
	})
}

// setProvider keeps people's streams if their tokens would still be accepted. settings may be nil.
func (d *Daemon) setProvider(settings *sso.Settings) {
	w := d.web
	if settings == nil {
		w.mcp.SetProvider(nil)
		w.dropProvider()
		return
	}
	was := w.provider.Load()
	next := sso.New(*settings, was, sso.Options{Log: w.log, Archive: w.archive()})
	w.provider.Store(next)
	if was == nil || was.Issuer != settings.Issuer || was.AgentClientID != settings.AgentClientID {
		d.checkRegistration(next)
	}
	if was != nil && settings.TakesAllOf(&was.Settings) && slices.Equal(was.Scopes, settings.Scopes) {
		return
	}
	var page gateway.ApprovalPage
	if settings.ClientID != "" { // Otherwise no browser can sign in.
		page = account.ApprovalsOn(w.account)
	}
	w.mcp.SetProvider(&gateway.Provider{
		ApprovalPage: page,
		Verify:       w.verify,
		VerifiedFor:  verifiedFor,
		MetadataURL:  d.flags.PublicURL + metadataPath + mcpPath,
		Scopes:       settings.Scopes,
		SignInURL:    w.account.LinkURL,
	})
}

// dropProvider also ends the requests that go to the provider in the background.
func (w *webServer) dropProvider() {
	if was := w.provider.Swap(nil); was != nil {
		was.Close()
	}
}

// verifiedFor is short, since it adds to the time for which a revoked token is still taken.
const verifiedFor = 15 * time.Second

// archive returns nil if there is nowhere to keep what the provider publishes.
func (w *webServer) archive() sso.Archive {
	if w.store != nil {
		return w.store
	} else if state, err := folders.State(); err == nil {
		return sso.Folder(filepath.Join(state, "providers"))
	}
	return nil
}

// verify is an [auth.TokenVerifier] for the provider that is in force.
func (w *webServer) verify(ctx context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	p := w.provider.Load()
	if p == nil { // A reload has just removed it.
		return nil, auth.ErrInvalidToken
	}
	person, err := p.Verify(ctx, token)
	if err != nil {
		return nil, err
	}
	if p.ClientID != "" {
		w.account.NoteToken(person)
	}
	info := &auth.TokenInfo{UserID: person.Subject, Expiration: person.Expires, Extra: map[string]any{}}
	for name, value := range person.Claims {
		info.Extra[name] = value
	}
	return info, nil
}
