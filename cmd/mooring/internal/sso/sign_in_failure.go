package sso

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"

	"github.com/mooring/mooring/internal/text/printable"
	"github.com/mooring/mooring/sdk"
)

// The kinds of a sign-in's failure. One of no kind is a refusal, or an answer that cannot be accepted.
var (
	// ErrDeclined means that the person has cancelled, or that the provider does not let them in.
	ErrDeclined = errors.New("the sign-in was declined")
	// ErrDown means that the provider cannot be reached, or has answered with an error that may pass.
	ErrDown = errors.New("the provider is down")
	// ErrSilent means that the provider has not answered in time.
	ErrSilent = errors.New("the provider does not answer")
)

// checkTimeout is how long a browser waits to be sent to a provider that is silent.
const checkTimeout = 5 * time.Second

// CheckSignInPage fails if a browser that is sent to the provider would meet an error of its own or a proxy's.
// Checks that overlap share one request.
func (p *Provider) CheckSignInPage(ctx context.Context) error {
	known, err := p.issuers[0].metadata.known(ctx)
	if err != nil {
		return unreached(err)
	}
	// A provider's page may have an address that only browsers reach. Mooring must reach its token endpoint anyway.
	address := known.Value.Authorization
	if hostOf(address) != hostOf(known.Value.Token) {
		address = known.Value.Token
	}
	_, err, _ = p.checking.Do(address, func() (any, error) { return nil, p.checkAnswers(address) })
	return err
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Host
}

// checkAnswers takes a refusal for an answer, since the request has none of the endpoint's parameters.
func (p *Provider) checkAnswers(address string) error {
	client := *p.web
	client.Timeout = checkTimeout
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	resp, err := client.Get(address)
	if err != nil {
		return unreached(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusInternalServerError && resp.StatusCode != http.StatusNotImplemented {
		return refusal("", resp.StatusCode)
	}
	return nil
}

// unreached gives a kind to the failure of a request that has had no answer.
func unreached(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return sdk.Tag(err, ErrSilent)
	}
	return sdk.Tag(err, ErrDown)
}

// exchangeFailure leaves out the text of a refusal, which may quote the request.
func exchangeFailure(err error) error {
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return refusal(refused.ErrorCode, refused.Response.StatusCode)
	} else if _, ok := errors.AsType[*url.Error](err); ok {
		return unreached(err)
	}
	return err
}

// refusal takes OAuth's code for an error, an HTTP status, or both.
func refusal(code string, status int) error {
	err := fmt.Errorf("the provider answers %s", cmp.Or(printable.Line(code, 80), fmt.Sprint("HTTP ", status)))
	isBusy := status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
	switch {
	case code == "access_denied":
		return sdk.Tag(err, ErrDeclined)
	case isBusy, code == "server_error", code == "temporarily_unavailable":
		return sdk.Tag(err, ErrDown)
	}
	return err
}
