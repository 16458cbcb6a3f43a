package oauthcimd

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"
)

// accountIn returns how a token names its person, or "" if it is no JWT. The name is only shown to that person,
// and the token came straight from its provider, so the signature is not checked.
func accountIn(token string) string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return ""
	}
	var claims struct {
		Email    string `json:"email"`
		Username string `json:"preferred_username"`
		Name     string `json:"name"`
		Subject  string `json:"sub"`
	}
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	_ = json.Unmarshal(payload, &claims) // A claim of another type names nobody.
	return cmp.Or(claims.Email, claims.Username, claims.Name, claims.Subject)
}
