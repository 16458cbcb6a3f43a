package account

import "encoding/json"

// describeClient serves a Client ID Metadata Document. It does so for a server that is switched off too, since a
// provider may fetch the document in order to revoke a token.
func (p *Page) describeClient(v *visit) error {
	server := p.personalServer(v.req.PathValue("server"))
	if server == nil || !takesLogin(server) || !p.site.isHTTPS {
		return unknownServer
	}
	redirect := p.site.redirectFor(server.Name)
	v.Header().Set("Content-Type", "application/json")
	v.Header().Set("Cache-Control", "max-age=3600")
	return json.NewEncoder(v).Encode(struct {
		ID              string   `json:"client_id"`
		Name            string   `json:"client_name"`
		ApplicationType string   `json:"application_type"`
		RedirectURIs    []string `json:"redirect_uris"`
		GrantTypes      []string `json:"grant_types"`
		ResponseTypes   []string `json:"response_types"`
		AuthMethod      string   `json:"token_endpoint_auth_method"`
	}{
		ID:              redirect.ClientMetadataURL,
		Name:            "Mooring",
		ApplicationType: "web",
		RedirectURIs:    []string{redirect.URI},
		GrantTypes:      []string{"authorization_code", "refresh_token"},
		ResponseTypes:   []string{"code"},
		AuthMethod:      "none",
	})
}
