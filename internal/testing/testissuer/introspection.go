package testissuer

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/http"
)

// ClientSecret is that of each client at a [Company].
const ClientSecret = "the-clients-secret"

// Opaque returns an access token like that of Token, of which only the introspection endpoint knows the claims.
func (c *Company) Opaque(person, audience string, changed Claims) string {
	token := rand.Text()
	c.opaque.Store(token, c.Payload(person, audience, changed))
	return token
}

// Revoke ends a token that Opaque has returned.
func (c *Company) Revoke(token string) { c.opaque.Delete(token) }

func (c *Company) serveIntrospection(w http.ResponseWriter, r *http.Request) {
	payload, isActive := c.opaque.Load(r.FormValue("token"))
	switch _, secret, _ := r.BasicAuth(); {
	case secret != ClientSecret:
		http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
	case isActive:
		fmt.Fprintf(w, `{"active":true,%s`, bytes.TrimPrefix(payload.([]byte), []byte("{")))
	default:
		fmt.Fprint(w, `{"active":false}`)
	}
}
