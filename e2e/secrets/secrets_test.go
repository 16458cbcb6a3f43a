//go:build e2e && linux

// Package secrets_test takes a token from real stores to a server, with an environment of only HOME and PATH.
package secrets_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/mooring/mooring/internal/mcp/jsonrpc"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func TestMain(m *testing.M) {
	testserver.Main()
	if os.Getenv("E2E_OWN_RUN") == "" {
		fmt.Println("These tests need a /run of their own. Run: make e2e-secrets")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// A machine has a home, and keeps all that Mooring has printed there.
type machine struct {
	t       *testing.T
	home    string
	printed *expect.Buffer
}

func newMachine(t *testing.T) machine {
	home := expect.Value(os.MkdirTemp("", "home"))(t) //nolint:usetesting // GnuPG's sockets need a short path.
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	expect.Written(t, home+"/mooring.hcl", "")
	return machine{t, home, new(expect.Buffer)}
}

func built(name string) string {
	path, _ := filepath.Abs("../../bin/" + name)
	return path
}

func (m machine) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = m.home, []string{"HOME=" + m.home, "PATH=" + os.Getenv("PATH"), "MOORING_CONFIG=mooring.hcl"}
	return cmd
}

func (m machine) run(cmd *exec.Cmd, input string, code int) string {
	m.t.Helper()
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		m.t.Fatalf("%v: %v, want exit code %d\n%s", cmd.Args, err, code, out)
	}
	return string(out)
}

func (m machine) mooring(input string, code int, args ...string) string {
	m.t.Helper()
	out := m.run(m.command(built("mooring"), append(args, "--log-level", "trace")...), input, code)
	fmt.Fprint(m.printed, out)
	return out
}

func (m machine) start(cmd *exec.Cmd) {
	expect.OK(m.t, cmd.Start())
	m.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGCONT)
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

// A site is an MCP server that takes one token.
type site struct {
	*testserver.Instance
	token   atomic.Value
	refused atomic.Int32
}

// configure names the site, a child that has the secret too, and a server that needs none.
func (m machine) configure(store, reference string) *site {
	s := &site{Instance: testserver.Start(m.t, testserver.HTTP)}
	s.Intercept(func(w http.ResponseWriter, r *http.Request, message jsonrpc.Message) bool {
		if r.Header.Get("Authorization") == fmt.Sprint("Bearer ", s.token.Load()) {
			return false
		}
		if message.Method == "tools/call" {
			s.refused.Add(1)
		}
		http.Error(w, "cannot take "+r.Header.Get("Authorization"), http.StatusUnauthorized)
		return true
	})
	expect.Written(m.t, m.home+"/mooring.hcl", store+"\naudit {\npath = \"audit.log\"\narguments = true\n}\n"+
		s.Entry("web", `headers = { Authorization = "Bearer `+reference+`" }`, "required = false", `connect_timeout = "10s"`)+
		testserver.Start(m.t, testserver.Stdio).Entry("child", `env = { CODE = "`+reference+`" }`, "required = false", "lazy = true", `connect_timeout = "10s"`)+
		testserver.Start(m.t, testserver.HTTP).Entry("plain"))
	return s
}

// reachesItsServer sets, uses and rotates the secret that name is the arguments for.
func (m machine) reachesItsServer(s *site, name ...string) {
	t := m.t
	var tokens []string
	rotate := func() {
		tokens = append(tokens, rand.Text())
		m.mooring(tokens[len(tokens)-1]+"\n", 0, append([]string{"secret", "set"}, name...)...)
		s.token.Store(tokens[len(tokens)-1])
	}
	expect.Lacks(t, m.mooring("", 0, "secret", "list", "--json"), `"state":"ok"`)
	m.mooring("", 3, "call", "web_echo")
	rotate()
	m.mooring("", 0, "call", "web_echo")

	worker := m.command(built("mooring"), "serve", "--log-level", "trace")
	worker.Stderr = m.printed
	m.start(worker)
	await.Until(t, "it is serving", func() bool { return strings.Contains(m.printed.String(), "Commands on this config share") })
	m.mooring("", 0, "call", "web_echo")
	expect.Contains(t, m.mooring("", 1, "call", "child_fail", "--args", `{"text":"it is $CODE"}`), "it is REDACTED")
	rotate()
	m.mooring("", 0, "call", "web_echo")
	expect.Equal(t, s.refused.Load(), 1)
	expect.Contains(t, m.mooring("", 0, "secret", "list", "--json"), `"servers":["web","child"],"state":"ok"`)
	for _, command := range []string{"info", "status", "convert", "lock"} {
		m.mooring("", 0, command)
	}

	expect.Lacks(t, m.printed.String()+fmt.Sprint(await.Descendants(os.Getpid())), tokens...)
	expect.OK(t, filepath.WalkDir(m.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			expect.Lacks(t, path+expect.File(t, path), tokens...)
		}
		return err
	}))
	expect.OK(t, worker.Process.Signal(syscall.SIGTERM))
	expect.OK(t, worker.Wait())
}

func (m machine) failsOnlyItsServers(words ...string) {
	m.t.Helper()
	report := m.mooring("", 0, "info", "--json", "web", "plain")
	expect.Contains(m.t, report, append(words, `"name":"web","alias":"web","state":"failed"`, `"name":"plain","alias":"plain","state":"ready"`)...)
}

func TestGNOMEKeyring(t *testing.T) {
	m := newMachine(t)
	s := m.configure("", `${secret("site")}`)
	m.failsOnlyItsServers("there is no keychain", "variables_file", `secrets \"command\"`)

	const bus = "unix:path=/run/user/0/bus"
	expect.OK(t, os.MkdirAll("/run/user/0", 0o700))
	expect.Written(t, m.home+"/bus.conf", `<busconfig><type>session</type><listen>`+bus+`</listen>
		<policy context="default"><allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>`)
	m.start(m.command("dbus-daemon", "--nofork", "--config-file", m.home+"/bus.conf"))
	send := func(args ...string) *exec.Cmd {
		return m.command("dbus-send", append([]string{"--bus=" + bus, "--print-reply", "--dest=org.freedesktop.secrets", "/org/freedesktop/secrets"}, args...)...)
	}
	await.Until(t, "the bus is there", func() bool { _, err := os.Stat("/run/user/0/bus"); return err == nil })
	m.failsOnlyItsServers("no Secret Service")

	keyring := m.command("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
	keyring.Env, keyring.Stdin = append(keyring.Env, "DBUS_SESSION_BUS_ADDRESS="+bus), strings.NewReader("the-login-password")
	m.start(keyring)
	await.Until(t, "the keyring is there", func() bool {
		out, _ := send("org.freedesktop.Secret.Service.ReadAlias", "string:login").Output()
		return strings.Contains(string(out), "collection/login")
	})
	m.failsOnlyItsServers("mooring secret set site")
	m.reachesItsServer(s, "site")
	expect.Contains(t, m.mooring("", 0, "plugin", "test", built("mooring-plugin-secrets-keychain")), " 0 failed, 0 skipped")

	typed, screen := rand.Text(), new(expect.Buffer)
	prompting := m.command(built("mooring"), "secret", "set", "site")
	terminal := expect.Value(pty.Start(prompting))(t)
	defer terminal.Close()
	go io.Copy(screen, terminal) //nolint:errcheck // On Linux, the end of a terminal is an error.
	await.Until(t, "it asks", func() bool { return strings.Contains(screen.String(), "it is not shown") && !echoes(t, terminal) })
	fmt.Fprintln(terminal, typed)
	expect.OK(t, prompting.Wait())
	await.Until(t, "it is done", func() bool { return strings.Contains(screen.String(), "Stored") })
	expect.Lacks(t, screen.String(), typed)
	s.token.Store(typed)
	m.mooring("", 0, "call", "web_echo")

	expect.OK(t, keyring.Process.Signal(syscall.SIGSTOP))
	m.failsOnlyItsServers("gave no answer")
	expect.OK(t, keyring.Process.Signal(syscall.SIGCONT))
	m.run(send("org.freedesktop.Secret.Service.Lock", "array:objpath:/org/freedesktop/secrets/collection/login"), "", 0)
	m.failsOnlyItsServers("unlock it")
}

func echoes(t *testing.T, terminal *os.File) bool {
	return expect.Value(unix.IoctlGetTermios(int(terminal.Fd()), unix.TCGETS))(t).Lflag&unix.ECHO != 0
}

func TestPass(t *testing.T) {
	m := newMachine(t)
	t.Cleanup(func() { _ = m.command("gpgconf", "--kill", "gpg-agent").Run() }) // That is the one of this home.
	m.run(m.command("gpg", "--batch", "--passphrase", "", "--quick-generate-key", "test@example.com", "future-default"), "", 0)
	m.run(m.command("pass", "init", "test@example.com"), "", 0)
	_, block, _ := strings.Cut(expect.File(t, "../../docs/config.md"), "```hcl\nsecrets ")
	block, _, _ = strings.Cut(block, "\n\n")
	s := m.configure("secrets "+block, `${secret("pass", "work/site")}`)
	m.failsOnlyItsServers("is not in the password store")
	m.reachesItsServer(s, "work/site", "--store", "pass")

	s.token.Store("the-first-line")
	m.run(m.command("pass", "insert", "--multiline", "--force", "work/site"), "the-first-line\nlogin: ann\n", 0)
	m.mooring("", 0, "call", "web_echo")
	m.mooring("", 0, "secret", "delete", "work/site", "--store", "pass")
	m.mooring("", 3, "call", "web_echo")
}

func TestVault(t *testing.T) {
	m := newMachine(t)
	listener := expect.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := listener.Addr().String()
	expect.OK(t, listener.Close())
	vault, said := m.command("vault", "server", "-dev", "-dev-listen-address", address), new(expect.Buffer)
	vault.Env, vault.Stdout = append(vault.Env, "CHECKPOINT_DISABLE=1", "VAULT_DISABLE_MLOCK=1"), said
	m.start(vault)
	await.Until(t, "Vault is ready", func() bool { return strings.Contains(said.String(), "Root Token") })

	m.mooring("", 0, "plugin", "install", built("mooring-plugin-vault"))
	s := m.configure(fmt.Sprintf("secrets \"vault\" {\naddress = \"http://%s\"\ntoken = \"${file(\"~/.vault-token\")}\"\n}", address), `${secret("vault", "ci/site#token")}`)
	m.reachesItsServer(s, "ci/site#token", "--store", "vault")
	root := expect.File(t, m.home+"/.vault-token")
	settings := fmt.Sprintf(`{"address": "http://%s", "token": %q}`, address, root)
	expect.Contains(t, m.mooring(settings, 0, "plugin", "test", built("mooring-plugin-vault"), "--settings", "-"), " 0 failed, 0 skipped")

	m.run(m.command("vault", "operator", "seal", "-address", "http://"+address), "", 0)
	m.failsOnlyItsServers("Vault is sealed")
	expect.Lacks(t, m.printed.String(), root)
}
