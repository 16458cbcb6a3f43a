//go:build unix && !race

package plugins_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testplugin"
)

const refused = "nothing was reloaded"

// A site is a machine with a stored secret, a vendor's auth plugin, a policy plugin that nothing pins, and a server
// that needs all three.
type site struct {
	*machine
	vendor *vendor
	server *reporter
	policy string
	// version and tokens are what its config has.
	version, tokens string
}

func newSite(t *testing.T) *site {
	s := &site{machine: newMachine(t), vendor: newVendor(t), server: newReporter(t), version: "1.0.0", tokens: `"first-token"`}
	s.policy = testplugin.Link(t, t.TempDir(), "dlp")
	s.vendor.release("1.0.0")
	s.vendor.release("1.1.0")
	s.vendor.publish("1.2.0", "#!/bin/sh\nexit 1\n", "acme 1.2.0")
	s.write("secrets/key", "one")
	s.configure()
	s.installPolicy("a")
	s.run("mooring plugin sync", 0)
	return s
}

func (s *site) configure() {
	s.write("mooring.hcl.new", s.vendor.block(s.version), fmt.Sprintf(`
		secrets "command" { run = ["sh", "-c", "cat %s/secrets/$0"] }
		policy "dlp" {
		  mask = "MASK"
		  with = ""
		}
		client "ci" { token = [%s] }
		server "s" {
		  url     = %q
		  expose  = true
		  headers = { X-Secret = "${secret("command", "key")}" }
		  auth "acme" {
		    token = "unused"
		    act   = "name-build"
		  }
		}`, s.dir, s.tokens, s.server.url))
	s.run("mv mooring.hcl.new mooring.hcl", 0)
}

func (s *site) installPolicy(build string) {
	s.write("mooring-plugin-dlp", "#!/bin/sh", fmt.Sprintf("BUILD=%s exec %q", build, s.policy))
	s.run("mooring plugin install mooring-plugin-dlp", 0)
}

func (s *site) command(args ...string) (_ *exec.Cmd, stderr *expect.Buffer) {
	cmd, stderr := exec.Command(filepath.Join(bin, "mooring"), append([]string{"-c", "mooring.hcl"}, args...)...), new(expect.Buffer)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, stderr
	return cmd, stderr
}

// refusesNext makes a change, and waits until the log has one more refusal for that reason.
func (s *site) refusesNext(reason string, change func()) {
	s.t.Helper()
	count := func() int { return strings.Count(s.run("mooring logs", 0), reason) }
	before := count()
	change()
	await.Until(s.t, "a refusal: "+reason, func() bool { return count() > before })
}

func (s *site) rotateSecret(tr *traffic) {
	s.write("secrets/key", "revoked")
	s.run("mooring reload", 3, refused, "401")
	tr.sees("secret=one")

	s.run("rm secrets/key && mooring reload", 0, "unchanged s", "the old secrets are still used for s")
	tr.sees("secret=one")

	s.write("secrets/key", "two")
	s.run("mooring reload", 0, "restarted s")
	tr.sees("secret=two")
	s.run("mooring reload", 0, "unchanged s")
}

func (s *site) upgradePlugins(tr *traffic) {
	name := func(version string) func() {
		return func() {
			s.version = version
			s.configure()
		}
	}
	s.refusesNext("version 1.1.0 has not been verified", name("1.1.0"))
	tr.sees("auth=1.0.0")
	s.run("mooring plugin sync", 0)
	tr.sees("auth=1.1.0")

	name("1.2.0")()
	s.refusesNext("it crashed at start", func() { s.run("mooring plugin sync", 0) })
	tr.sees("auth=1.1.0")

	name("1.0.0")()
	s.run("mooring plugin sync", 0)
	tr.sees("auth=1.0.0")

	s.installPolicy("b")
	tr.sees("policy=b.")
	s.installPolicy("a")
	tr.sees("policy=a.")
}

// writeCertificate replaces the gateway's certificate, one file after the other, and has roots trust it.
func (s *site) writeCertificate(roots *x509.CertPool, serial int64, until time.Time) (install func()) {
	key := expect.Value(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(s.t)
	template := &x509.Certificate{SerialNumber: big.NewInt(serial), NotAfter: until, IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der := expect.Value(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(s.t)
	roots.AddCert(expect.Value(x509.ParseCertificate(der))(s.t))
	return func() {
		s.write("tls/cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})))
		private := expect.Value(x509.MarshalPKCS8PrivateKey(key))(s.t)
		s.write("tls/key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
	}
}

// A tokenClient sends whichever token is current, and notes the certificate of each response.
type tokenClient struct {
	token  *atomic.Pointer[string]
	serial *atomic.Int64
	next   http.RoundTripper
}

func (c tokenClient) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+*c.token.Load())
	resp, err := c.next.RoundTrip(req)
	if err == nil {
		c.serial.Store(max(c.serial.Load(), resp.TLS.PeerCertificates[0].SerialNumber.Int64()))
	}
	return resp, err
}

func connect(t *testing.T, transport mcp.Transport, version string) *mcp.ClientSession {
	client := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil)
	session := expect.Value(client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))(t)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestAWatchedGatewayLosesNoCallToARotationOrAnUpgrade(t *testing.T) {
	s, roots, later := newSite(t), x509.NewCertPool(), time.Now().Add(time.Hour)
	installSecond, installExpired := s.writeCertificate(roots, 2, later), s.writeCertificate(roots, 3, time.Now().Add(-time.Hour))
	s.writeCertificate(roots, 1, later)()
	serve, stderr := s.command("serve", "--watch", "--listen", "127.0.0.1:0", "--tls-cert", "tls/cert.pem", "--tls-key", "tls/key.pem")
	expect.OK(t, serve.Start())
	t.Cleanup(func() {
		_ = serve.Process.Signal(syscall.SIGTERM)
		_ = serve.Wait()
	})
	address := regexp.MustCompile(`MCP at (\S+),`)
	await.Until(t, "the endpoint's address", func() bool { return address.MatchString(stderr.String()) })
	url := address.FindStringSubmatch(stderr.String())[1]

	client := tokenClient{token: new(atomic.Pointer[string]), serial: new(atomic.Int64)}
	client.token.Store(new("first-token"))
	tr := startTraffic(t, s.server, func(caller int) *mcp.ClientSession {
		client.next = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: caller < 4}
		transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: client}}
		return connect(t, transport, []string{"2025-11-25", "2026-07-28"}[caller%2])
	})
	tr.sees("secret=one auth=1.0.0 policy=a.")

	s.refusesNext("the new certificate is valid only", installExpired)
	s.refusesNext("--tls-key", func() { s.write("tls/key.pem", "half a file") })
	tr.sees("secret=one")
	expect.Equal(t, client.serial.Load(), 1)
	installSecond()
	await.Until(t, "the second certificate", func() bool { return client.serial.Load() == 2 })

	s.tokens = `"first-token", "second-token"`
	s.configure()
	s.run("mooring reload", 0)
	client.token.Store(new("second-token"))
	tr.sees("secret=one")
	s.tokens = `"second-token"`
	s.configure()
	s.run("mooring reload", 0)
	tr.sees("secret=one")
	client.token = new(atomic.Pointer[string])
	client.token.Store(new("first-token"))
	old, err := (&http.Client{Transport: client}).Post(url, "application/json", nil)
	expect.OK(t, err)
	expect.OK(t, old.Body.Close())
	expect.Equal(t, old.StatusCode, http.StatusUnauthorized)

	s.rotateSecret(tr)
	s.upgradePlugins(tr)
}

func (s *site) agent(flags ...string) *traffic {
	cmd, _ := s.command(append([]string{"serve", "--stdio"}, flags...)...)
	session := connect(s.t, &mcp.CommandTransport{Command: cmd}, "2025-11-25")
	tr := startTraffic(s.t, s.server, func(int) *mcp.ClientSession { return session })
	tr.sees("secret=one auth=1.0.0 policy=a.")
	return tr
}

func TestARunningAgentLosesNoCallToARotationOrAnUpgrade(t *testing.T) {
	s := newSite(t)
	t.Cleanup(func() {
		stop, _ := s.command("stop")
		expect.OK(t, stop.Run())
	})
	tr := s.agent()
	s.rotateSecret(tr)
	s.upgradePlugins(tr)
}

func TestAnAgentWithoutAWorkerTakesUpANewLock(t *testing.T) {
	s := newSite(t)
	s.upgradePlugins(s.agent("--no-worker"))
}

func TestAnInstalledPluginRunsAfterAReloadOrARestart(t *testing.T) {
	s := newSite(t)
	s.run("rm mooring.lock.json", 0)
	s.write("mooring.hcl", strings.Replace(entry("s", s.server.url, "acme", `token = "unused"`, `act = "name-build"`), "{", "{\nexpose = true", 1))
	serve, stderr := s.command("serve")
	expect.OK(t, serve.Start())
	t.Cleanup(func() {
		_ = serve.Process.Signal(syscall.SIGTERM)
		_ = serve.Wait()
	})
	await.Until(t, "the worker", func() bool { return strings.Contains(stderr.String(), "share its sessions") })
	for build, command := range map[string]string{"second": "reload", "third": "restart s"} {
		s.write(acmeProgram, s.vendor.program(build))
		s.run("mooring plugin install "+acmeProgram+" && mooring "+command, 0)
		s.run("mooring call s_report id="+build, 0, "auth="+build)
	}
}

func TestInstallLeavesAProgramThatAChecksumPins(t *testing.T) {
	m, v, server := newCustomer(t)
	sumOf := func(build string) string {
		m.write(acmeProgram, v.program(build))
		return strings.Fields(m.run("sha256sum "+acmeProgram+" 2>/dev/null || shasum -a 256 "+acmeProgram, 0))[0]
	}
	m.write("mooring.hcl", fmt.Sprintf("plugin \"acme\" { sha256 = %q }", sumOf("first")), server)
	m.run("mooring plugin install "+acmeProgram+" && "+greet, 0)

	second := sumOf("second")
	m.refuses("mooring plugin install "+acmeProgram, 1, "nothing was installed", second)
	m.write("mooring.hcl", fmt.Sprintf("plugin \"acme\" { sha256 = %q }", second), server)
	m.run("mooring plugin install "+acmeProgram+" && "+greet, 0)
}
