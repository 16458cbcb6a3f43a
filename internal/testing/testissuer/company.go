package testissuer

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// Claims are those of a token, each as JSON. An empty one is left out.
type Claims map[string]string

// A Company is an OpenID provider. It signs in whoever the parameter "person" names, into the group of that name.
type Company struct {
	http.Handler
	// URL is its issuer. Set it before the first request.
	URL string
	// Down has it fail each request. Hung has it answer none. Requests counts them.
	Down     atomic.Bool
	Hung     atomic.Bool
	Requests atomic.Int64

	key   atomic.Pointer[jose.JSONWebKey]
	codes sync.Map
	// opaque has the claims of each opaque token.
	opaque sync.Map
}

// NewCompany returns one that is yet to be served.
func NewCompany() *Company {
	c, mux := new(Company), http.NewServeMux()
	c.Rotate()
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"issuer":%q,"authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token","jwks_uri":"%[1]s/keys",
			"introspection_endpoint":"%[1]s/introspect"}`, c.URL)
	})
	mux.HandleFunc("/keys", func(w http.ResponseWriter, _ *http.Request) {
		key, _ := c.Key().Public().MarshalJSON()
		fmt.Fprintf(w, `{"keys":[{"kty":"of the future","use":"enc"},%s]}`, key)
	})
	mux.HandleFunc("/authorize", func(w http.ResponseWriter, r *http.Request) {
		answer := url.Values{"code": {rand.Text()}, "state": {r.FormValue("state")}}
		c.codes.Store(answer.Get("code"), r.Form)
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", c.serveToken)
	mux.HandleFunc("POST /introspect", c.serveIntrospection)
	c.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.Requests.Add(1)
		w.Header().Set("Content-Type", "application/json")
		if c.Hung.Load() {
			_ = r.ParseForm() // Until the body has been read, net/http does not notice that a client has gone.
			<-r.Context().Done()
			return
		} else if c.Down.Load() {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		mux.ServeHTTP(w, r)
	})
	return c
}

// serveToken gives for a token that is exchanged one that [Person] reads as its subject's.
func (c *Company) serveToken(w http.ResponseWriter, r *http.Request) {
	if token, err := jose.ParseSignedCompact(r.FormValue("subject_token"), []jose.SignatureAlgorithm{jose.RS256}); err == nil {
		var claims struct{ Sub string }
		_ = json.Unmarshal(token.UnsafePayloadWithoutVerification(), &claims)
		fmt.Fprintf(w, `{"token_type":"Bearer","access_token":"%s.%s","expires_in":3600}`, rand.Text(), url.QueryEscape(claims.Sub))
		return
	}
	code, known := c.codes.LoadAndDelete(r.FormValue("code"))
	if !known {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
		return
	}
	asked := code.(url.Values)
	id := c.Token(asked.Get("person"), asked.Get("client_id"), Claims{"nonce": quote(asked.Get("nonce")), "groups": "", "scope": ""})
	fmt.Fprintf(w, `{"token_type":"Bearer","access_token":%q,"id_token":%q}`, c.Token(asked.Get("person"), asked.Get("resource"), nil), id)
}

// Key returns its private key.
func (c *Company) Key() *jose.JSONWebKey { return c.key.Load() }

// Rotate replaces that.
func (c *Company) Rotate() {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	c.key.Store(&jose.JSONWebKey{Key: key, KeyID: rand.Text(), Algorithm: string(jose.RS256)})
}

// Token returns an access token for an hour, with some claims changed.
func (c *Company) Token(person, audience string, changed Claims) string {
	return Sign(jose.SigningKey{Algorithm: jose.RS256, Key: c.Key()}, "JWT", c.Payload(person, audience, changed))
}

// Payload is that of Token.
func (c *Company) Payload(person, audience string, changed Claims) []byte {
	claims := Claims{
		"iss": quote(c.URL), "sub": quote(person), "aud": quote(audience), "exp": fmt.Sprint(time.Now().Add(time.Hour).Unix()),
		"groups": "[" + quote(person) + "]", "scope": `"mcp"`, "jti": quote(rand.Text()),
	}
	maps.Copy(claims, changed)
	payload := map[string]json.RawMessage{}
	for name, value := range claims {
		if value != "" {
			payload[name] = json.RawMessage(value)
		}
	}
	encoded, _ := json.Marshal(payload)
	return encoded
}

// Sign panics if the key does not suit its algorithm.
func Sign(key jose.SigningKey, mediaType jose.ContentType, payload []byte) string {
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithType(mediaType))
	if err != nil {
		panic(err)
	}
	signed, _ := signer.Sign(payload)
	token, _ := signed.CompactSerialize()
	return token
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}
