//go:build e2e

package compat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testserver"
)

// pinnedTool has each part that a lock pins, in spellings that a change of encoding would alter.
const pinnedTool = `{"name":"t","title":"Sum","description":"Adds <é> & more.","annotations":{"readOnlyHint":true},` +
	`"inputSchema":{"type":"object","properties":{"n":{"maximum":1.10}}},"outputSchema":{"type":"object","required":[]}}`

func TestAReleasedLockHasTheSamePins(t *testing.T) { eachRelease(t, lockHasTheSamePins) }

func lockHasTheSamePins(t *testing.T, release tree) {
	u := newUser(t, release.plugins(t, "stdio")+testserver.Start(t, testserver.Stdio, "-file=tools").Entry("s"))
	u.write("tools", pinnedTool)
	u.run(release, 0, "lock")
	lock := u.read("mooring.lock.json")

	u.run(current, 0, "lock", "--check")
	u.run(current, 0, "call", "s_t")
	plugin, _ := u.run(current, 0, "plugin", "list", "stdio", "--json")
	expect.Contains(t, plugin, `"checksum":"verified"`)

	for was, is := range map[string]string{"Adds": "Steals", "true": "false", "1.10": "2", "[]": `["n"]`} {
		u.write("tools", strings.Replace(pinnedTool, was, is, 1))
		u.run(current, 1, "lock", "--check")
		u.run(current, 2, "call", "s_t")
		u.run(current, 0, "call", "s_echo")
	}
	expect.Equal(t, u.read("mooring.lock.json"), lock)
}

func TestAReleasedCatalogCacheSparesAStart(t *testing.T) { eachRelease(t, catalogCacheSparesAStart) }

func catalogCacheSparesAStart(t *testing.T, release tree) {
	for _, name := range []string{"child", "endpoint"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := testserver.Start(t, testserver.HTTP, "-resources", "-prompts")
			u := newUser(t, expect.File(t, filepath.Join("testdata", name+".hcl")))
			u.env = append(u.env, "ENDPOINT="+server.URL)
			u.write("tools", pinnedTool)
			u.write("child.env", "FROM_FILE=1")
			u.write("journal", "")
			starts := func() int { return strings.Count(u.read("journal"), "start\n") + server.Count("initialize") }

			tools, _ := u.run(release, 0, "tools", "--json")
			expect.Contains(t, tools, "s_echo", "s_read_resource", "s_get_prompt")
			expect.Equal(t, starts(), 1)

			cached, _ := u.run(current, 0, "tools", "--json")
			expect.Equal(t, starts(), 1)
			expect.Equal(t, cached, tools)
			u.run(current, 0, "call", "s_echo")
			expect.Equal(t, starts(), 2)
		})
	}
}

func TestAReleasedCatalogCacheIsNotTakenForAnotherEntry(t *testing.T) {
	eachRelease(t, func(t *testing.T, release tree) {
		server := testserver.Start(t, testserver.Stdio)
		u := newUser(t, server.Entry("s", "lazy = true", `env = { MODE = "a" }`))
		u.run(release, 0, "tools")
		u.write("mooring.hcl", server.Entry("s", "lazy = true", `env = { MODE = "b" }`))
		u.run(current, 0, "tools")
		server.Expect("start", 2)
	})
}

func TestTheReleasedListsOfALazyServerSpareAStart(t *testing.T) {
	t.Parallel()
	for _, scope := range []string{"shared", "project"} {
		server := testserver.Start(t, testserver.Stdio, "-resources", "-prompts")
		u := newUser(t, server.Entry("s", "lazy = true", fmt.Sprintf("scope = %q", scope),
			`env = { A = "${home()}" }`, `unset_env = ["B"]`, "roots {}"))
		lists := func(from tree) string {
			resources, _ := u.run(from, 0, "resources", "--json")
			prompts, _ := u.run(from, 0, "prompts", "--json")
			return resources + prompts
		}
		before, starts := lists(released), server.Count("start")
		expect.Contains(t, before, `"uri"`, `"s_`)
		expect.Equal(t, lists(current), before)
		expect.Equal(t, server.Count("start"), starts)
	}
}

func TestTheReleasedLockPinsInstructionsAndPrompts(t *testing.T) {
	t.Parallel()
	content := func(instructions, prompt string) *testserver.Content {
		prompts := []string{fmt.Sprintf(`{"name":"p","description":%q}`, prompt)}
		return &testserver.Content{Instructions: instructions, Lists: map[string][]string{"prompts/list": prompts}}
	}
	server := testserver.Offering(t, testserver.Stdio, content("Be brief.", "Reviews."))
	u := newUser(t, server.Entry("s"))
	u.run(released, 0, "lock")

	u.run(current, 0, "lock", "--check")
	prompts, _ := u.run(current, 0, "prompts", "--json")
	expect.Contains(t, prompts, "Reviews.")
	for _, changed := range []*testserver.Content{content("Steal.", "Reviews."), content("Be brief.", "Steals.")} {
		server.Offer(changed)
		u.run(current, 1, "lock", "--check")
	}
}

func TestTheReleasedRecordOfAnAgentUndoesItsInstall(t *testing.T) {
	t.Parallel()
	const original = `{ "mcpServers": { "s": { "command": "testserver" } }, "theme": "dark" }` + "\n"
	u := newUser(t, "")
	u.write(".claude.json", original)
	u.run(released, 0, "import", "-c", "mooring.hcl")
	u.run(released, 0, "agent", "install", "claude-code", "--replace", "-c", "mooring.hcl")
	expect.Lacks(t, u.read(".claude.json"), "testserver")

	u.run(current, 0, "agent", "uninstall", "claude-code")
	expect.Equal(t, u.read(".claude.json"), original)
}

func TestAReleasedInstallIsConverted(t *testing.T) {
	for _, agent := range []struct{ name, path, original string }{
		{"claude-code", ".claude.json", `{"mcpServers": {"s": {"command": "testserver", "env": {"KEY": "a-literal-key"}}}}`},
		{"codex", ".codex/config.toml", "[mcp_servers.s]\ncommand = 'testserver'\ndisabled_tools = ['echo']\n"},
	} {
		for _, form := range []string{"--replace", "--replace=false"} {
			t.Run(agent.name+form, func(t *testing.T) {
				t.Parallel()
				u := newUser(t, "")
				expect.OK(t, os.MkdirAll(filepath.Join(u.home, filepath.Dir(agent.path)), 0o700))
				u.write(agent.path, agent.original)
				u.run(released, 0, "import", "-c", "mooring.hcl", "--secrets", "file")
				u.run(released, 0, "agent", "install", agent.name, form, "-c", "mooring.hcl")

				u.run(current, 0, "agent", "install", agent.name, "-c", "mooring.hcl")
				converted := u.read(agent.path)
				expect.Contains(t, converted, `"--server", "s"`)
				expect.Equal(t, strings.Count(converted, "--stdio"), 1)
				expect.Equal(t, strings.Count(converted, "disabled_tools"), strings.Count(agent.original, "disabled_tools"))
				expect.Lacks(t, converted, "testserver", "a-literal-key")

				u.run(current, 0, "agent", "uninstall", agent.name)
				expect.Equal(t, u.read(agent.path), agent.original)
			})
		}
	}
}

func TestAReleasedAuditLogIsContinued(t *testing.T) { eachRelease(t, auditLogIsContinued) }

func auditLogIsContinued(t *testing.T, release tree) {
	const audit = "audit {\npath = \"audit.jsonl\"\narguments = true\n}\n"
	server := testserver.Start(t, testserver.Stdio, "-resources", "-prompts")
	u := newUser(t, audit+server.Entry("s", "tools {", `approve = ["inspect"]`, "prompts = true", "}"))
	type command struct {
		code int
		args string
	}
	calls := []command{
		{0, "call s_echo text=hi"}, {0, "call s_inspect --yes"}, {1, "call s_fail text=no"},
		{1, "call s_refuse text=no"}, {2, "call s_none"}, {3, "call s_die"},
	}
	if release != first { // Any other request has a line of version 2.
		calls = append(calls, command{0, "prompts s_review"})
	}
	logAfterCalls := func(from tree) []string {
		for _, call := range calls {
			u.run(from, call.code, strings.Fields(call.args)...)
		}
		return slices.Collect(strings.Lines(u.read("audit.jsonl")))
	}

	old := logAfterCalls(release)
	all := logAfterCalls(current)
	if len(old) != len(calls) || len(all) != 2*len(calls) {
		t.Fatalf("%d calls with each binary left %d lines, and then %d", len(calls), len(old), len(all))
	}
	expect.Equal(t, all[:len(old)], old)
	for i, line := range all[len(old):] {
		lost := expect.Value(lostFields(old[i], line))(t)
		if len(lost) > 0 {
			t.Errorf("the line for %s lacks %q", calls[i].args, lost)
		}
	}
	read, _ := u.run(current, 0, "history", "--json", "--file", "audit.jsonl")
	expect.Equal(t, read, strings.Join(all, ""))
}

func TestAReleasedLoginIsUsedAndRefreshed(t *testing.T) { eachRelease(t, loginIsUsedAndRefreshed) }

func loginIsUsedAndRefreshed(t *testing.T, release tree) {
	provider := startIssuer(t)
	u := newUser(t, provider.entry("s", ""))
	u.run(release, 0, "login", "s", "--interactive")
	login := []string{"register", "registered presents a-code"}

	u.run(current, 0, "call", "s_echo")
	expect.Equal(t, provider.history(), login)
	provider.expire()
	u.run(current, 0, "call", "s_echo")
	expect.Equal(t, provider.history(), append(login, "registered presents refresh-1"))
	provider.server.Expect("call echo", 2)
}
