package sso

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/mooring/mooring/cmd/mooring/internal/cleartext"
)

const (
	requestTimeout   = 10 * time.Second
	maxResponseBytes = 1 << 20
)

// CheckURL refuses an address to which tokens would travel in the clear.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isWeb || u.Host == "" || u.User != nil || u.Fragment != "" {
		return errors.New("it must be a URL such as https://example.com")
	}
	if cleartext.CrossesNetwork(u) {
		return errors.New("it must begin with https://, unless it is on this machine")
	}
	return nil
}

// newClient takes a transport that may be nil.
func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{
		Timeout:   requestTimeout,
		Transport: guardedTransport{cmp.Or(transport, http.DefaultTransport)},
		CheckRedirect: func(_ *http.Request, via []*http.Request) error {
			if via[0].Method != http.MethodGet || len(via) >= 10 { // Any other request has a token or a secret in it.
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// guardedTransport holds each of a provider's addresses to the rule for its issuer, and bounds its responses.
type guardedTransport struct{ next http.RoundTripper }

func (t guardedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := CheckURL(req.URL.String()); err != nil {
		return nil, err
	}
	resp, err := t.next.RoundTrip(req)
	if err == nil {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxResponseBytes)
	}
	return resp, err
}

// An unusableAnswer is a response that is not the JSON which was asked for. It quotes nothing of the body.
type unusableAnswer struct {
	address string
	status  int
}

func (a unusableAnswer) Error() string {
	if a.status == http.StatusOK {
		return a.address + " does not answer with the JSON that belongs there"
	}
	return fmt.Sprintf("%s answers HTTP %d", a.address, a.status)
}

// isOutage is false if asking again would be of no use.
func (a unusableAnswer) isOutage() bool {
	return a.status >= http.StatusInternalServerError || a.status == http.StatusTooManyRequests
}

func getJSON[T any](ctx context.Context, client *http.Client, address string) (answer T, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return answer, err
	}
	return requestJSON[T](client, req)
}

func requestJSON[T any](client *http.Client, req *http.Request) (answer T, _ error) {
	req.Header.Set("Accept", "application/json")
	resp, err := client.Do(req)
	if err != nil {
		return answer, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || json.NewDecoder(resp.Body).Decode(&answer) != nil {
		return answer, unusableAnswer{req.URL.Host + req.URL.Path, resp.StatusCode}
	}
	return answer, nil
}
