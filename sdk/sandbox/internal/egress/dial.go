package egress

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/mooring/mooring/internal/hostrule"
	"github.com/mooring/mooring/sdk"
)

const (
	dialTimeout = 30 * time.Second
	httpPort    = 80
)

// An upstream is the gate's own connection to a destination.
type upstream struct {
	net.Conn
	// proxy is set if the connection ends at a proxy, which takes requests and has opened no tunnel.
	proxy *url.URL
}

func (u upstream) send(request *http.Request, to destination) error {
	if u.proxy == nil {
		return request.Write(u.Conn)
	}
	request.Host, request.URL.Scheme = to.host(), "http"
	authorize(request, u.proxy)
	return request.WriteProxy(u.Conn)
}

func (u upstream) closeWrite() {
	if conn, ok := u.Conn.(interface{ CloseWrite() error }); ok {
		_ = conn.CloseWrite()
	}
}

// dial connects to a destination that is allowed.
func dial(ctx context.Context, to destination, proxies sdk.Proxy) (upstream, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	site := &url.URL{Scheme: "https", Host: net.JoinHostPort(to.host(), strconv.Itoa(int(to.port)))}
	if to.port == httpPort {
		site.Scheme = "http"
	}
	settings := httpproxy.Config{HTTPProxy: proxies.HTTP, HTTPSProxy: proxies.HTTPS, NoProxy: proxies.Except}
	proxy, err := settings.ProxyFunc()(site)
	if err != nil {
		return upstream{}, errors.New("the proxy's address is not valid") // The error would show its password.
	} else if proxy != nil {
		return dialThrough(ctx, proxy, site.Host, to)
	}
	// The check is of the very address that is connected to, so a name cannot change its answer in between.
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		return to.checkResolved(netip.MustParseAddrPort(address).Addr())
	}}
	conn, err := dialer.DialContext(ctx, "tcp", site.Host)
	return upstream{Conn: conn}, err
}

// checkResolved refuses an address that is not public, unless a rule names it.
func (d destination) checkResolved(address netip.Addr) error {
	address = address.Unmap().WithZone("")
	if d.hosts.AllowsResolved(address) {
		return nil
	}
	return refusal{hostrule.Format(destination{address: address}.host(), d.port)}
}
