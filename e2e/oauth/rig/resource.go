//go:build e2e

package rig

import (
	"bufio"
	"context"
	"crypto"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/go-jose/go-jose/v4"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A Resource is an MCP server that asks oidc-provider about every token.
type Resource struct {
	t *testing.T
	// Issuer must be set before the first request.
	URL, Issuer string
	// Gate is in front of it.
	Gate *Gate

	mu            sync.Mutex
	latest, spent string
	bound         bool // whether latest is bound to a DPoP key
}

// Introspection is what a provider says of a token.
type Introspection struct {
	Active   bool
	Sub, Aud string
	Cnf      struct{ JKT string }
}

// StartResource starts one with a provider of its own, which fetches clients' documents from the origin given, if any.
func StartResource(t *testing.T, documents ...string) *Resource {
	r := NewResource(t)
	r.Issuer = StartProvider(t, "provider.mjs", append([]string{r.URL}, documents...)...)
	return r
}

// NewResource starts one that has no provider yet. Each of its tools names the user.
func NewResource(t *testing.T) *Resource {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes"}, nil)
	for _, name := range []string{"whoami", "delete"} {
		mcp.AddTool(server, &mcp.Tool{Name: name, Description: "Names the user."},
			func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: req.Extra.Header.Get("X-User")}}}, nil, nil
			})
	}
	r, mux := &Resource{t: t}, http.NewServeMux()
	mux.Handle("/mcp", r.protect(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: true})))
	mux.HandleFunc("/.well-known/oauth-protected-resource/mcp", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q],"scopes_supported":["notes"]}`, r.URL, r.Issuer)
	})
	r.Gate = NewGate(t)
	r.URL = r.Gate.URL + "/mcp"
	r.Gate.Open(mux)
	return r
}

// Node returns the command for one of the scripts in e2e/oauth.
func Node(script string, args ...string) *exec.Cmd {
	return exec.Command("node", append([]string{"../oauth/" + script}, args...)...)
}

// StartProvider runs a script that prints an issuer, until the test ends.
func StartProvider(t *testing.T, script string, args ...string) (issuer string) {
	return startProvider(t, Node(script, args...))
}

// StartProviderBehindGate is StartProvider for a provider whose issuer is the gate's URL.
func StartProviderBehindGate(t *testing.T, script string, args ...string) *Gate {
	gate, cmd := NewGate(t), Node(script, args...)
	cmd.Env = append(os.Environ(), "FRONT="+gate.URL)
	address, err := url.Parse(startProvider(t, cmd))
	if err != nil {
		t.Fatal(err)
	}
	gate.Open(httputil.NewSingleHostReverseProxy(address))
	return gate
}

func startProvider(t *testing.T, cmd *exec.Cmd) (address string) {
	stdin, _ := cmd.StdinPipe()
	output, w := io.Pipe()
	cmd.Stdout, cmd.Stderr = w, t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v: run this test with `make e2e-oauth`", err)
	}
	var running sync.WaitGroup
	running.Go(func() { _ = w.CloseWithError(cmd.Wait()) })
	t.Cleanup(func() { _ = stdin.Close(); running.Wait() })
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if issuer, ok := strings.CutPrefix(lines.Text(), "issuer "); ok {
			running.Go(func() { _, _ = io.Copy(io.Discard, output) })
			return issuer
		}
	}
	t.Fatal("oidc-provider did not start: run this test with `make e2e-oauth`")
	return ""
}

func (r *Resource) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, token, _ := strings.Cut(req.Header.Get("Authorization"), " ")
		about := r.Introspect(token)
		r.mu.Lock()
		ok := about.Active && about.Aud == r.URL && token != r.spent && about.Cnf.JKT == thumbprint(req.Header.Get("DPoP"))
		if ok {
			r.latest, r.bound = token, about.Cnf.JKT != ""
		}
		r.mu.Unlock()
		if !ok {
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		req.Header.Set("X-User", about.Sub)
		next.ServeHTTP(w, req)
	})
}

// Introspect asks the provider about a token.
func (r *Resource) Introspect(token string) (about Introspection) {
	resp, err := http.PostForm(strings.Replace(r.Issuer, "//", "//resource:resource-secret@", 1)+"/token/introspection", url.Values{"token": {token}})
	if err != nil {
		r.t.Error(err)
		return about
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&about); err != nil {
		r.t.Error(err)
	}
	return about
}

// thumbprint names the key that signed a DPoP proof, and is empty without one.
func thumbprint(proof string) string {
	signed, err := jose.ParseSignedCompact(proof, []jose.SignatureAlgorithm{jose.ES256})
	if err != nil {
		return ""
	}
	key := signed.Signatures[0].Header.JSONWebKey
	if _, err := signed.Verify(key); err != nil {
		return ""
	}
	sum, _ := key.Thumbprint(crypto.SHA256)
	return base64.RawURLEncoding.EncodeToString(sum)
}

// LastToken returns the token of the last request that was let in.
func (r *Resource) LastToken() (token string, bound bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latest, r.bound
}

// SpendToken has that token refused from now on.
func (r *Resource) SpendToken() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spent = r.latest
}
