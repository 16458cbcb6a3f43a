package egress

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

var errUnreadable = errors.New("the connection does not say clearly which site it is for")

// forward passes on what the process sends, until it has no more. In TLS and in HTTP, nothing
// is passed on before the site that it names has been checked.
func forward(outside upstream, inside *net.TCPConn, to destination) (err error) {
	const tlsHandshake = 22
	limited := &io.LimitedReader{R: inside, N: math.MaxInt64}
	sent := bufio.NewReader(limited)
	switch first, _ := sent.Peek(1); {
	case len(first) == 0:
	case first[0] == tlsHandshake:
		err = forwardHello(outside, sent, to)
	case to.port == httpPort || startsRequest(sent):
		err = forwardRequests(outside, sent, limited, to)
	}
	if err == nil {
		_, err = sent.WriteTo(outside.Conn)
	}
	return err
}

func forwardHello(outside upstream, sent io.Reader, to destination) error {
	var hello bytes.Buffer
	verdict := errUnreadable
	stop := errors.New("only the hello is read")
	_ = tls.Server(readOnly{reader: io.TeeReader(sent, &hello)}, &tls.Config{
		GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			verdict = to.checkSite(info.ServerName)
			return nil, stop
		},
	}).Handshake()
	if verdict != nil {
		return verdict
	}
	_, err := hello.WriteTo(outside)
	return err
}

// readOnly lets package tls read a hello, and drops the alert with which it answers.
type readOnly struct {
	net.Conn
	reader io.Reader
}

func (c readOnly) Read(b []byte) (int, error) { return c.reader.Read(b) }
func (readOnly) Write(b []byte) (int, error)  { return len(b), nil }

// startsRequest waits for more bytes only while they could still begin an HTTP request: a method, and then a target.
func startsRequest(sent *bufio.Reader) bool {
	const longestMethod = 20
	targets := []string{"/", "http://", "https://"}
	for n := 1; ; n++ {
		start, err := sent.Peek(n)
		method, target, hasTarget := strings.Cut(string(start), " ")
		isMethod := len(method) <= longestMethod && strings.Trim(method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") == ""
		mayBe := func(known string) bool { return strings.HasPrefix(known, target) }
		if err != nil || !isMethod || !slices.ContainsFunc(targets, mayBe) {
			return false
		} else if hasTarget && slices.Contains(targets, target) {
			return true
		}
	}
}

// startsFrame is true of the first byte of a WebSocket's frame, with which no HTTP request can begin.
func startsFrame(first byte) bool { return first >= 0x80 || first == 1 || first == 2 }

// forwardRequests returns nil when no more requests follow, as after a switch to WebSocket.
// limited is what sent reads from.
func forwardRequests(outside upstream, sent *bufio.Reader, limited *io.LimitedReader, to destination) error {
	for mayHaveSwitched := false; ; {
		if next, err := sent.Peek(1); errors.Is(err, io.EOF) || err == nil && mayHaveSwitched && startsFrame(next[0]) {
			return nil
		} else if err != nil {
			return err
		}
		limited.N = http.DefaultMaxHeaderBytes
		request, err := http.ReadRequest(sent)
		limited.N = math.MaxInt64
		if err != nil {
			return errUnreadable
		}
		if err := to.checkSite((&url.URL{Host: request.Host}).Hostname()); err != nil {
			return err
		}
		if _, has := request.Header["User-Agent"]; !has {
			request.Header.Set("User-Agent", "") // or package http would add its own
		}
		mayHaveSwitched = request.Header.Get("Upgrade") != ""
		if err := outside.send(request, to); err != nil {
			return err
		}
	}
}
