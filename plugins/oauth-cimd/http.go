package oauthcimd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	maxResponse    = 1 << 20
)

// A lazyClient makes its HTTP client at the first use. Most calls to the plugin need none.
type lazyClient func() (*http.Client, error)

// A response has been read and closed.
type response struct {
	status int
	header http.Header
	body   []byte
}

func (r response) ok() bool { return r.status/100 == 2 }

// decode reports whether the body is JSON of the right shape. The decoder's own
// error is of no use, as it may quote the body.
func (r response) decode(into any) bool { return json.Unmarshal(r.body, into) == nil }

// send makes one request, on a connection of its own, and reads up to limit bytes
// of the answer. Only a GET is redirected, since a POST holds secrets.
func send(ctx context.Context, newClient lazyClient, req *http.Request, limit int64) (response, error) {
	shared, err := newClient()
	if err != nil {
		return response{}, err
	}
	client := *shared
	client.Timeout = requestTimeout
	if req.Method != http.MethodGet {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	defer client.CloseIdleConnections()
	req.Close = true
	resp, err := client.Do(req.WithContext(ctx))
	if err != nil {
		if e, ok := errors.AsType[*url.Error](err); ok {
			err = e.Err
		}
		return response{}, &unavailable{req.URL.Host, fmt.Errorf("cannot reach %s: %w", req.URL.Host, err)}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, limit))
	if err != nil {
		return response{}, &unavailable{req.URL.Host, fmt.Errorf("reading from %s: %w", req.URL.Host, err)}
	}
	return response{resp.StatusCode, resp.Header, body}, nil
}

func newRequest(method, address, contentType, body string) (*http.Request, error) {
	req, err := http.NewRequest(method, address, strings.NewReader(body))
	if err != nil {
		return nil, errors.New("an endpoint is not a valid URL")
	}
	req.Header.Set("Accept", "application/json")
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	return req, nil
}
