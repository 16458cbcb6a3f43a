package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"
)

const token = "a-token-for-the-bench"

func (b *bench) serve() {
	address := b.listen("serve.hcl", entry("s"))
	ours := endpoint{"Mooring", b.sessions(address, "s_echo0"), b.latest}
	peer := func(name, program string, args ...string) endpoint {
		address := must(url.Parse(b.address(built(program), args...))).Host
		return endpoint{name, b.sessions(address, "echo0"), b.latest}
	}
	released := endpoint{theRelease, b.sessions(b.listenWith(*release, "released.hcl", entry("s")), "s_echo0"), b.latest}
	all := []endpoint{ours, released, peer("mcp-go proxy", "mcpgo", built("echo-server")), peer("go-sdk proxy", "proxy", built("echo-server")), b.nodeProxy(), peer("bare handler", "echo-server", "-http")}
	ratios := compareUnderLoad("serve --listen, 32 callers", all...)
	atLeast(1.4, "The rate of serve --listen with 32 callers, against the release's", ratios[theRelease])
	atLeast(2, "The same, against the mcp-go proxy's", ratios["mcp-go proxy"])
	alone := func(size int, unit time.Duration) (contenders []contender) {
		for _, e := range all {
			contenders = append(contenders, latency(e.name, e.call, size, unit))
		}
		return contenders
	}
	ratios = compare("serve --listen, one caller, small result", "µs", alone(small, time.Microsecond)...)
	atMost(0.9, "A lone call through serve, against the mcp-go proxy's time", ratios["mcp-go proxy"])
	ratios = compare("serve --listen, one caller, 1 MiB result", "ms", alone(large, time.Millisecond)...)
	atMost(1.1, "A result of 1 MiB through serve, against the release's time", ratios[theRelease])

	reader := b.session(b.listen("resources.hcl", strings.Replace(entry("s", `"-resources"`), "{\n", "{\nresources { enabled = true }\n", 1)), token)
	read := func(_, size int) int {
		_, n := reader.post(io.Discard, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"echo://%d"}}`, size))
		return n
	}
	compare("serve --listen, one caller, 1 MiB", "ms", latency("a resource", read, large, time.Millisecond), latency("a result", ours.call, large, time.Millisecond))
}

func (b *bench) nodeProxy() endpoint {
	address := freeAddress()
	_, port, _ := net.SplitHostPort(address)
	b.start(exec.Command(fromNPM("mcp-proxy"), "--host", "127.0.0.1", "--port", port, "--server", "stream", "--no-eventStore", built("echo-server")))
	return endpoint{"mcp-proxy", b.sessions(address, "echo0"), b.latest}
}

// listen starts mooring serve on a config, and returns its address.
func (b *bench) listen(name, hcl string) string { return b.listenWith(built("mooring"), name, hcl) }

func (b *bench) listenWith(program, name, hcl string) string {
	address := freeAddress()
	mooring := exec.Command(program, "serve", "-c", b.file(name, hcl), "--listen", address, "--expose", "s")
	mooring.Env = append(os.Environ(), "MOORING_SERVE_TOKEN="+token)
	b.start(mooring)
	return address
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// A session is a client that does the least it can, since it shares the machine with what it measures.
type session struct {
	address, token, header string
	conn                   net.Conn
	in                     *bufio.Reader
	lastID                 int
}

// sessions gives each caller a session and a connection of its own.
func (b *bench) sessions(address, tool string) caller {
	var all [crowd]*session
	for i := range all {
		all[i] = b.session(address, token)
	}
	return func(who, size int) int { return all[who].call(tool, size) }
}

func (b *bench) session(address, token string) *session {
	s := &session{address: address, token: token}
	s.dial()
	id, _ := s.post(io.Discard, []byte(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`))
	s.header = "Mcp-Protocol-Version: 2025-11-25\r\nMcp-Session-Id: " + id + "\r\n"
	s.post(io.Discard, []byte(`{"jsonrpc":"2.0","method":"notifications/initialized"}`))
	b.stops = append(b.stops, func() { _ = s.conn.Close() })
	return s
}

func (s *session) call(tool string, size int) int {
	s.lastID++
	_, n := s.post(io.Discard, callFrame(s.lastID, tool, size))
	return n - len(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":""}]}}`)
}

func (s *session) post(response io.Writer, body []byte) (sessionID string, size int) {
	must(fmt.Fprintf(s.conn, "POST /mcp HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\n"+
		"Accept: application/json, text/event-stream\r\n%sContent-Length: %d\r\n\r\n%s", s.address, s.token, s.header, len(body), body))
	resp, err := http.ReadResponse(s.in, nil)
	check(err)
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusMultipleChoices {
		log.Panicf("%s answered %s", s.address, resp.Status)
	}
	return resp.Header.Get("Mcp-Session-Id"), int(must(io.Copy(response, resp.Body)))
}

// dial waits for a server that is still starting.
func (s *session) dial() {
	conn, err := net.Dial("tcp", s.address)
	for deadline := time.Now().Add(30 * time.Second); err != nil && time.Now().Before(deadline); conn, err = net.Dial("tcp", s.address) {
		time.Sleep(20 * time.Millisecond)
	}
	check(err)
	s.conn, s.in = conn, bufio.NewReaderSize(conn, 64<<10)
}
