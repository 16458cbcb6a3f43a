package sso

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/mooring/mooring/sdk/tenant"
)

// An issuer has what one authorization server publishes.
type issuer struct {
	// keysURL is empty unless the config says where the keys are.
	url, keysURL string
	web          *http.Client
	log          hclog.Logger
	metadata     *document[metadata]
	keys         *document[[]signingKey]
}

// metadata is that of OpenID Connect Discovery, or of RFC 8414.
type metadata struct {
	// Issuer is a template if the issuer stands for many tenants.
	Issuer        string `json:"issuer"`
	Authorization string `json:"authorization_endpoint,omitempty"`
	Token         string `json:"token_endpoint,omitempty"`
	UserInfo      string `json:"userinfo_endpoint,omitempty"`
	Introspection string `json:"introspection_endpoint,omitempty"`
	Registration  string `json:"registration_endpoint,omitempty"`
	Keys          string `json:"jwks_uri,omitempty"`

	Scopes                   []string `json:"scopes_supported,omitempty"`
	TokenAuthMethods         []string `json:"token_endpoint_auth_methods_supported,omitempty"`
	IntrospectionAuthMethods []string `json:"introspection_endpoint_auth_methods_supported,omitempty"`
	TakesClientDocuments     bool     `json:"client_id_metadata_document_supported,omitempty"`
}

func newIssuer(address, keysURL string, web *http.Client, opts Options) *issuer {
	i := &issuer{url: address, keysURL: keysURL, web: web, log: opts.Log}
	i.metadata = newDocument("the metadata of "+address, i.downloadMetadata, opts)
	keysName := "the keys of " + address
	if keysURL != "" {
		keysName += " at " + keysURL
	}
	i.keys = newDocument(keysName, i.downloadKeys, opts)
	return i
}

func (i *issuer) close() {
	i.metadata.close()
	i.keys.close()
}

// downloadMetadata passes over an address that has none, but not over one that is down: the next may differ.
func (i *issuer) downloadMetadata(ctx context.Context) (metadata, error) {
	u, err := url.Parse(i.url)
	if err != nil {
		return metadata{}, err
	}
	origin, path := u.Scheme+"://"+u.Host, strings.TrimSuffix(u.EscapedPath(), "/")
	for _, address := range []string{
		origin + path + "/.well-known/openid-configuration",
		origin + "/.well-known/oauth-authorization-server" + path,
	} {
		m, err := getJSON[metadata](ctx, i.web, address)
		answer, isAnswer := errors.AsType[unusableAnswer](err)
		switch {
		case isAnswer && !answer.isOutage(), err == nil && m.Issuer == "":
			continue
		case err == nil && m.Issuer != i.url && tenant.In(m.Issuer, i.url) == "":
			return m, fmt.Errorf("it says that its issuer is %q, and the config must have exactly that", m.Issuer)
		}
		return m, err
	}
	return metadata{}, errors.New("it has neither /.well-known/openid-configuration nor the metadata of RFC 8414")
}

// tenantOf returns the tenant that a token's issuer names, if this issuer stands for many and that is one of them.
func (i *issuer) tenantOf(ctx context.Context, tokenIssuer string) (string, error) {
	m, err := i.metadata.known(ctx)
	return tenant.In(m.Value.Issuer, tokenIssuer), err
}
