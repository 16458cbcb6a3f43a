package oauthcimd

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A grant is a way of obtaining a token.
type grant string

const (
	authorizationCode grant = "authorization_code"
	deviceCode        grant = "device_code"
	clientCredentials grant = "client_credentials"
	jwtBearer         grant = "jwt_bearer"
	enterprise        grant = "enterprise"
	tokenExchange     grant = "token_exchange"
)

// Whom a client's assertion is addressed to.
const (
	audienceIssuer   = "issuer"
	audienceEndpoint = "endpoint"
)

type settings struct {
	Grant      grant    `json:"grant,omitempty" jsonschema:"authorization_code (the default), device_code, client_credentials, jwt_bearer, enterprise or token_exchange"`
	Scopes     []string `json:"scopes,omitempty" jsonschema:"The scopes to ask for, in place of those that the server names"`
	Issuer     string   `json:"issuer,omitempty" jsonschema:"The only authorization server to trust"`
	Resource   string   `json:"resource,omitempty" jsonschema:"The resource identifier to send, in place of the one that the server publishes"`
	Audience   string   `json:"audience,omitempty" jsonschema:"The name under which the provider knows the server, for token_exchange"`
	DPoP       bool     `json:"dpop,omitempty" jsonschema:"Bind tokens to a key even if the server does not require it"`
	AssumePKCE bool     `json:"assume_pkce,omitempty" jsonschema:"The provider checks PKCE with S256, though its metadata does not say so"`

	AuthorizationEndpoint string            `json:"authorization_endpoint,omitempty" jsonschema:"Where the browser is sent, for a provider with no metadata"`
	TokenEndpoint         string            `json:"token_endpoint,omitempty" jsonschema:"Where tokens come from, for a provider with no metadata"`
	AuthorizationParams   map[string]string `json:"authorization_params,omitempty" jsonschema:"More parameters for the address to which the browser is sent, such as access_type"`

	ClientID          string `json:"client_id,omitempty" jsonschema:"A client that is already registered"`
	ClientSecret      string `json:"client_secret,omitempty" mooring:"secret" jsonschema:"That client's secret"`
	ClientMetadataURL string `json:"client_metadata_url,omitempty" jsonschema:"Where your Client ID Metadata Document is hosted"`
	ClientName        string `json:"client_name,omitempty" jsonschema:"The name shown when consent is asked"`
	AuthMethod        string `json:"token_endpoint_auth_method,omitempty" jsonschema:"client_secret_basic, client_secret_post, private_key_jwt or none"`
	RedirectPort      int    `json:"redirect_port,omitempty" jsonschema:"The loopback port that receives the redirect"`
	RedirectURI       string `json:"redirect_uri,omitempty" jsonschema:"The whole redirect URI, as it is registered"`
	PasteRedirect     bool   `json:"paste_redirect,omitempty" jsonschema:"Do not listen at redirect_uri: a page of your own receives the browser, and hands over its address"`

	PrivateKey        string `json:"private_key,omitempty" mooring:"secret" jsonschema:"A PEM key with which the client signs its assertions"`
	KeyID             string `json:"key_id,omitempty" jsonschema:"The kid of private_key"`
	SigningAlgorithm  string `json:"signing_algorithm,omitempty" jsonschema:"Such as PS256; by default it follows from the key"`
	AssertionAudience string `json:"client_assertion_audience,omitempty" jsonschema:"issuer (the default), or endpoint for the URL that the assertion is sent to"`

	Assertion     string `json:"assertion,omitempty" mooring:"secret" jsonschema:"The JWT for the jwt_bearer grant"`
	AssertionFile string `json:"assertion_file,omitempty" jsonschema:"The absolute path of that JWT, read again at each use"`

	IDPIssuer       string `json:"idp_issuer,omitempty" jsonschema:"The identity provider for the enterprise grant"`
	IDPClientID     string `json:"idp_client_id,omitempty" jsonschema:"The client at the identity provider"`
	IDPClientSecret string `json:"idp_client_secret,omitempty" mooring:"secret" jsonschema:"That client's secret"`
	IDPToken        string `json:"idp_id_token,omitempty" mooring:"secret" jsonschema:"An ID token to use in place of signing in"`

	Store          string   `json:"store,omitempty" mooring:"secret" jsonschema:"The postgres:// URL of a database to keep the login in, in place of a file"`
	StoreKey       string   `json:"store_key,omitempty" mooring:"secret" jsonschema:"At least 32 random characters, with which the login is encrypted there"`
	StoreOtherKeys []string `json:"store_other_keys,omitempty" mooring:"secret" jsonschema:"Keys that only decrypt, for use while store_key is being changed"`
}

func (s *settings) grant() grant { return cmp.Or(s.Grant, authorizationCode) }

// clientName takes the name that the host gave, if any.
func (s *settings) clientName(host string) string { return cmp.Or(s.ClientName, host, "Mooring") }

// scopes also accepts several in one string, as other programs' files have them.
func (s *settings) scopes() []string { return strings.Fields(strings.Join(s.Scopes, " ")) }

// fingerprint changes when a stored login no longer stands for these settings.
// A new secret or key for the same client does not change it.
func (s *settings) fingerprint() string {
	how := s.grant()
	if how == deviceCode {
		how = authorizationCode
	}
	provider := s.Issuer + s.AuthorizationEndpoint + s.TokenEndpoint
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %t", []string{
		string(how), provider, s.Resource + s.Audience, s.ClientID, s.ClientMetadataURL, s.IDPIssuer, s.IDPClientID,
	}, slices.Sorted(slices.Values(s.scopes())), s.DPoP))
	return fmt.Sprintf("%x", sum[:8])
}

func (s *settings) checkEndpoints() error {
	for _, endpoint := range []string{s.AuthorizationEndpoint, s.TokenEndpoint} {
		if u, err := url.Parse(endpoint); endpoint != "" && (err != nil || u.Host == "") {
			return errors.New("authorization_endpoint and token_endpoint take whole URLs, such as https://id.example.com/token")
		}
	}
	switch {
	case s.AuthorizationEndpoint != "" && s.TokenEndpoint == "":
		return errors.New("authorization_endpoint needs token_endpoint")
	case s.TokenEndpoint != "" && s.AuthorizationEndpoint+s.Issuer == "" && s.grant() == authorizationCode:
		return errors.New("token_endpoint needs authorization_endpoint, or a grant that uses no browser")
	}
	return nil
}

// checkAuthorizationParams refuses the parameters that protect the flow, and those that would replace them.
func (s *settings) checkAuthorizationParams() error {
	for _, name := range slices.Sorted(maps.Keys(s.AuthorizationParams)) {
		switch strings.ToLower(strings.TrimSpace(name)) {
		case "scope":
			return errors.New("authorization_params cannot set scope; use scopes")
		case "client_id", "redirect_uri", "resource":
			return fmt.Errorf("authorization_params cannot set %s; use the setting of that name", name)
		case "", "state", "code_challenge", "code_challenge_method", "response_type", "response_mode",
			"request", "request_uri", "client_secret":
			return fmt.Errorf("authorization_params cannot set %q, since the login's safety depends on it", name)
		}
	}
	return nil
}

// check finds the mistakes that a schema cannot.
func (s *settings) check() error {
	var problems []error
	require := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, args...))
		}
	}
	switch s.grant() {
	case authorizationCode, deviceCode:
	case clientCredentials:
		require(s.ClientID != "" && s.ClientSecret+s.PrivateKey != "",
			"the client_credentials grant needs client_id, and client_secret or private_key")
	case jwtBearer:
		require((s.Assertion == "") != (s.AssertionFile == ""),
			"the jwt_bearer grant needs either assertion or assertion_file")
	case enterprise:
		require(s.IDPIssuer != "" && s.IDPClientID != "", "the enterprise grant needs idp_issuer and idp_client_id")
		require(s.ClientID+s.ClientMetadataURL != "", "the enterprise grant needs client_id or client_metadata_url")
	case tokenExchange: // A server must not be able to say where a person's token is sent.
		require(s.Issuer+s.TokenEndpoint != "" && s.ClientID != "", "the token_exchange grant needs issuer and client_id")
	default:
		require(false, "grant %q is not one of authorization_code, device_code, "+
			"client_credentials, jwt_bearer, enterprise and token_exchange", s.Grant)
	}
	problems = append(problems, s.checkEndpoints(), s.checkAuthorizationParams())
	require(s.Audience == "" || s.grant() == tokenExchange, `audience needs grant = "token_exchange"`)
	switch s.AuthMethod {
	case "", authNone:
	case authBasic, authPost:
		require(s.ClientSecret != "" || s.ClientID == "", "%s needs client_secret", s.AuthMethod)
	case authJWT:
		require(s.PrivateKey != "", "%s needs private_key", s.AuthMethod)
	default:
		require(false, "token_endpoint_auth_method %q is not one of %s, %s, %s and %s",
			s.AuthMethod, authBasic, authPost, authJWT, authNone)
	}
	require(slices.Contains([]string{"", audienceIssuer, audienceEndpoint}, s.AssertionAudience),
		"client_assertion_audience %q is neither %s nor %s", s.AssertionAudience, audienceIssuer, audienceEndpoint)
	require(s.ClientSecret == "" || s.ClientID != "", "client_secret needs client_id")
	require(s.PrivateKey == "" || s.ClientID+s.ClientMetadataURL != "",
		"private_key needs client_id or client_metadata_url")
	require(s.RedirectPort >= 0 && s.RedirectPort <= 65535, "redirect_port %d is not a port", s.RedirectPort)
	if s.ClientMetadataURL != "" {
		u, err := url.Parse(s.ClientMetadataURL)
		require(err == nil && u.Scheme == "https" && u.Host != "" && len(u.Path) > 1,
			"client_metadata_url must be an https URL with a path")
	}
	require(!s.PasteRedirect || s.RedirectURI != "", "paste_redirect needs redirect_uri")
	if s.RedirectURI != "" {
		u, err := url.Parse(s.RedirectURI)
		isAllowed := err == nil && (u.Scheme == "https" || u.Scheme == "http" && isLoopback(u))
		require(isAllowed, "redirect_uri must be https, or http on a loopback address")
	}
	if s.Store == "" {
		require(s.StoreKey == "" && len(s.StoreOtherKeys) == 0, "store_key and store_other_keys need store")
	} else {
		isPostgres := strings.HasPrefix(s.Store, "postgres://") || strings.HasPrefix(s.Store, "postgresql://")
		require(isPostgres, "store must be a postgres:// URL")
		require(len(s.StoreKey) >= minKeyLength,
			"store needs a store_key of at least %d characters; make one with: openssl rand -base64 32", minKeyLength)
	}
	return errors.Join(problems...)
}
