package oauthcimd

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A refusal is a provider's answer that is not a success.
type refusal struct {
	issuer            string
	status            int
	code, description string
}

// newRefusal keeps only the standard fields of resp, and strikes secrets from them.
func newRefusal(issuer string, resp response, secrets []string) *refusal {
	var body struct {
		Code        string `json:"error"`
		Description string `json:"error_description"`
	}
	resp.decode(&body)
	var pairs []string
	for _, secret := range secrets {
		if secret != "" {
			pairs = append(pairs, secret, "REDACTED", url.QueryEscape(secret), "REDACTED")
		}
	}
	strike := strings.NewReplacer(pairs...).Replace
	return &refusal{issuer, resp.status, strike(body.Code), strike(body.Description)}
}

func (r *refusal) Error() string {
	if r.code == "" {
		return fmt.Sprintf("%s answered HTTP %d", r.issuer, r.status)
	}
	text := fmt.Sprintf("%s answered %s", r.issuer, quoteWhole(r.code))
	if r.description != "" {
		text += ": " + quoteWhole(r.description)
	}
	switch r.code {
	case "invalid_client":
		text += "; check client_id and its secret or key"
	case "invalid_scope":
		text += "; set scopes to ones that it accepts"
	case "invalid_redirect_uri":
		text += "; set redirect_uri to one that it accepts"
	}
	return text
}

// quoteWhole quotes all of a provider's text or none, since the host could not
// redact a secret that was cut.
func quoteWhole(text string) string {
	const longest = 2000
	if len(text) > longest {
		return fmt.Sprintf("a text of %d bytes", len(text))
	}
	return strconv.Quote(text)
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*refusal](err)
	return ok
}

func hasCode(err error, codes ...string) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && slices.Contains(codes, r.code)
}

// refusesClient reports whether a provider did not get past who was asking.
func refusesClient(err error) bool { return hasCode(err, "invalid_client", "unauthorized_client") }

// isFinal reports whether a provider refused in a way that waiting will not change.
// The JSON error pages of gateways and web frameworks have an "error" too, so the
// status has to be one that providers refuse with.
func isFinal(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	if !ok || hasCode(err, "", "temporarily_unavailable", "server_error", "slow_down", useNonce, "invalid_dpop_proof") {
		return false
	}
	switch r.status {
	case http.StatusOK, http.StatusBadRequest, http.StatusUnauthorized:
		return true
	case http.StatusForbidden:
		return !strings.EqualFold(r.code, http.StatusText(r.status))
	}
	return r.code == "invalid_grant" && !isPassing(err)
}

// isPassing reports whether a provider's refusal says that the provider is out of order or too busy.
func isPassing(err error) bool {
	r, ok := errors.AsType[*refusal](err)
	isBusy := ok && (r.status >= http.StatusInternalServerError || r.status == http.StatusTooManyRequests)
	return isBusy || hasCode(err, "temporarily_unavailable", "server_error")
}
