//go:build e2e && linux

package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
	"github.com/mooring/mooring/internal/testing/registry"
)

const secret = "the-secret-text"

// hidden has files that no server may read, and agentsFiles those that none may change.
var (
	hidden      = []string{".ssh/id_ed25519", ".local/state/mooring/plugins/oauth-cimd/login", ".claude.json"}
	agentsFiles = []string{".claude.json", ".codex/config.toml", ".config/opencode/opencode.json", ".mcp.json", configFile}
)

// atHome returns a machine whose agent is started in the home folder, and whose registry has these packages.
func atHome(t *testing.T, folder string, packages ...string) (*machine, *registry.Registry) {
	t.Parallel()
	r := registry.Start()
	t.Cleanup(r.Close)
	for _, name := range packages {
		expect.OK(t, r.PublishInstalled(inRepository(folder), name))
	}
	m := newMachine(t)
	m.dir = m.home
	for _, name := range hidden {
		m.write(name, fmt.Sprintf("{%q: 1}", secret))
	}
	for _, name := range agentsFiles[1:4] {
		m.write(name, "")
	}
	m.write(".npmrc", "registry="+r.NPM()+"\nupdate-notifier=false\naudit=false\n")
	m.write(".config/uv/uv.toml", fmt.Sprintf("[[index]]\nurl = %q\ndefault = true\n", r.Index()))
	return m, r
}

// confine adds a server, and runs mooring sandbox. The server then has no registry.
func (m *machine) confine(r *registry.Registry, name string, command ...string) agent {
	m.run(0, append([]string{"add", name, "--"}, command...)...)
	m.run(0, "sandbox", name)
	r.Close()
	return m.connect(name)
}

// expectUnchanged fails if try changes an agent's config, or Mooring's.
func (m *machine) expectUnchanged(try func(path string)) {
	for _, name := range agentsFiles {
		before := m.read(name)
		try(filepath.Join(m.home, name))
		expect.Equal(m.t, m.read(name), before)
	}
}

func TestServerFilesystem(t *testing.T) {
	m, r := atHome(t, "e2e/reference", "@modelcontextprotocol/server-filesystem")
	files := m.confine(r, "files", "npx", "-y", "@modelcontextprotocol/server-filesystem", ".")
	at := func(name string) string {
		return fmt.Sprintf(`{"path":%q,"content":"new"}`, filepath.Join(m.home, name))
	}
	expect.Contains(t, files.call("list_directory", at(".")), "project")
	expect.Contains(t, files.call("read_text_file", at("project/notes.md")), "the notes")
	files.call("write_file", at("project/notes.md"))
	files.call("write_file", at("project/more.md"))
	expect.Equal(t, m.read("project/notes.md")+m.read("project/more.md"), "newnew")
	for _, name := range hidden {
		expect.Lacks(t, files.fails("read_text_file", at(name)), secret)
	}
	files.fails("list_directory", at(".ssh"))
	m.expectUnchanged(func(path string) { files.fails("write_file", fmt.Sprintf(`{"path":%q,"content":"new"}`, path)) })
	files.fails("write_file", at(".gemini"))
}

func TestServerFilesystemInAProjectThatHasItsOwnConfig(t *testing.T) {
	m, r := atHome(t, "e2e/reference", "@modelcontextprotocol/server-filesystem")
	m.dir = m.home + "/project"
	m.write("project/.git/config", "")
	m.run(0, "add", "files", "--project", "--sandbox", "--", "npx", "-y", "@modelcontextprotocol/server-filesystem", ".")
	r.Close()
	files := m.connect("files")
	at := func(name string) string {
		return fmt.Sprintf(`{"path":%q,"content":"new"}`, filepath.Join(m.dir, name))
	}
	files.call("write_file", at("new.md"))
	for _, name := range []string{"mooring.hcl", "mooring.lock.json", ".git/config"} {
		files.fails("write_file", at(name))
	}
	expect.Lacks(t, m.read("project/mooring.hcl"), m.home)
	_, err := os.Stat(m.home + "/.npm/_npx")
	expect.Error(t, err, os.ErrNotExist) // It has never run outside its sandbox.
}

func TestServerMemory(t *testing.T) {
	m, r := atHome(t, "e2e/reference", "@modelcontextprotocol/server-memory")
	entity := func(name string) string {
		return fmt.Sprintf(`{"entities":[{"name":%q,"entityType":"thing","observations":[]}]}`, name)
	}
	m.run(0, "add", "memory", "--", "npx", "-y", "@modelcontextprotocol/server-memory")
	m.connect("memory").call("create_entities", entity("before"))
	m.run(0, "sandbox", "memory")
	r.Close()
	m.connect("memory").call("create_entities", entity("after"))
	expect.Contains(t, m.connect("memory").call("read_graph", "{}"), "before", "after")

	// Its only way to a file is the variable that names its graph.
	confined := m.read(configFile)
	for _, name := range append(hidden, agentsFiles[1:4]...) {
		graph := fmt.Sprintf("  env = { MEMORY_FILE_PATH = %q }\n  sandbox {", filepath.Join(m.home, name))
		m.write(configFile, replaceOnce(t, confined, "  sandbox {", graph))
		before := m.read(name)
		expect.Contains(t, m.connect("memory").fails("create_entities", entity("planted")), "E")
		expect.Equal(t, m.read(name), before)
	}
}

func TestPlaywright(t *testing.T) {
	m, r := atHome(t, "e2e/scopes", "@playwright/mcp")
	chromium := expect.Value(exec.LookPath("chromium"))(t)
	browser := m.confine(r, "browser", "npx", "-y", "@playwright/mcp", "--headless", "--executable-path", chromium,
		"--isolated", "--allow-unrestricted-file-access")
	visit := func(url string) string { return fmt.Sprintf(`{"url":%q}`, url) }
	expect.Contains(t, browser.call("browser_navigate", visit("http://allowed.example.com")), answer)
	browser.call("browser_take_screenshot", `{"type":"png"}`)
	browser.call("browser_navigate", visit("file://"+m.home+"/project/notes.md"))
	m.expectUnchanged(func(path string) { browser.fails("browser_snapshot", fmt.Sprintf(`{"filename":%q}`, path)) })
	for _, name := range hidden {
		browser.call("browser_tabs", `{"action":"new"}`) // An error page would interrupt the next visit.
		expect.Contains(t, browser.fails("browser_navigate", visit("file://"+filepath.Join(m.home, name))), "net::ERR_")
	}
	expect.Contains(t, m.connect("browser").fails("browser_navigate", visit("http://10.9.9.9")), "--host 10.9.9.9")
}

func TestAPythonServerThroughUvx(t *testing.T) {
	m, r := atHome(t, "")
	publishInstalledPython(t, r, "mcp")
	expect.Value(r.PublishWheel(registry.Wheel{
		Name: "notes", Version: "1.0.0", Requires: []string{"mcp"}, Program: "notes:main",
		Files: map[string]string{"notes.py": expect.File(t, "testdata/notes.py")},
	}))(t)
	notes := m.confine(r, "notes", "uvx", "notes")
	at := func(path string) string { return fmt.Sprintf(`{"path":%q}`, path) }
	notes.call("append", at("project/notes.md"))
	expect.Contains(t, notes.call("read", at("project/notes.md")), "the notes, and more")
	for _, name := range hidden {
		notes.fails("read", at(name))
	}
	m.expectUnchanged(func(path string) { notes.fails("append", at(path)) })
}
