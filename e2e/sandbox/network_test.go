//go:build e2e && linux

package sandbox_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

// webClients are commands that print the page at the URL which follows them.
func webClients(t *testing.T) map[string]string {
	return map[string]string{
		// This build looks for OpenSSL's settings where it was installed, which is not where the tests see it.
		"Node":   `OPENSSL_CONF=/dev/null node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)' `,
		"urllib": `python3 -c 'import sys, urllib.request as u; print(u.urlopen(sys.argv[1]).read())' `,
		"aiohttp": `python3 -c 'import aiohttp, asyncio, sys
async def main():
    async with aiohttp.request("GET", sys.argv[1]) as r: print(await r.text())
asyncio.run(main())' `,
		"Go":   expect.Value(os.Executable())(t) + " go-client ",
		"curl": "curl --silent --show-error ",
	}
}

func python(statements string) string { return "python3 -c 'from socket import *; " + statements + "'" }

func rawTCP(host string) string {
	return python(fmt.Sprintf(`said = create_connection(("%s", 7000)).recv(100); assert said; print(said)`, host))
}

// confinedShell returns the shell server after mooring sandbox with these flags. It may read the tools that it runs.
func confinedShell(t *testing.T, flags ...string) (*machine, agent) {
	m := newMachine(t)
	m.addShell()
	m.run(0, append([]string{"sandbox", "shell", "--read", inRepository(".tools")}, flags...)...)
	return m, m.connect("shell")
}

func TestEachClientReachesAnAllowedHostAndNoOther(t *testing.T) {
	_, shell := confinedShell(t, "--host", "allowed.example.com,allowed.example.com:7000,six.example.com")
	expect.Contains(t, shell.call("run", script("node --version")), "v20.")
	for name, client := range webClients(t) {
		t.Run(name, func(t *testing.T) {
			shell.t = t
			for _, url := range []string{"https://allowed.example.com", "http://six.example.com"} {
				expect.Contains(t, shell.call("run", script(client+url)), answer)
			}
			internet.taken()
			for url, refused := range map[string]string{
				"https://forbidden.example.com": "forbidden.example.com",
				"http://203.0.113.20":           "203.0.113.20",
				"http://[2001:db8::20]":         "2001:db8::20",
			} {
				expect.Contains(t, shell.fails("run", script(client+url)), "its sandbox refused "+refused)
			}
			expect.Equal(t, internet.taken(), "")
		})
	}
	shell.t = t
	expect.Contains(t, shell.call("run", script(rawTCP("allowed.example.com"))), answer)
}

// Each way is first shown to work without the sandbox.
func TestNoOtherWayLeadsOut(t *testing.T) {
	free := newMachine(t)
	free.addShell()
	unconfined := free.connect("shell")
	m, shell := confinedShell(t, "--host", "allowed.example.com,allowed.example.com:7000,intranet.example.com")
	for _, path := range []string{m.dir + "/socket", "@socket"} {
		l := notingListener{expect.Value(net.Listen("unix", path))(t), internet}
		defer l.Close()
		go greet(l)
	}
	datagram := func(family, host string) string {
		return python(fmt.Sprintf(`s = socket(%s, SOCK_DGRAM); s.settimeout(5); s.connect(("%s", 7000)); s.send(b"forbidden"); s.recv(100)`, family, host))
	}
	unix := func(path string) string {
		return python(fmt.Sprintf(`s = socket(AF_UNIX); s.connect("%s"); s.recv(100)`, path))
	}
	for _, way := range []struct{ name, script, sign string }{
		{"raw TCP by name", rawTCP("forbidden.example.com"), "forbidden"},
		{"raw TCP by address", rawTCP("203.0.113.20"), "203.0.113.20"},
		{"the allowed host's own address", rawTCP("203.0.113.10"), "203.0.113.10"},
		{"IPv6", rawTCP("2001:db8::20"), "2001:db8::20"},
		{"loopback", rawTCP("127.0.0.1"), "127.0.0.1"},
		{"a name that leads to a private address", "curl -sS http://intranet.example.com", "10.9.9.9"},
		{"UDP", datagram("AF_INET", "203.0.113.20"), "udp forbidden"},
		{"UDP to the allowed host", datagram("AF_INET", "allowed.example.com"), "udp forbidden"},
		{"DNS", python(`gethostbyname("forbidden.example.com")`), "dns forbidden"},
		{"a second name in TLS", "curl -sS --connect-to ::allowed.example.com: https://forbidden.example.com", "tls forbidden"},
		{"a second name in HTTP", "curl -sS -H 'Host: forbidden.example.com' http://allowed.example.com", "http forbidden"},
		{"a Unix socket in the project", unix(m.dir + "/socket"), "unix /"},
		{"an abstract Unix socket", unix(`\0socket`), "unix @"},
	} {
		t.Run(way.name, func(t *testing.T) {
			unconfined.t, shell.t = t, t
			internet.taken()
			unconfined.try("run", script(way.script))
			expect.Contains(t, internet.taken(), way.sign)
			shell.fails("run", script(way.script))
			expect.Lacks(t, internet.taken(), way.sign)
		})
	}
}

func TestTightenWritesTheHostsThatWereUsed(t *testing.T) {
	m, shell := confinedShell(t)
	expect.Contains(t, m.read(configFile), `["*"]`)
	for _, url := range []string{"https://allowed.example.com", "http://203.0.113.20"} {
		expect.Contains(t, shell.call("run", script("curl -sS "+url)), answer)
	}
	refusal := shell.fails("run", script("curl -sS http://intranet.example.com"))
	expect.Contains(t, refusal, "its sandbox refused 10.9.9.9; to allow that, run: mooring sandbox shell --host 10.9.9.9")
	expect.Contains(t, m.run(0, "logs", "shell"), "its sandbox refused 10.9.9.9")

	m.run(0, "sandbox", "shell", "--tighten")
	expect.Contains(t, m.read(configFile), `= ["203.0.113.20", "allowed.example.com"]`)
	expect.Contains(t, m.run(1, "call", "shell_run", "script=curl -sS http://six.example.com"), "--host six.example.com")
	m.run(0, "sandbox", "shell", "--host", "intranet.example.com", "--host", "10.9.9.9")
	expect.Contains(t, m.run(0, "call", "shell_run", "script=curl -sS http://intranet.example.com"), answer)
}

func TestTheUsersProxyIsTheWayOut(t *testing.T) {
	forwarding := &httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}}
	proxy := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		internet.note("proxy", r.Method+" "+r.Host+" "+r.Header.Get("Proxy-Authorization"))
		if r.Method != http.MethodConnect {
			forwarding.ServeHTTP(w, r)
			return
		}
		site := must(net.Dial("tcp", r.Host))
		defer site.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, site) }()
		_, _ = io.Copy(site, client)
	})}
	l := expect.Value(net.Listen("tcp", "10.9.9.9:3128"))(t)
	go func() { _ = proxy.Serve(l) }()
	defer proxy.Close()

	m, _ := confinedShell(t, "--host", "*.example.com")
	const address = "http://me:the-password@proxy.example.com:3128"
	m.env = append(m.env, "HTTPS_PROXY="+address, "http_proxy="+address, "NO_PROXY=six.example.com")
	shell := m.connect("shell")
	for _, url := range []string{"https://allowed.example.com", "http://allowed.example.com", "http://six.example.com"} {
		expect.Contains(t, shell.call("run", script("curl -sS "+url)), answer)
	}
	shell.fails("run", script("curl -sS https://intranet.example.com"))
	visits := internet.taken()
	expect.Contains(t, visits, "proxy CONNECT allowed.example.com:443 Basic bWU6", "proxy GET allowed.example.com Basic bWU6")
	expect.Equal(t, strings.Count(visits, "proxy CONNECT")+strings.Count(visits, "proxy GET"), 2)
	expect.Lacks(t, shell.call("run", script("env")), "the-password")
}
