package sdktest

import (
	"bufio"
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mooring/mooring/sdk"
)

// Each of these plugins keeps its contract, except for the one flaw that it is given.
type flaw string

// mirror is a transport that is its own server.
type mirror struct {
	flaw flaw
	// released ends the waits that a flaw makes endless.
	released <-chan struct{}
	// shared is the inbox of the latest connection.
	shared *atomic.Pointer[chan []byte]
}

type mirrorConn struct {
	mirror
	link   *sdk.Link
	inbox  chan []byte
	closed chan struct{}
}

func (m mirror) Connect(ctx context.Context, link *sdk.Link) (sdk.Conn, error) {
	if link.Authorize != nil {
		return nil, m.knock(ctx, link)
	}
	c := &mirrorConn{m, link, make(chan []byte, 100), make(chan struct{})}
	if m.shared.Swap(&c.inbox) != nil && m.flaw == "one connection" {
		return nil, errors.New("busy")
	}
	return c, nil
}

// knock makes the request that a refuser turns down.
func (m mirror) knock(ctx context.Context, link *sdk.Link) error {
	switch m.flaw {
	case "no headers":
		link.Server.Headers = nil
	case "no credentials":
		link.Authorize = nil
	}
	client, err := link.HTTPClient()
	if err != nil {
		return err
	}
	defer client.CloseIdleConnections()
	req, _ := http.NewRequestWithContext(ctx, http.MethodGet, link.Server.URL, nil)
	if m.flaw == "holds on" {
		go func() {
			if resp, err := client.Do(req.WithContext(context.WithoutCancel(ctx))); err == nil {
				resp.Body.Close()
			}
		}()
		<-ctx.Done()
		return ctx.Err()
	}
	resp, err := client.Do(req) //nolint:bodyclose // NewHTTPError closes it.
	if err == nil {
		err = sdk.NewHTTPError(resp)
	}
	if m.flaw == "flat errors" {
		return errors.New(err.Error())
	}
	return err
}

func (c *mirrorConn) Traits() sdk.Traits { return sdk.Traits{Exchanges: c.flaw == "deaf exchange"} }

func (c *mirrorConn) Write(ctx context.Context, frame sdk.Frame) error {
	var request struct{ ID json.RawMessage }
	if err := json.Unmarshal(frame.Payload, &request); err != nil || !frame.IsRequest {
		return err
	}
	response := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{}}`, request.ID)
	switch c.flaw {
	case "silent":
		return nil
	case "cuts":
		response = response[:min(len(response), 64<<10)]
	case "mangles":
		response = bytes.ReplaceAll(response, []byte("大"), []byte("?"))
	case "repeats":
		if string(request.ID) == `"7"` {
			c.inbox <- response
		}
	}
	c.inbox <- response
	if string(request.ID) == `"first"` {
		switch c.flaw {
		case "drops all":
			<-ctx.Done()
			c.inbox <- nil
			<-c.closed
		case "deaf exchange":
			<-c.closed
		}
	}
	return nil
}

func (c *mirrorConn) Read(context.Context) ([]byte, error) {
	select {
	case message := <-c.inbox:
		if message == nil {
			return nil, net.ErrClosed
		}
		if c.flaw == "dies of size" && len(message) > c.link.MaxMessageBytes {
			return nil, errors.New("too long")
		}
		return message, nil
	case <-c.closed:
		return nil, net.ErrClosed
	}
}

func (c *mirrorConn) Close() error {
	if c.flaw == "never closes" {
		<-c.released
	}
	close(c.closed)
	return nil
}

// scheme is an auth plugin with every optional method but Observe.
type scheme struct {
	Token string `json:"token"`

	flaw     flaw
	released <-chan struct{}
	calls    *atomic.Int32
}

func (s scheme) Credentials(context.Context, sdk.Server, sdk.Request) (sdk.Credentials, error) {
	c := sdk.Credentials{ID: "1", Headers: http.Header{"Authorization": {"Bearer " + s.Token}}}
	switch s.flaw {
	case "line break":
		c.Headers.Set("Authorization", s.Token+"\n")
	case "bad name":
		c.Headers = http.Header{"Api Key": {s.Token}}
	case "secret id":
		c.ID = s.Token
	case "no observer":
		c.Observe = []string{"Next-Nonce"}
	case "one call":
		if s.calls.Add(1) > 1 {
			return c, errors.New("busy")
		}
	}
	return c, nil
}

func (s scheme) Challenge(ctx context.Context, _ sdk.Server, _ sdk.Challenge, ui sdk.LoginUI) error {
	if ui == nil && s.flaw != "assumes a person" {
		return sdk.ErrLoginRequired
	}
	if s.flaw == "deaf" {
		<-s.released
	}
	_, err := ui.Prompt(ctx, "Token")
	return err
}

func (scheme) KeepsLoginsApart() bool { return true }

func (s scheme) Login(context.Context, sdk.Server, sdk.Login) (sdk.LoginStatus, error) {
	if s.flaw == "one login" {
		s.calls.Add(1)
		return sdk.LoginStatus{LoggedIn: true}, nil
	}
	return sdk.LoginStatus{}, sdk.ErrLoginRequired
}

func (s scheme) Status(context.Context, sdk.Server) (sdk.LoginStatus, error) {
	return sdk.LoginStatus{LoggedIn: s.flaw == "stays in" || (s.flaw == "one login" || s.flaw == "links early") && s.calls.Load() > 0}, nil
}

func (s scheme) Logout(context.Context, sdk.Server) error {
	if s.flaw == "needs a login" {
		return errors.New("not logged in")
	}
	return nil
}

func (s scheme) BeginLink(_ context.Context, _ sdk.Server, redirect sdk.Redirect) (sdk.PendingLink, error) {
	link := sdk.PendingLink{URL: "https://sso.invalid/?state=" + redirect.State, Secret: []byte("the verifier")}
	switch s.flaw {
	case "no web address":
		link.URL = "/authorize"
	case "shows the secret":
		link.URL += "&v=the+verifier"
	case "links early":
		s.calls.Add(1)
	}
	return link, nil
}

func (s scheme) FinishLink(_ context.Context, _ sdk.Server, _ []byte, query url.Values) error {
	switch {
	case s.flaw == "assumes a code":
		return errors.New(query["code"][0])
	case s.flaw != "takes any answer" && query.Has("error"):
		return errors.New("the person declined")
	}
	return nil
}

func (s scheme) ClientCertificate(context.Context, sdk.Server) (tls.Certificate, error) {
	seed := make([]byte, ed25519.SeedSize)
	if s.flaw == "new key each time" {
		seed[0] = byte(s.calls.Add(1))
	}
	key := ed25519.NewKeyFromSeed(seed)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	certificate := tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
	switch s.flaw {
	case "another key":
		_, certificate.PrivateKey, _ = ed25519.GenerateKey(nil)
	case "no key":
		certificate.PrivateKey = nil
	case "no DER":
		certificate.Certificate[0] = []byte("-----BEGIN CERTIFICATE-----")
	}
	return certificate, err
}

// surface is an approver that also takes forms.
type surface struct {
	flaw     flaw
	released <-chan struct{}
	calls    *atomic.Int32
}

func (s surface) Approve(_ context.Context, call sdk.Approval) (sdk.Decision, error) {
	switch s.flaw {
	case "allows and fails":
		return sdk.Decision{Allow: true}, errors.New("lost the line")
	case "run only":
		return sdk.Decision{ForRun: true}, nil
	case "assumes hints":
		return sdk.Decision{Allow: call.Annotations[0] == '{'}, nil
	case "one call":
		if s.calls.Add(1) > 1 {
			panic("busy")
		}
	case "deaf":
		<-s.released
	}
	return sdk.Decision{Allow: true}, nil
}

func (s surface) Elicit(context.Context, sdk.Elicitation) (sdk.Answer, error) {
	switch s.flaw {
	case "own action":
		return sdk.Answer{Action: "ok"}, nil
	case "bare content":
		return sdk.Answer{Action: sdk.Accept, Content: json.RawMessage(`"yes"`)}, nil
	}
	return sdk.Answer{Action: sdk.Accept, Content: json.RawMessage(`{}`)}, nil
}

// store keeps secrets in memory.
type store struct {
	flaw     flaw
	released <-chan struct{}
	calls    *atomic.Int32
	values   *sync.Map
}

func (s store) Get(_ context.Context, key string) (string, error) {
	switch s.flaw {
	case "empty value":
		return "", nil
	case "a default":
		return "changeme", nil
	case "plain keys":
		if strings.Contains(key, " ") {
			panic("a space")
		}
	case "one call":
		if s.calls.Add(1) > 1 {
			panic("busy")
		}
	case "deaf":
		<-s.released
	}
	if value, ok := s.values.Load(key); ok {
		return fmt.Sprint(value), nil
	}
	return "", sdk.ErrNoSecret
}

func (s store) Set(_ context.Context, key, value string) error {
	if _, has := s.values.LoadOrStore(key, value); has && s.flaw != "keeps the first" {
		s.values.Store(key, value)
	}
	return nil
}

func (s store) Delete(_ context.Context, key string) error {
	if s.flaw != "never deletes" {
		s.values.Delete(key)
	}
	return nil
}

// lenient is a policy that allows everything.
type lenient struct {
	flaw     flaw
	released <-chan struct{}
	calls    *atomic.Int32
}

func (p lenient) CheckCall(_ context.Context, call sdk.Call) (sdk.Verdict, error) {
	switch p.flaw {
	case "no reason":
		return sdk.Verdict{Deny: true}, nil
	case "replaces all":
		return sdk.Verdict{Replacement: call.Arguments}, nil
	case "one call":
		if p.calls.Add(1) > 1 {
			return sdk.Verdict{}, errors.New("busy")
		}
	case "deaf":
		<-p.released
	}
	return sdk.Verdict{}, nil
}

func (p lenient) CheckResult(_ context.Context, _ sdk.Call, result json.RawMessage) (sdk.Verdict, error) {
	if p.flaw == "assumes text" {
		var parsed struct{ Content []struct{ Text string } }
		return sdk.Verdict{}, json.Unmarshal(result, &parsed)
	} else if p.flaw == "small buffer" && len(result) > 4<<20 {
		return sdk.Verdict{}, bufio.ErrTooLong
	}
	return sdk.Verdict{}, nil
}
