package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"
)

// dialThrough connects to address by way of a proxy.
func dialThrough(ctx context.Context, proxy *url.URL, address string, to destination) (upstream, error) {
	// The proxy resolves the name again. Behind one, this machine often cannot resolve it at all.
	const patience = 2 * time.Second
	lookup, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	resolved, _ := net.DefaultResolver.LookupNetIP(lookup, "ip", to.host())
	for _, ip := range resolved {
		if err := to.checkResolved(ip); err != nil {
			return upstream{}, err
		}
	}
	if strings.HasPrefix(proxy.Scheme, "socks") {
		conn, err := dialSOCKS(ctx, proxy, address)
		return upstream{Conn: conn}, err
	}
	conn, err := dialProxy(ctx, proxy)
	if err != nil {
		return upstream{}, err
	} else if to.port == httpPort { // Most proxies refuse a tunnel to this port.
		return upstream{Conn: conn, proxy: proxy}, nil
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if err := openTunnel(conn, proxy, address); err != nil {
		return upstream{}, errors.Join(err, conn.Close())
	}
	return upstream{Conn: conn}, nil
}

func dialSOCKS(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	dialer, err := socks.FromURL(proxy, socks.Direct)
	if withContext, ok := dialer.(socks.ContextDialer); ok {
		return withContext.DialContext(ctx, "tcp", address)
	}
	return nil, cmp.Or(err, errors.ErrUnsupported)
}

func dialProxy(ctx context.Context, proxy *url.URL) (net.Conn, error) {
	address := net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), proxy.Scheme))
	if proxy.Scheme == "https" {
		return new(tls.Dialer).DialContext(ctx, "tcp", address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

func openTunnel(conn net.Conn, proxy *url.URL, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address}
	request.Header = http.Header{}
	authorize(request, proxy)
	if err := request.Write(conn); err != nil {
		return err
	}
	header := byteByByte{io.LimitReader(conn, http.DefaultMaxHeaderBytes)}
	response, err := http.ReadResponse(bufio.NewReader(header), request) //nolint:bodyclose // The body is the tunnel.
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy answered %d", response.StatusCode)
	}
	return err
}

// byteByByte keeps a buffer from reading past a header, into what the server has sent.
type byteByByte struct{ reader io.Reader }

func (r byteByByte) Read(b []byte) (int, error) { return r.reader.Read(b[:min(len(b), 1)]) }

func authorize(request *http.Request, proxy *url.URL) {
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		login := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+login)
	}
}
