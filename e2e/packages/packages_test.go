//go:build e2e && linux

package packages

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/registry"
)

func TestALockedServerChangesOnlyByAnUpdate(t *testing.T) {
	withAndWithoutSandbox(t, func(t *testing.T, e ecosystem, keys string) {
		r := e.start(t)
		m := e.machine(t, r, keys)
		expect.Contains(t, m.run(0, "lock"), `new: the package of server "greeter" (greeter; 2 in its tree)`)
		locked := m.read(lockFile)
		expect.Contains(t, locked, `"version": 3`, "words")
		expect.Lacks(t, locked, r.Host(), "http")
		answer := m.run(0, "call greeter_say note=first")
		expect.Contains(t, answer, "word=hello ", "args=--loud")
		expect.Equal(t, field(answer, "parent"), "exe") // Mooring starts its stdio plugin as /proc/self/exe.

		e.publishWords(t, r, "1.1.0", "goodbye")
		m.run(0, "lock")
		m.run(0, "lock --check")
		expect.Contains(t, m.run(4, "update"), "changed: package words 1.0.0 -> 1.1.0", "--yes",
			`changed: tool "say" (description)`, `- description: "Says hello"`, `+ description: "Says goodbye"`)
		expect.Equal(t, m.read(lockFile), locked)
		expect.Contains(t, m.run(0, "call greeter_say note=second"), "word=hello ")

		expect.Contains(t, m.run(0, "update greeter --yes --json"), `"applied"`)
		r.Close()
		expect.Contains(t, m.run(0, "call greeter_say"), "word=goodbye ", "notes=first;second; ")
		m.run(0, "lock --check")
		expect.Equal(t, m.filesWith(token), nil)
	})
}

func TestATeammateGetsTheLockedTreeOrNothing(t *testing.T) {
	withAndWithoutSandbox(t, func(t *testing.T, e ecosystem, keys string) {
		r := e.start(t)
		first := e.machine(t, r, keys)
		first.run(0, "lock --packages")

		mirror := e.start(t)
		e.publishWords(t, mirror, "1.0.0", "tampered")
		second := e.machine(t, mirror, keys)
		second.write(lockFile, first.read(lockFile))
		refusal := second.run(3, "call greeter_say")
		expect.Contains(t, refusal, "does not match its hash in the lock")
		expect.Lacks(t, refusal, token)
		expect.Equal(t, second.filesWith(`"tampered"`), nil)

		e.publishWords(t, mirror, "1.0.0", "hello")
		e.publishWords(t, mirror, "1.1.0", "goodbye")
		expect.Contains(t, second.run(0, "call greeter_say"), "word=hello ")
	})
}

func TestAFailedUpdateLeavesTheOldVersion(t *testing.T) {
	inEachEcosystem(t, func(t *testing.T, e ecosystem) {
		r := e.start(t)
		m := e.machine(t, r)
		expect.Contains(t, m.run(2, "update"), "mooring lock --packages")
		m.run(0, "lock --packages")
		locked := m.read(lockFile)
		e.publishGreeter(t, r, "1.1.0", "\nthis_is_not_defined()\n")
		expect.Contains(t, m.run(3, "update --yes"), "keeps its locked version", "this_is_not_defined")
		r.Close()
		expect.Contains(t, m.run(3, "update --yes"), "keeps its locked version")
		expect.Equal(t, m.read(lockFile), locked)
		expect.Contains(t, m.run(0, "call greeter_say"), "word=hello ")
	})
}

func TestAnEntryThatAsksForAnotherPackageWaitsForTheLock(t *testing.T) {
	r := uv.start(t)
	uv.publishGreeter(t, r, "1.1.0", "")
	m := uv.machine(t, r)
	expect.Contains(t, m.run(1, "lock --packages --check"), `new: the package of server "greeter"`)
	m.run(0, "lock --packages")

	m.write(configFile, entry("uv tool run --from greeter==1.0.0 --with words greeter"))
	expect.Contains(t, m.run(3, "call greeter_say"), "another package", "mooring lock --packages")
	expect.Contains(t, m.run(1, "lock --check --packages"), "changed: package greeter 1.1.0 -> 1.0.0")
	m.run(0, "lock --packages")
	m.run(0, "call greeter_say")

	m.write(configFile, entry("uvx --from git+file:///nowhere greeter"))
	m.run(3, "tools")
	expect.Contains(t, m.run(0, "lock --packages"), "gone: the package", "is not locked: it comes from git")
	m.run(0, "lock --packages --check")
	expect.Contains(t, m.read(lockFile), `"version": 2`)
}

func TestManyStartsInstallOnceHoweverLongThatTakes(t *testing.T) {
	r := uv.start(t)
	first := uv.machine(t, r)
	first.run(0, "lock --packages")

	const timeout = 4 * time.Second
	mirror := uv.start(t)
	words := uv.publishWords(t, mirror, "1.0.0", "hello")
	mirror.BeforeDownload(sync.OnceFunc(func() { time.Sleep(timeout + time.Second) })) // The timeout is the subject.
	m := uv.machine(t, mirror, confined, fmt.Sprintf("connect_timeout = %q", timeout))
	m.write(lockFile, first.read(lockFile))
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() {
			if printed, err := m.command("call", "greeter_say").CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, printed)
			}
		})
	}
	calls.Wait()
	expect.Equal(t, mirror.Downloads(words), 1)
}

func TestARunningWindowFollowsAnUpdateThatIsAcceptedAtATerminal(t *testing.T) {
	r := uv.start(t)
	m := uv.machine(t, r, `scope = "session"`, "lazy = true")
	m.run(0, "lock --packages")
	t.Cleanup(func() { m.run(0, "stop") })
	open := func() *mcp.ClientSession {
		return connect(t, &mcp.CommandTransport{Command: m.command("serve", "--stdio", "--server", "greeter")})
	}
	window := open()
	says := func(word string) bool {
		result, err := window.CallTool(t.Context(), &mcp.CallToolParams{Name: "say"})
		return err == nil && field(result.Content[0].(*mcp.TextContent).Text, "word") == word
	}
	expect.Equal(t, says("hello"), true)

	uv.publishWords(t, r, "1.1.0", "goodbye")
	person, terminal, err := pty.Open()
	expect.OK(t, err)
	defer person.Close()
	defer terminal.Close()
	expect.Value(person.WriteString("y\n"))(t)
	update := m.command("update")
	update.Stdin, update.Stderr = terminal, terminal
	expect.Contains(t, string(expect.Value(update.Output())(t)), "words 1.0.0 -> 1.1.0")
	await.Until(t, "the window has the new version", func() bool { return says("goodbye") })
	expect.Equal(t, expect.Value(open().ListTools(t.Context(), nil))(t).Tools[0].Description, "Says goodbye")
}

func TestFilesBesideTheCodeGoIntoASandboxAndNeverOut(t *testing.T) {
	inEachEcosystem(t, func(t *testing.T, e ecosystem) {
		m := e.machine(t, e.start(t))
		m.run(0, "call greeter_say note=unlocked")
		m.run(0, "lock --packages")
		outside := m.run(0, "call greeter_say note=locked")
		expect.Equal(t, field(outside, "notes"), "unlocked;locked;")

		m.write(configFile, entry(e.launcher+" greeter", confined))
		expect.Equal(t, field(m.run(0, "call greeter_say note=confined"), "notes"), "unlocked;locked;confined;")
		for _, path := range []string{field(outside, "file"), m.home + "/.npmrc", m.home + "/.config/uv/uv.toml"} {
			expectRefused(t, m.run(0, "call greeter_say read="+path))
		}

		m.write(configFile, strings.Replace(entry(e.launcher+" greeter"), `"greeter" {`, `"renamed" {`, 1))
		m.run(0, "lock --packages")
		expect.Equal(t, field(m.run(0, "call renamed_say"), "notes"), "unlocked;locked;")
	})
}

func TestEachPersonHasAnInstallThatNoOtherCanRead(t *testing.T) {
	m := uv.machine(t, uv.start(t), `scope = "user"`)
	const client = "client %q { token = \"the-token-of-%[1]s\" }\n"
	m.write(configFile, m.read(configFile)+fmt.Sprintf(client, "ann")+fmt.Sprintf(client, "bob"))
	m.run(0, "lock --packages")
	url := m.listen()
	say := func(person string, arguments map[string]string) string {
		token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "the-token-of-" + person})
		transport := &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: oauth2.NewClient(t.Context(), token)}
		call := &mcp.CallToolParams{Name: "greeter_say", Arguments: arguments}
		result := expect.Value(connect(t, transport).CallTool(t.Context(), call))(t)
		return result.Content[0].(*mcp.TextContent).Text
	}
	ann := say("ann", map[string]string{"note": "ann"})
	expect.Equal(t, field(ann, "notes"), "ann;")
	expect.Equal(t, field(say("bob", map[string]string{"note": "bob"}), "notes"), "bob;")
	expectRefused(t, say("bob", map[string]string{"read": field(ann, "file")}))
}

// expectRefused takes the answer to a read. A sandbox may also make a hidden folder look empty.
func expectRefused(t *testing.T, answer string) {
	t.Helper()
	if refusal := field(answer, "notes"); refusal != "EACCES" && refusal != "ENOENT" {
		t.Errorf("the read was not refused: %s", answer)
	}
}

func TestTheRealMemoryServerKeepsItsGraph(t *testing.T) {
	t.Parallel()
	const name = "@modelcontextprotocol/server-memory"
	r := npm.start(t)
	expect.OK(t, r.PublishInstalled(expect.Value(filepath.Abs("."))(t), name))
	m := npm.machine(t, r)
	m.write(configFile, entry("npx -y "+name))
	m.run(0, `call greeter_create_entities entities=[{"name":"Ada","entityType":"person","observations":[]}]`)
	m.run(0, "lock")
	expect.Contains(t, m.run(0, "call greeter_read_graph"), "Ada")

	m.write(configFile, entry("npx -y "+name, confined))
	m.run(0, `call greeter_create_entities entities=[{"name":"Grace","entityType":"person","observations":[]}]`)
	r.Close()
	expect.Contains(t, m.run(0, "call greeter_read_graph"), "Ada", "Grace")
}

func TestInstallScriptsRunInTheSandboxWithoutTheToken(t *testing.T) {
	t.Parallel()
	r := npm.start(t)
	m := newMachine(t)
	publish := func(manifest, script string) {
		expect.Value(r.PublishModule(map[string]string{"package.json": manifest, "install.js": script}))(t)
	}
	const installs = `"scripts":{"install":"node install.js"}`
	publish(`{"name":"elsewhere","version":"1.0.0","os":["darwin"]}`, "")
	publish(`{"name":"failing","version":"1.0.0",`+installs+`}`, "process.exit(1)")
	publish(`{"name":"words","version":"1.1.0","optionalDependencies":{"elsewhere":"1","failing":"1"},`+installs+`}`,
		fmt.Sprintf(`const fs = require("fs")
			let settings = "refused"
			try { settings = fs.readFileSync(%q, "utf8") } catch {}
			fs.writeFileSync("index.js", "exports.word = " + JSON.stringify(settings + "," + process.env.NPM_TOKEN))`,
			m.home+"/.npmrc"))
	m.env = []string{"NPM_TOKEN=" + token, "NPM_CONFIG_REGISTRY=" + r.NPM()}
	m.write(".npmrc", fmt.Sprintf("//%s/:_authToken=${NPM_TOKEN}\n", r.Host()))
	m.write(configFile, entry("npx --yes --package=greeter@1 greeter", confined))
	m.run(0, "lock --packages")
	expect.Equal(t, field(m.run(0, "call greeter_say"), "word"), "refused,undefined")
	expect.Contains(t, m.read(lockFile), "node_modules/elsewhere")
	expect.Equal(t, r.Downloads("elsewhere-1.0.0.tgz"), 0)
}

func TestAProjectLocksFromItsOwnRegistryForEveryPlatform(t *testing.T) {
	t.Parallel()
	modules, wheels := npm.start(t), uv.start(t)
	wheels.RequireToken("")
	expect.Value(wheels.PublishWheel(registry.Wheel{Name: "windows-only", Version: "1.0"}))(t)
	expect.Value(wheels.PublishWheel(registry.Wheel{
		Name: "extra", Version: "1.0", Requires: []string{"windows-only; sys_platform == 'win32'"},
	}))(t)
	m := newMachine(t)
	npm.useRegistry(m, modules)
	m.write("work/.npmrc", m.read(".npmrc"))
	m.write(".npmrc", "registry=http://127.0.0.1:1/\n")
	m.write("work/.git/HEAD", "")
	second := entry("uvx --default-index " + wheels.Index() + " --python 3 -w extra greeter@1.0.0")
	m.write("work/mooring.hcl", entry("npx greeter@latest")+strings.Replace(second, `"greeter" {`, `"second" {`, 1))
	m.run(4, "lock --packages")
	m.run(0, "trust --yes")
	m.run(0, "lock --packages")
	expect.Contains(t, m.read("work/mooring.lock.json"), "sys_platform == 'win32'", "greeter@latest")
	expect.Lacks(t, m.read("work/mooring.lock.json"), "127.0.0.1")

	uv.publishWords(t, wheels, "1.1.0", "goodbye")
	m.run(0, "update second --yes")
	expect.Contains(t, m.run(0, "call second_say"), "word=goodbye ")
	expect.Contains(t, m.run(0, "call greeter_say"), "word=hello ")

	// A tree that somebody else has changed waits for trust.
	m.write("work/mooring.lock.json", strings.Replace(m.read("work/mooring.lock.json"), `"1.1.0"`, `"1.0.0"`, 1))
	expect.Contains(t, m.run(4, "trust"), `server "second"`)
}
