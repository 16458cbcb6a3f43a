package sandbox

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"syscall"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/sdk"
)

func TestTCPIsLimitedToTheListedPorts(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		open, closed := listen(t, "tcp", "127.0.0.1:0"), listen(t, "tcp", "127.0.0.1:0")
		p := startProbe(t, &sdk.Sandbox{TCP: []uint16{uint16(number(portOf(open)))}}, Options{})
		p.can("tcp " + open)
		p.cannot("tcp "+closed, "listen 127.0.0.1:0", "fastopen "+closed, "fastopen "+open)
		startProbe(t, &sdk.Sandbox{AnyTCP: true}, Options{}).can("tcp "+closed, "serve tcp 127.0.0.1:0")
	})
}

func TestAUnixSocketIsReachedOnlyIfAGrantNamesIt(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		dir := folderWith(t, "work/f home/f")
		for _, path := range in(dir, "@named", "@readable", "@private", "@work/socket") {
			listen(t, "unix", path)
		}
		abstract := listen(t, "unix", "@"+dir)
		mailbox := expect.Value(net.ListenPacket("unixgram", dir+"/mailbox"))(t)
		defer mailbox.Close()
		expect.OK(t, os.Symlink("../private", dir+"/home/link"))

		plain := &sdk.Sandbox{Read: in(dir, "@readable"), Write: in(dir, "@work")}
		named := &sdk.Sandbox{Read: plain.Read, Write: in(dir, "@work", "@named"), Home: dir + "/home"}
		isolated := *named
		isolated.Hosts, isolated.AnyTCP = []string{}, true
		for _, sandbox := range []*sdk.Sandbox{plain, named, &isolated} {
			p := startProbe(t, sandbox, Options{})
			p.can(fmt.Sprint("pair ", syscall.SOCK_STREAM), fmt.Sprint("pair ", syscall.SOCK_SEQPACKET))
			p.cannot(in(dir, "unix @readable", "unix @private", "unix @work/socket", "unix @home/link",
				"datagram @mailbox", "link @work/socket @home/socket", "rename @work/socket @home/socket")...)
			p.cannot("unix " + abstract)
			if sandbox != plain {
				p.can(in(dir, "unix @named", "serve unix $TMPDIR/own", "serve unix @home/own")...)
			}
		}
	})
}

func TestHostsLimitAllTraffic(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		open, closed := listen(t, "tcp", "127.0.0.1:0"), listen(t, "tcp", "127.0.0.1:0")
		beside := listen(t, "tcp", "127.0.0.2:"+portOf(open))
		allowed := "localhost:" + portOf(open)
		p := startProbe(t, &sdk.Sandbox{Hosts: []string{allowed, "*.allowed.invalid"}, AnyTCP: true}, Options{})

		p.can("tcp "+allowed, "tcp "+open, "resolve api.allowed.invalid", "serve tcp 127.0.0.1:0")
		expect.Equal(t, p.reported(false), []string{allowed})
		for attempt, host := range map[string]string{
			"tcp " + closed:                 "localhost:" + portOf(closed),
			"tcp " + beside:                 beside,
			"resolve allowed.invalid":       "allowed.invalid",
			"resolve NOTallowed.invalid":    "notallowed.invalid",
			"tcp api.allowed.invalid:12345": "api.allowed.invalid:12345",
		} {
			p.cannot(attempt)
			expect.Equal(t, p.reported(true), []string{host})
		}

		mailbox := expect.Value(net.ListenPacket("udp", open))(t)
		defer mailbox.Close()
		p.try("udp " + open)
		expect.Value(mailbox.WriteTo([]byte("last"), mailbox.LocalAddr()))(t)
		first := make([]byte, 10)
		n, _, _ := mailbox.ReadFrom(first)
		expect.Equal(t, string(first[:n]), "last")
	})
}

func TestAnyPublicHostIsNotThisMachine(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		address := listen(t, "tcp", "127.0.0.1:0")
		p := startProbe(t, &sdk.Sandbox{Hosts: []string{"*:" + portOf(address)}, AnyTCP: true}, Options{})
		p.cannot("tcp "+address, "tcp localhost:"+portOf(address), "tcp 0.0.0.0:"+portOf(address), "fastopen 127.0.0.1:1")
		expect.Equal(t, p.reported(true), []string{"localhost:" + portOf(address)})
	})
}

func TestPortsLimitHostsFurther(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		one, two := listen(t, "tcp", "127.0.0.1:0"), listen(t, "tcp", "127.0.0.1:0")
		p := startProbe(t, &sdk.Sandbox{Hosts: []string{one, two}, TCP: []uint16{uint16(number(portOf(one)))}}, Options{})
		p.can("tcp " + one)
		p.cannot("tcp " + two)
	})
}

func TestAWebSocketsFramesFollowItsRequest(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		l := expect.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
		defer l.Close()
		go func() {
			if conn, err := l.Accept(); err == nil {
				_, _ = io.Copy(conn, conn)
				_ = conn.Close()
			}
		}()
		startProbe(t, &sdk.Sandbox{Hosts: []string{l.Addr().String()}, AnyTCP: true}, Options{}).can("websocket " + l.Addr().String())
	})
}

func TestAConnectionCannotAskForASecondSite(t *testing.T) {
	onEachKernel(t, func(t *testing.T) {
		echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
		secure := httptest.NewUnstartedServer(echo)
		secure.Config.ErrorLog = log.New(io.Discard, "", 0) // A refused client never finishes its handshake.
		secure.StartTLS()
		for verb, server := range map[string]*httptest.Server{"tls": secure, "http": httptest.NewServer(echo)} {
			t.Cleanup(server.Close)
			port := ":" + portOf(server.Listener.Addr().String())
			p := startProbe(t, &sdk.Sandbox{Hosts: []string{"localhost" + port, "allowed.invalid" + port}, AnyTCP: true}, Options{})
			p.can(verb+" localhost"+port+" localhost", verb+" localhost"+port+" allowed.invalid")
			p.cannot(verb + " localhost" + port + " other.invalid")
			expect.Equal(t, p.reported(true), []string{"other.invalid" + port})
		}
	})
}
