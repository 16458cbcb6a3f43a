package oauthcimd

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"github.com/mooring/mooring/sdk"
)

// personFlows obtains a token by the grants in which a person takes part: in a
// browser on this machine, or with a code on another device.
type personFlows struct {
	settings  *settings
	addresses *addressPolicy
	registrar *registrar
	endpoints *endpoints
}

func (f *personFlows) byBrowser(ctx context.Context, r *record, ui sdk.LoginUI) error {
	p := r.Target.Provider
	if err := f.settings.checkBrowserFlow(p); err != nil {
		return err
	}
	candidates := f.settings.fixedRedirects()
	_, configured := f.settings.configuredClient(p)
	if !configured && f.settings.RedirectURI == "" && f.settings.RedirectPort == 0 {
		// A client that we register can have any port, but keeps the one it has.
		candidates = []string{loopbackRedirect(0)}
		if known := r.Client.Registration; known != nil && known.RedirectURI != "" {
			candidates = slices.Insert(candidates, 0, known.RedirectURI)
		}
	}
	back, err := f.settings.openCallback(candidates)
	if err != nil {
		return err
	}
	defer back.close()
	if r.Client, err = f.registrar.chooseClient(ctx, *r, back.uri); err != nil {
		return err
	}
	i, err := f.endpoints.authorize(ctx, f.settings.authority(*r), back, r.Target.Resource, r.Requested, ui)
	if err == nil {
		r.accept(i)
	}
	return err
}

func (s *settings) checkBrowserFlow(p provider) error {
	switch {
	case p.Authorization == "":
		return fmt.Errorf("%s has no browser login: set grant to one that it offers", p.Issuer)
	case len(p.PKCEMethods) == 0 && !s.AssumePKCE:
		const message = "%s does not say that it offers PKCE with S256, which MCP requires: " +
			"if it does, set assume_pkce = true"
		return fmt.Errorf(message, p.Issuer)
	case len(p.PKCEMethods) > 0 && !slices.Contains(p.PKCEMethods, "S256"):
		return fmt.Errorf("%s does not offer PKCE with S256, which MCP requires", p.Issuer)
	}
	return nil
}

// authorize runs the authorization code flow, with PKCE.
func (e *endpoints) authorize(
	ctx context.Context, au authority, back *callback, resource string, scopes []string, ui sdk.LoginUI,
) (issue, error) {
	state, request := rand.Text(), newCodeRequest(back.uri, resource)
	address, err := request.address(au, state, scopes)
	if err != nil {
		return issue{}, err
	}
	answer, err := back.await(ctx, ui, address, state)
	if err != nil {
		return issue{}, err
	}
	return e.redeem(ctx, au, request, answer)
}

// A codeRequest is what the two halves of the authorization code flow have in common.
type codeRequest struct {
	RedirectURI string `json:"redirect_uri"`
	Resource    string `json:"resource"`
	Verifier    string `json:"code_verifier"`
}

func newCodeRequest(redirectURI, resource string) codeRequest {
	return codeRequest{redirectURI, resource, oauth2.GenerateVerifier()}
}

// address returns where the browser is sent.
func (c codeRequest) address(au authority, state string, scopes []string) (string, error) {
	address, err := url.Parse(au.Authorization)
	if err != nil {
		return "", fmt.Errorf("the authorization endpoint of %s is not a valid URL", au.Issuer)
	}
	scopes = au.lastingScopes(scopes)
	query := address.Query()
	for name, value := range au.params {
		query.Set(name, value)
	}
	maps.Copy(query, url.Values{
		"response_type": {"code"}, "client_id": {au.client.ID}, "redirect_uri": {c.RedirectURI}, "state": {state},
		"code_challenge": {oauth2.S256ChallengeFromVerifier(c.Verifier)}, "code_challenge_method": {"S256"},
		"resource": {c.Resource}, "scope": {strings.Join(scopes, " ")},
	})
	if slices.Contains(scopes, offlineAccess) && !query.Has("prompt") {
		query.Set("prompt", "consent") // OpenID Connect ignores that scope otherwise
	}
	address.RawQuery = encode(query)
	return address.String(), nil
}

// redeem takes the parameters of a redirect whose state is right.
func (e *endpoints) redeem(ctx context.Context, au authority, c codeRequest, answer url.Values) (issue, error) {
	if err := au.checkAnswer(answer); err != nil {
		return issue{}, err
	}
	return e.requestToken(ctx, au, url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {c.Verifier},
		"redirect_uri": {c.RedirectURI}, "resource": {c.Resource},
	})
}

// checkAnswer makes sure that a redirect came from p before it believes any of it,
// its error included (RFC 9207).
func (p provider) checkAnswer(answer url.Values) error {
	switch {
	case !answer.Has("iss") && p.SendsIssuer:
		return fmt.Errorf("the redirect does not name its issuer, though %s says that it always does", p.Issuer)
	case answer.Has("iss") && p.OnlyOrigin && !p.answersAs(answer.Get("iss")):
		const message = "the redirect came from an issuer that is not at %s, %.200q: " +
			"if that really is this provider, set issuer to it"
		return fmt.Errorf(message, p.Issuer, answer.Get("iss"))
	case answer.Has("iss") && (len(answer["iss"]) > 1 || !p.answersAs(answer.Get("iss"))):
		return fmt.Errorf("the redirect came from another issuer than %s", p.Issuer)
	case answer.Get("error") != "":
		return &refusal{issuer: p.Issuer, code: answer.Get("error"), description: answer.Get("error_description")}
	case answer.Get("code") == "":
		return errors.New("the redirect holds no code")
	}
	return nil
}
