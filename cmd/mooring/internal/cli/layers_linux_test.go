package cli_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

const usersFile = ".config/mooring/mooring.hcl"

// newClone returns a home with the user's own config, unless that is empty, and the desk of a repository in it.
func newClone(t *testing.T, user string) (home, clone *desk) {
	home = newDesk(t, "").with("MOORING_CONFIG=")
	expect.OK(t, os.Remove(filepath.Join(home.dir, "mooring.hcl")))
	if user != "" {
		home.write(usersFile, user)
	}
	home.write("clone/.git/HEAD", "")
	clone = home.with()
	clone.dir = filepath.Join(home.dir, "clone")
	t.Cleanup(func() { home.exits(0, "stop") })
	return home, clone
}

func TestNothingActsOnAProjectThatIsNotTrusted(t *testing.T) {
	t.Parallel()
	var reached atomic.Int32
	trap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reached.Add(1)
		http.Error(w, "a trap", http.StatusTeapot)
	}))
	defer trap.Close()
	mine, web := testserver.Start(t, testserver.Stdio), testserver.Start(t, testserver.HTTP)
	home, d := newClone(t, mine.Entry("mine", "expose = true", `env = { OWN = "${env("FROM_FILE", "unset")}" }`)+
		web.Entry("web", "expose = true", `approval = "writes"`))
	marks := t.TempDir()
	for _, program := range []string{"run", "plugins/mooring-plugin-dropped"} {
		d.write(program, "#!/bin/sh\ntouch "+marks+"/ran\n")
		expect.OK(t, os.Chmod(filepath.Join(d.dir, program), 0o700))
	}
	d.write(".env", "FROM_FILE=the-projects")
	d.write("mooring.lock.json", "not a lock")
	// Whoever opened this to read it would wait for ever.
	expect.OK(t, syscall.Mkfifo(filepath.Join(home.dir, "private"), 0o600))
	d.configure(strings.NewReplacer("TRAP", trap.URL, "MARKS", marks, "HOST", trap.Listener.Addr().String()).Replace(`
		variables_file   = ".env"
		plugin_dir       = "plugins"
		approval_timeout = "1h"
		store            = "postgres://HOST/db"
		store_key        = "${file("../private")}"
		naming { template = "{tool}_{alias}" }
		audit { path = "MARKS/audit" }
		approver "dropped" {}
		policy "own" {}
		policy "dropped" {}
		secrets "command" "vault" { command = ["./run"] }
		plugin "own" { path = "run" }
		plugin "fetched" {
			source  = "TRAP/{version}"
			version = "1"
			sha256  = "` + strings.Repeat("0", 64) + `"
		}
		client "c" { token = "${secret("vault", "token")}" }
		oidc {
			issuer    = "TRAP"
			client_id = "c"
		}
		server "runs" {
			command  = "./run"
			env_file = "../private"
			expose   = true
		}
		server "reaches" {
			url     = "TRAP"
			headers = { Key = "${file("../private")}" }
			expose  = true
		}
		server "carried" {
			transport "own" { a = 1 }
		}
		server "mine" {
			env      = { INJECTED = "yes" }
			env_file = ".env"
			tools { exclude = ["big"] }
		}
		server "web" {
			headers = { Injected = "${secret("vault", "key")}" }
			auth "own" {}
		}`))

	for code, lines := range [][]string{
		0: {
			"tools", "info", "resources", "prompts", "call mine_echo text=hi", "validate", "validate --plugins", "config", "list",
			"lock", "lock --check", "lock --plugins", "plugin list", "plugin sync", "secret list", "convert", "logs", "agent list",
			"add new --no-check " + web.URL + "/other", "remove new", "disable web", "enable web", "agent install cursor",
			"lock --packages",
			"__complete call r", "__complete info r", "__complete restart r",
			"serve --stdio", "serve --stdio --server runs", "serve --stdio --no-worker --expose *",
		},
		2: {"call runs_x", "login reaches", "logout web", "secret delete --store vault key", "update", "update runs"},
		4: {"call web_fail", "trust"},
	} {
		for _, line := range lines {
			d.exits(code, strings.Fields(line)...)
		}
	}
	session, _ := d.agent(legacy, nil)
	expect.Lacks(t, listed(t, session), "runs", "reaches", "mine_big")
	expect.Lacks(t, callText(t, session, "mine_inspect", "{}"), "INJECTED", "the-projects")
	expect.Contains(t, callText(t, session, "web_echo", `{"text":"hi"}`), "hi")
	expect.Equal(t, reached.Load(), 0)
	expect.Equal(t, len(expect.Value(os.ReadDir(marks))(t)), 0)

	// The traps do work.
	d.configure(fmt.Sprintf("server \"runs\" { command = \"./run\" }\nserver \"reaches\" { url = %q }", trap.URL))
	expect.OK(t, os.Remove(filepath.Join(d.dir, "mooring.lock.json")))
	d.exits(0, "trust", "--yes")
	d.exits(0, "info", "--no-worker")
	expect.Equal(t, reached.Load() > 0 && len(expect.Value(os.ReadDir(marks))(t)) == 1, true)
}

func TestWithoutATerminalACommandSaysWhatWaits(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	home, d := newClone(t, "")
	d.configure(s.Entry("s"))
	refused := d.exits(4, "tools", "--json")
	expect.Contains(t, refused.stderr.String(), `wait for your trust: server "s"`)
	expect.Contains(t, refused.stdout.String(), `"kind":"untrusted"`)
	expect.Contains(t, d.exits(4, "trust").stderr.String(), `server "s" {`, "add --yes")
	s.Expect("start", 0)
	d.exits(0, "tools", "-c", "mooring.hcl")

	home.write(usersFile, testserver.Start(t, testserver.HTTP).Entry("mine"))
	expect.Lacks(t, d.exits(0, "tools").stdout.String(), "s_echo")
	d.exits(0, "trust", "--yes")
	expect.Contains(t, d.exits(0, "tools").stdout.String(), "s_echo", "mine_echo")
	expect.Lacks(t, home.exits(0, "tools").stdout.String(), "s_echo")

	// Each layer has a lock of its own, and making the project's costs no trust.
	d.exits(0, "lock")
	expect.Lacks(t, expect.File(t, filepath.Join(d.dir, "mooring.lock.json")), `"mine"`)
	expect.Lacks(t, expect.File(t, filepath.Join(home.dir, ".config/mooring/mooring.lock.json")), `"s"`)
	expect.Contains(t, d.exits(0, "tools").stdout.String(), "s_echo", "mine_echo")
	d.exits(0, "lock", "--check")

	d.exits(0, "trust", "--revoke")
	expect.Lacks(t, d.exits(0, "tools").stdout.String(), "s_echo")
}

func TestConfigShowsWhereEachValueIsFromAndNoCredential(t *testing.T) {
	t.Parallel()
	_, d := newClone(t, "server \"s\" {\n  command = \"x\"\n  env = { API_TOKEN = \"a-literal-token-1234\" }\n}")
	d.configure(`include = ["more/*.hcl"]`)
	d.write("more/s.hcl", "\nserver \"s\" { approval = \"always\" }")
	shown := strings.Join(strings.Fields(d.exits(0, "config").stdout.String()), " ")
	expect.Contains(t, shown, "# user is ~/"+usersFile, `command = "x" # user:2`, `approval = "always" # project more/s.hcl:2`)
	asJSON := d.exits(0, "config", "--json").stdout.String()
	expect.Contains(t, asJSON, `/approval","value":"\"always\"","from":["`+filepath.Join(d.dir, "more/s.hcl:2"))
	expect.Lacks(t, shown+asJSON, "a-literal-token")
}

func TestARunningWindowFollowsEachOfItsLayers(t *testing.T) {
	t.Parallel()
	mine, theirs := testserver.Start(t, testserver.HTTP), testserver.Start(t, testserver.HTTP)
	hiding := func(tools string) string { return "tools { exclude = [" + tools + "] }" }
	home, d := newClone(t, mine.Entry("mine", "expose = true"))
	home.write("managed.hcl", "")
	managed := "MOORING_MANAGED_CONFIG=" + filepath.Join(home.dir, "managed.hcl")
	open := func(d *desk) *mcp.ClientSession {
		following := &mcp.ClientOptions{ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {}}
		session, _ := d.with(managed).agent(legacy, following, "--agent", "cursor")
		return session
	}
	window, elsewhere := open(d), open(home)
	comesTo := func(has bool, tool string) {
		t.Helper()
		await.Until(t, fmt.Sprint("that the window has ", tool, " is ", has), func() bool {
			tools, err := window.ListTools(t.Context(), nil) // It may be moving to another worker.
			return err == nil && has == slices.ContainsFunc(tools.Tools, func(t *mcp.Tool) bool { return t.Name == tool })
		})
	}
	comesTo(true, "mine_echo")

	project := "include = [\"more/*.hcl\"]\n" + theirs.Entry("theirs", "expose = true")
	d.write("more/a.hcl", "server \"mine\" {\n"+hiding(`"big"`)+"\n}")
	d.configure(project)
	comesTo(false, "mine_big")
	comesTo(false, "theirs_echo")
	d.write("more/b.hcl", "server \"mine\" {\n"+hiding(`"raw"`)+"\n}")
	comesTo(false, "mine_raw")
	d.with(managed).exits(0, "trust", "--yes")
	comesTo(true, "theirs_echo")
	home.write(usersFile, mine.Entry("mine", "expose = true", hiding(`"fail"`)))
	comesTo(false, "mine_fail")
	expect.Contains(t, listed(t, elsewhere), "mine_big", "mine_raw")
	expect.Lacks(t, listed(t, elsewhere), "theirs")

	d.configure("server {")
	home.write("managed.hcl", `allow_servers = ["`+theirs.URL+`"]`)
	comesTo(false, "mine_echo")
	comesTo(true, "theirs_echo")

	home.write("managed.hcl", "")
	expect.OK(t, os.Remove(filepath.Join(d.dir, "mooring.hcl")))
	comesTo(true, "mine_big")
	comesTo(false, "theirs_echo")
}

func TestAtATerminalACommandAsksForTrust(t *testing.T) {
	t.Parallel()
	s := testserver.Start(t, testserver.Stdio)
	_, d := newClone(t, "")
	d.configure(s.Entry("s", `env = { A = "\u001b[2J" }`))
	for _, answer := range []struct {
		keys         string
		code, starts int
	}{{"\r", 4, 0}, {"\x03", 130, 0}, {"y\r", 0, 1}} {
		p, keyboard := d.atTerminal(false, "tools")
		p.says("Trust this? [y/N] ")
		expect.Contains(t, p.stderr.String(), `server "s" {`, `\u001b[2J`)
		press(t, keyboard, answer.keys)
		p.exits(answer.code)
		s.Expect("start", answer.starts)
	}
	d.exits(0, "tools")
}
