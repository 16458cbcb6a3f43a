//go:build e2e && linux

package sandbox_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/dns/dnsmessage"
)

// inside.sh gives these addresses to the loopback of the tests' own network.
var addresses = map[string][]string{
	"allowed.example.com":   {"203.0.113.10"},
	"six.example.com":       {"2001:db8::10"},
	"forbidden.example.com": {"203.0.113.20", "2001:db8::20"},
	"intranet.example.com":  {"10.9.9.9"},
	"proxy.example.com":     {"10.9.9.9"},
}

// A network has a listener for each protocol on all of its addresses, and notes what reaches them.
type network struct {
	// authority is the certificate of every site, in PEM.
	authority string

	mu     sync.Mutex
	visits []string
}

var internet *network

const answer = "hello from outside"

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func startInternet() *network {
	n := new(network)
	site := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.note("http", r.Host)
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<title>%s</title>", answer)
	})
	plain, secure := httptest.NewUnstartedServer(site), httptest.NewUnstartedServer(site)
	plain.Listener, secure.Listener = n.listen(":80"), n.listen(":443")
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		n.note("tls", hello.ServerName)
		return nil, nil
	}}
	plain.Start()
	secure.StartTLS()
	n.authority = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	go greet(n.listen(":7000"))
	go n.receive(must(net.ListenPacket("udp", ":7000")))
	go n.answerDNS(must(net.ListenPacket("udp", "127.0.0.1:53")))
	return n
}

func (n *network) note(protocol, target string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.visits = append(n.visits, protocol+" "+target)
}

// taken returns what has reached the network since the last call.
func (n *network) taken() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	visits := slices.Compact(n.visits)
	n.visits = nil
	return strings.Join(visits, "\n")
}

type notingListener struct {
	net.Listener
	network *network
}

func (n *network) listen(address string) net.Listener {
	return notingListener{must(net.Listen("tcp", address)), n}
}

func (l notingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.network.note(conn.LocalAddr().Network(), conn.LocalAddr().String())
	}
	return conn, err
}

func greet(l net.Listener) {
	for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
		fmt.Fprint(conn, answer)
		_ = conn.Close()
	}
}

func (n *network) receive(socket net.PacketConn) {
	for packet := make([]byte, 100); ; {
		size, from, err := socket.ReadFrom(packet)
		if err != nil {
			return
		}
		n.note("udp", string(packet[:size]))
		_, _ = socket.WriteTo([]byte(answer), from)
	}
}

func (n *network) answerDNS(socket net.PacketConn) {
	for packet := make([]byte, 1500); ; {
		size, from, err := socket.ReadFrom(packet)
		var m dnsmessage.Message
		if err != nil || m.Unpack(packet[:size]) != nil {
			return
		}
		question := m.Questions[0]
		name := strings.TrimSuffix(question.Name.String(), ".")
		n.note("dns", name)
		m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
		if addresses[name] == nil {
			m.RCode = dnsmessage.RCodeNameError
		}
		for _, text := range addresses[name] {
			record := dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: question.Name, Class: question.Class}}
			if address := netip.MustParseAddr(text); address.Is4() && question.Type == dnsmessage.TypeA {
				record.Body = &dnsmessage.AResource{A: address.As4()}
			} else if address.Is6() && question.Type == dnsmessage.TypeAAAA {
				record.Body = &dnsmessage.AAAAResource{AAAA: address.As16()}
			} else {
				continue
			}
			m.Answers = append(m.Answers, record)
		}
		_, _ = socket.WriteTo(must(m.Pack()), from)
	}
}

// fetch is the client in Go.
func fetch(url string) {
	response, err := http.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	must(io.Copy(os.Stdout, response.Body))
}
