package oauthcimd

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

type object = map[string]any

// A world is a strict authorization server, whose issuer has a path, and an MCP
// endpoint that it protects. It rotates refresh tokens, and revokes on reuse.
type world struct {
	t       *testing.T
	as, mcp *httptest.Server

	sync.Mutex
	tenant, resource string
	published        string                      // the resource in the metadata, if it is another
	named            string                      // the issuer in the metadata, if it is another
	answersPings     bool                        // without a token, and has no metadata but the challenge's
	metadata         object                      // laid over the provider's
	redirect         func(url.Values)            // alters the browser's redirect
	intercept        map[string]http.HandlerFunc // by the last element of the path
	need             string                      // the scope that the endpoint demands
	dpop             bool
	audience         string // of a client's assertion, if not the issuer
	clientKey        crypto.PublicKey
	pendingPolls     int

	clients                map[string]knownClient
	codes, access, refresh map[string]*approval
	proofs                 map[string]bool
	seen                   map[string][]url.Values // by endpoint, and by grant type
}

type knownClient struct {
	secret    string
	redirects []string // nil for any
}

type approval struct {
	client, scope, resource, challenge, redirect, thumbprint string
	latest                                                   string
	revoked                                                  bool
}

func newWorld(t *testing.T) *world {
	w := &world{
		t: t, tenant: "/tenant", need: "read", metadata: object{}, intercept: map[string]http.HandlerFunc{},
		clients: map[string]knownClient{"configured": {secret: "the secret/+&"}},
		codes:   map[string]*approval{}, access: map[string]*approval{}, refresh: map[string]*approval{},
		proofs: map[string]bool{}, seen: map[string][]url.Values{},
	}
	w.as, w.mcp = httptest.NewServer(http.HandlerFunc(w.serveProvider)), httptest.NewServer(http.HandlerFunc(w.serveResource))
	t.Cleanup(w.as.Close)
	t.Cleanup(w.mcp.Close)
	w.resource = w.mcp.URL + "/" // which a client that rebuilds it would spell otherwise
	return w
}

func (w *world) issuer() string { return w.as.URL + w.tenant }

func (w *world) with(change func()) {
	w.Lock()
	defer w.Unlock()
	change()
}

func (w *world) requests(kind string) (forms []url.Values) {
	w.with(func() { forms = slices.Clone(w.seen[kind]) })
	return forms
}

func (w *world) expect(counts map[string]int) {
	w.t.Helper()
	for kind, want := range counts {
		if got := len(w.requests(kind)); got != want {
			w.t.Errorf("the provider saw %d requests for %s, want %d", got, kind, want)
		}
	}
}

func answer(rw http.ResponseWriter, status int, body object) {
	rw.Header().Set("Content-Type", "application/json")
	rw.WriteHeader(status)
	_ = json.NewEncoder(rw).Encode(body)
}

func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

func (w *world) serveResource(rw http.ResponseWriter, r *http.Request) {
	w.Lock()
	defer w.Unlock()
	if r.URL.Path == "/elsewhere/metadata" {
		resource := cmp.Or(w.published, w.resource)
		answer(rw, 200, object{"resource": resource, "authorization_servers": []string{cmp.Or(w.named, w.issuer())}, "scopes_supported": []string{"everything"}})
		return
	}
	if body, _ := io.ReadAll(r.Body); w.answersPings && bytes.Contains(body, []byte(`"ping"`)) {
		return
	} else if w.answersPings && strings.HasPrefix(r.URL.Path, "/.well-known") {
		http.NotFound(rw, r)
		return
	}
	scheme, thumbprint := "Bearer", ""
	if w.dpop {
		scheme = "DPoP"
	}
	deny := func(status int, code string) {
		rw.Header().Set("WWW-Authenticate", fmt.Sprintf(`%s error=%q, scope=%q, resource_metadata="%s/elsewhere/metadata"`, scheme, code, w.need, w.mcp.URL))
		rw.WriteHeader(status)
	}
	presented := strings.TrimPrefix(r.Header.Get("Authorization"), scheme+" ")
	a := w.access[presented]
	if a != nil && w.dpop {
		if thumbprint = w.checkProof(rw, r, "resource-nonce", digest(presented)); thumbprint == "" {
			deny(401, useNonce)
			return
		}
	}
	switch {
	case a == nil || a.revoked || a.thumbprint != thumbprint || !strings.HasPrefix(presented, w.tenant):
		deny(401, "invalid_token")
	case !slices.Contains(strings.Fields(a.scope), w.need):
		deny(403, "insufficient_scope")
	}
}

// checkProof returns the thumbprint of a DPoP proof's key, if it has the nonce.
func (w *world) checkProof(rw http.ResponseWriter, r *http.Request, nonce, tokenHash string) string {
	proof, err := jwt.ParseSigned(r.Header.Get("DPoP"), []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		w.t.Errorf("DPoP proof: %v", err)
		return ""
	}
	var claims object
	key := proof.Headers[0].JSONWebKey
	if err := proof.Claims(key, &claims); err != nil || !key.IsPublic() || w.proofs[fmt.Sprint(claims["jti"])] ||
		claims["htm"] != r.Method || claims["htu"] != "http://"+r.Host+r.URL.Path || tokenHash != "" && claims["ath"] != tokenHash {
		w.t.Errorf("bad DPoP proof %+v: %v", claims, err)
	}
	w.proofs[fmt.Sprint(claims["jti"])] = true
	if claims["nonce"] != nonce {
		rw.Header().Set("DPoP-Nonce", nonce)
		return ""
	}
	thumbprint, _ := key.Thumbprint(crypto.SHA256)
	return string(thumbprint)
}

func (w *world) serveProvider(rw http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	endpoint := r.URL.Path[strings.LastIndex(r.URL.Path, "/")+1:]
	w.Lock()
	w.seen[endpoint] = append(w.seen[endpoint], r.Form)
	intercept := w.intercept[endpoint]
	w.Unlock()
	if intercept != nil {
		intercept(rw, r)
		return
	}
	w.respond(rw, r)
}

func (w *world) respond(rw http.ResponseWriter, r *http.Request) {
	w.Lock()
	defer w.Unlock()
	switch strings.TrimPrefix(r.URL.Path, w.tenant) {
	case "/.well-known/openid-configuration":
		meta := object{
			"issuer": w.issuer(), "code_challenge_methods_supported": []string{"S256"},
			"authorization_response_iss_parameter_supported": true,
		}
		for _, name := range []string{"authorization", "token", "registration", "revocation", "device_authorization"} {
			meta[name+"_endpoint"] = w.issuer() + "/" + name
		}
		maps.Copy(meta, w.metadata)
		answer(rw, 200, meta)
	case "/registration":
		var meta oauthex.ClientRegistrationMetadata
		_ = json.NewDecoder(r.Body).Decode(&meta)
		id := rand.Text()
		w.clients[id] = knownClient{redirects: meta.RedirectURIs}
		answer(rw, 201, object{"client_id": id})
	case "/authorization":
		w.serveAuthorization(rw, r)
	case "/device_authorization":
		code := w.approve(r.Form)
		answer(rw, 200, object{"device_code": code, "user_code": "ABCD", "verification_uri": w.issuer() + "/enter", "interval": 0.1, "expires_in": 60})
	case "/revocation":
		if a := w.refresh[r.Form.Get("token")]; a != nil && a.client == w.authenticate(r) {
			a.revoked = true
		}
	case "/token":
		w.serveToken(rw, r)
	default:
		http.NotFound(rw, r)
	}
}

func (w *world) approve(form url.Values) (code string) {
	code = "code-" + rand.Text()
	w.codes[code] = &approval{
		client: form.Get("client_id"), scope: form.Get("scope"), resource: form.Get("resource"),
		challenge: form.Get("code_challenge"), redirect: form.Get("redirect_uri"),
	}
	return code
}

func (w *world) serveAuthorization(rw http.ResponseWriter, r *http.Request) {
	c, known := w.clients[r.Form.Get("client_id")]
	if !known || c.redirects != nil && !slices.Contains(c.redirects, r.Form.Get("redirect_uri")) {
		http.Error(rw, "unknown client or redirect", http.StatusBadRequest)
		return
	}
	query := url.Values{"code": {w.approve(r.Form)}, "state": r.Form["state"], "iss": {w.issuer()}}
	if w.redirect != nil {
		w.redirect(query)
	}
	http.Redirect(rw, r, r.Form.Get("redirect_uri")+"?"+query.Encode(), http.StatusFound)
}

// authenticate returns the id of the client that r proves to be.
func (w *world) authenticate(r *http.Request) string {
	id, secret, _ := r.BasicAuth()
	secret, _ = url.QueryUnescape(secret)
	id, secret = cmp.Or(id, r.Form.Get("client_id")), cmp.Or(secret, r.Form.Get("client_secret"))
	if assertion, err := jwt.ParseSigned(r.Form.Get("client_assertion"), []jose.SignatureAlgorithm{jose.RS256, jose.ES384, jose.EdDSA}); err == nil {
		var claims jwt.Claims
		if assertion.Claims(w.clientKey, &claims) == nil && claims.Validate(jwt.Expected{Issuer: id, Subject: id, AnyAudience: []string{cmp.Or(w.audience, w.issuer())}}) == nil {
			return id
		}
	}
	if c, known := w.clients[id]; known && c.secret == secret {
		return id
	}
	return ""
}

func (w *world) serveToken(rw http.ResponseWriter, r *http.Request) {
	refuse := func(code string) {
		// As a careless provider might, it repeats the request.
		answer(rw, 400, object{"error": code, "error_description": r.Form.Encode() + " " + r.Header.Get("Authorization")})
	}
	var thumbprint string
	if w.dpop {
		if thumbprint = w.checkProof(rw, r, "provider-nonce", ""); thumbprint == "" {
			refuse(useNonce)
			return
		}
	}
	kind, id, issued := r.Form.Get("grant_type"), w.authenticate(r), object{"token_type": "bearer", "expires_in": "3600"}
	w.seen[kind] = append(w.seen[kind], r.Form)
	if id == "" {
		refuse("invalid_client")
		return
	}
	a := &approval{client: id, scope: r.Form.Get("scope"), resource: w.resource}
	valid, lasting := true, true
	switch kind {
	case "authorization_code":
		a = w.codes[r.Form.Get("code")]
		delete(w.codes, r.Form.Get("code"))
		valid = a != nil && a.challenge == digest(r.Form.Get("code_verifier")) && a.redirect == r.Form.Get("redirect_uri")
	case deviceGrantType:
		if w.pendingPolls--; w.pendingPolls >= 0 {
			refuse("authorization_pending")
			return
		}
		a = w.codes[r.Form.Get("device_code")]
	case "refresh_token":
		if a = w.refresh[r.Form.Get("refresh_token")]; a != nil && a.latest != r.Form.Get("refresh_token") {
			a.revoked = true
		}
		valid = a != nil && a.thumbprint == thumbprint
	case "client_credentials":
		lasting = false
	case jwtBearerGrantType:
		a.scope, valid = strings.CutPrefix(r.Form.Get("assertion"), "assertion for "+w.issuer()+": ")
		lasting = false
	case oauthex.GrantTypeTokenExchange:
		if w.access[r.Form.Get("subject_token")] != nil {
			answer(rw, 200, object{"access_token": "assertion for " + r.Form.Get("audience") + ": " + a.scope, "token_type": "N_A"})
			return
		}
		valid = false
	}
	if !valid || a == nil || a.revoked || a.client != id || a.resource != r.Form.Get("resource") || a.resource != w.resource && a.scope != "openid" {
		refuse("invalid_grant")
		return
	}
	access := w.tenant + "-access-" + rand.Text()
	w.access[access], issued["access_token"], issued["id_token"], a.thumbprint = a, access, access, thumbprint
	if lasting {
		a.latest = "refresh-" + rand.Text()
		w.refresh[a.latest], issued["refresh_token"] = a, a.latest
	}
	if w.dpop {
		issued["token_type"] = "DPoP"
	}
	answer(rw, 200, issued)
}
