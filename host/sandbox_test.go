package host_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/internal/state/usedhosts"
	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/testplugin"
	"github.com/mooring/mooring/internal/testing/testserver"
)

func boxed(t *testing.T, name string, keys ...string) string {
	return testserver.Start(t, testserver.Stdio).Entry(name, "required = false", "sandbox {", strings.Join(keys, "\n"), "}")
}

// permitted returns those of the paths or addresses with which the server "s" can do what verb says.
func (r *rig) permitted(verb string, targets ...string) (permitted []string) {
	for _, target := range targets {
		if result := expect.Value(r.try("s_echo", fmt.Sprintf(`{%q:%q}`, verb, target)))(r.t); !result.IsError {
			permitted = append(permitted, target)
		}
	}
	return permitted
}

func put(t *testing.T, dir, names string) {
	for name := range strings.FieldsSeq(names) {
		expect.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		expect.Written(t, filepath.Join(dir, name), "")
	}
}

func TestAGrantOfMooringsOwnFilesIsRefused(t *testing.T) {
	t.Parallel()
	r := open(t, `plugin_dir = "plugins"`+"\n"+boxed(t, "state", `read = ["state/homes"]`)+boxed(t, "config", `read = ["mooring.hcl"]`)+
		boxed(t, "lock", `write = ["mooring.lock.json"]`)+boxed(t, "plugin", `write = ["plugins/below"]`))
	for _, server := range r.Servers() {
		expect.Error(t, server.Err, nil, "sandbox: the grant of", "the "+server.Name)
	}
}

func TestMooringsOwnFilesAreKeptInsideAWiderGrant(t *testing.T) {
	t.Parallel()
	testserver.NeedSandbox(t)
	r := prepare(t, `plugin_dir = "plugins"
variables_file = ".env"
plugin "linked" { path = "current/x" }
plugin "later" { path = "later/x" }
`+boxed(t, "s", `write = ["."]`))
	dir := filepath.Dir(r.path)
	put(t, dir, ".env state/secret data/f data/plugin/x data/linked/x plugins/f notes")
	expect.OK(t, os.Symlink("../data/plugin/x", dir+"/plugins/mooring-plugin-x"))
	expect.OK(t, os.Symlink("data/linked", dir+"/current"))
	r.open()
	put(t, dir, "later/x")
	expect.Equal(t, r.permitted("reads", "mooring.hcl", ".env", "state/secret", "data/plugin/x", "notes"), []string{"data/plugin/x", "notes"})
	expect.Equal(t, r.permitted("writes", "mooring.hcl", "mooring.lock.json", ".env", "state/secret", "plugins/f",
		"data/plugin/x", "data/linked/x", "later/x", "data/f", "notes"), []string{"data/f", "notes"})
}

func TestAGrantCannotFollowALinkThatAServerMayHaveMade(t *testing.T) {
	t.Parallel()
	r := prepare(t, boxed(t, "writer", `write = ["data"]`, `read = ["data/docs"]`)+boxed(t, "reader", `read = ["data/docs"]`))
	data := filepath.Join(filepath.Dir(r.path), "data")
	expect.OK(t, os.Mkdir(data, 0o700))
	expect.OK(t, os.Symlink(t.TempDir(), filepath.Join(data, "docs")))
	for _, server := range r.open().Servers() {
		expect.Error(t, server.Err, nil, "sandbox: the grant of", "which a sandboxed server can replace")
	}
}

func TestAGrantOfTheHomeFolderOpensNoCredentialAndNothingThatRuns(t *testing.T) {
	testserver.NeedSandbox(t)
	home := folder(t, "home")
	t.Setenv("HOME", home)
	put(t, home, ".ssh/key .kube/config .config/gh/hosts .claude.json .codex/config.toml .bashrc .npm/_npx/f .mcp.json work/f dotfiles/hooks")
	expect.OK(t, os.Symlink("../dotfiles/hooks", home+"/.codex/hooks.json"))
	r := open(t, boxed(t, "s", `write = ["~"]`, `read = ["~/.kube"]`, "private_home = true"))
	all := strings.Fields(strings.ReplaceAll("@.ssh/key @.kube/config @.config/gh/hosts @.claude.json @.codex/config.toml "+
		"@.bashrc @.npm/_npx/f @.mcp.json @work/f", "@", home+"/"))
	expect.Equal(t, r.permitted("reads", all...), append([]string{all[1]}, all[5:]...))
	expect.Equal(t, r.permitted("writes", append(all, home+"/dotfiles/hooks")...), all[8:])
	expect.Contains(t, r.call("s_echo", `{"writes":"/etc/passwd"}`).Text(), "it runs in a sandbox", "--write PATH")
}

func TestAGrantOfTheProjectOpensNoHiddenFolderThatAnAgentIsStartedIn(t *testing.T) {
	testserver.NeedSandbox(t)
	home := folder(t, "home")
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	put(t, home, ".ssh/f .claude/agents/f .config/systemd/f .config/editor/f")
	r := open(t, testserver.Start(t, testserver.Stdio).Entry("s", perProject, `sandbox { write = ["${project()}"] }`))
	expect.Equal(t, r.in(home+"/.ssh").permitted("reads", "f"), nil)
	expect.Equal(t, r.in(home+"/.claude/agents").permitted("reads", "f"), nil)
	expect.Equal(t, r.in("/").permitted("reads", home+"/.config/editor/f"), nil)
	expect.Equal(t, r.in(home+"/.config").permitted("writes", "systemd/f"), nil)
	expect.Equal(t, r.in(home+"/.config/editor").permitted("writes", "f"), []string{"f"})
}

func TestWhatAProjectRunsIsReadOnly(t *testing.T) {
	t.Parallel()
	testserver.NeedSandbox(t)
	project := folder(t, "project")
	put(t, project, ".git/config .git/hooks/f .git/index .mcp.json .codex/config.toml")
	r := open(t, testserver.Start(t, testserver.Stdio).Entry("s", perProject, `sandbox { write = ["${project()}"] }`)).in(project)
	expect.Equal(t, r.permitted("writes", ".git/config", ".git/hooks/pre-commit", ".mcp.json", ".codex/hooks.json", ".git/index", "new"),
		[]string{".git/index", "new"})
}

func TestAGrantOfThePackageCacheGivesTheServerItsOwn(t *testing.T) {
	testserver.NeedSandbox(t)
	home := folder(t, "home")
	t.Setenv("HOME", home)
	t.Setenv("npm_config_cache", "")
	put(t, home, ".npm/_npx/f")
	r := open(t, boxed(t, "s", `write = ["~/.npm"]`))
	expect.Equal(t, r.permitted("writes", home+"/.npm/_npx/f", "$npm_config_cache"), []string{"$npm_config_cache"})
}

func TestAPrivateHomeLastsAndIsNoOtherServers(t *testing.T) {
	t.Parallel()
	testserver.NeedSandbox(t)
	r := open(t, boxed(t, "s", "private_home = true")+boxed(t, "other", "private_home = true"))
	own := []string{"$HOME/f", "$TMPDIR/f", "/dev/shm/f"}
	expect.Equal(t, r.permitted("writes", own...), own)
	expect.Equal(t, r.call("other_echo", `{"reads":"$HOME/f"}`).IsError, true)
	r.Close()
	expect.Equal(t, r.open().permitted("reads", own...), own[:1])
}

func TestAPersonsChildWritesOnlyItsOwnHomeAndReadsNoOther(t *testing.T) {
	t.Parallel()
	testserver.NeedSandbox(t)
	installed := folder(t, "installed")
	put(t, installed, "code")
	r := open(t, testserver.Start(t, testserver.Stdio).Entry("s", perUser))
	ann, bob := r.as("ann"), r.as("bob")
	expect.Equal(t, ann.permitted("writes", installed+"/graph", "$HOME/graph", "$TMPDIR/f"), []string{"$HOME/graph", "$TMPDIR/f"})
	annsGraph := strings.TrimSpace(ann.call("s_fail", `{"text":"$HOME/graph"}`).Text())
	expect.Equal(t, expect.File(t, annsGraph), "written")
	expect.Equal(t, bob.permitted("reads", annsGraph, "$TMPDIR/f", r.path, installed+"/code"), []string{installed + "/code"})
}

// hangingUp returns the address of a listener that ends each connection.
func hangingUp(t *testing.T) string {
	l := expect.Value(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_ = conn.Close()
		}
	}()
	return strings.Replace(l.Addr().String(), "127.0.0.1", "localhost", 1)
}

func TestARefusedHostIsNamedInTheFailureOfItsCall(t *testing.T) {
	t.Parallel()
	testserver.NeedSandbox(t)
	allowed, other := hangingUp(t), hangingUp(t)
	r := open(t, boxed(t, "s", fmt.Sprintf("hosts = [%q]", allowed)))
	expect.Equal(t, r.permitted("dials", allowed, other), []string{allowed})

	advice := "run: mooring sandbox s -c " + r.path + " --host "
	expect.Contains(t, r.call("s_echo", `{"dials":"api.example.invalid:443"}`).Text(), "no such host", advice+"api.example.invalid")
	r.fails("s_refuse", fmt.Sprintf(`{"dials":%q}`, other), host.ErrRefused, advice+other)
	expect.Equal(t, r.call("s_fail", `{"text":"for another reason"}`).Text(), "for another reason")

	record := usedhosts.Of(r.opts.StateDir, r.path, "s")
	await.Until(t, "the host is recorded", func() bool { return expect.Value(record.Read())(t) != nil })
	expect.Equal(t, expect.Value(record.Read())(t), []string{allowed})
}

func TestAServerThatDoesNotStartIsSaidToHaveASandbox(t *testing.T) {
	t.Parallel()
	testserver.NeedSandbox(t)
	r := open(t, `server "s" {
command = "sh"
args = ["-c", "cat mooring.hcl"]
required = false
sandbox {}
}`)
	expect.Error(t, r.server("s").Err, nil, "exited with status 1", "it runs in a sandbox", "--read PATH", "Permission denied")
}

func TestATransportThatCannotEnforceASandboxIsNotGivenIt(t *testing.T) {
	t.Parallel()
	r := prepare(t, `plugin_dir = "."`+"\n"+testserver.Start(t, testserver.Stdio).Entry("s",
		"required = false", `transport "heedless" {}`, "sandbox { hosts = [] }"))
	testplugin.Link(t, filepath.Dir(r.path), "heedless")
	expect.Error(t, r.open().server("s").Err, nil, `plugin "heedless"`, "does not declare that it enforces hosts")
}

func TestAConfinedPluginKeepsItsSocketAndItsOwnStateAlone(t *testing.T) {
	t.Parallel()
	testserver.NeedSandbox(t)
	for _, keys := range []string{"", "hosts = []\nprivate_home = true"} {
		s := testserver.Start(t, testserver.HTTP)
		r := prepare(t, "plugin_dir = \"plugins\"\nplugin \"good\" {\nsandbox {\n"+keys+"\n}\n}\n"+
			s.Entry("s", "auth \"good\" {\ntoken = \"unused\"\nheader = \"X-Read\"\nact = \"pry\"\n}"))
		put(t, r.opts.StateDir, "plugins/good/login plugins/oauth-cimd/login")
		put(t, filepath.Dir(r.path), "plugins/README")
		testplugin.Link(t, filepath.Dir(r.path)+"/plugins", "good")
		expect.Equal(t, r.open().inspect("s").Header["X-Read"], []string{"good"})
	}
}
