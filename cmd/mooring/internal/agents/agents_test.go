package agents_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/cmd/mooring/internal/agents"
	"github.com/mooring/mooring/cmd/mooring/internal/edit"
	"github.com/mooring/mooring/cmd/mooring/internal/merge"
	"github.com/mooring/mooring/host"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

// A machine is a home folder with a config, and no agent yet.
type machine struct {
	t           *testing.T
	home, state string
	editor      *edit.Editor
	logins      map[string]agents.Login
}

// exposed returns a config with a server for each name, whose command is that name.
func exposed(names ...string) (hcl string) {
	for _, name := range names {
		hcl += "server \"" + name + "\" {\n  command = \"" + name + "\"\n  scope = \"session\"\n  expose = true\n}\n"
	}
	return hcl
}

func newMachine(t *testing.T, hcl string) *machine {
	m := &machine{t: t, home: t.TempDir(), state: t.TempDir()}
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "XDG_CONFIG_HOME", "PATH"} {
		t.Setenv(name, m.home)
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "HERMES_HOME", "LOCALAPPDATA"} {
		t.Setenv(name, "")
	}
	t.Setenv("MOORING_STATE_DIR", m.state)
	t.Chdir(m.home)
	m.write("mooring.hcl", hcl)
	m.editor = expect.Value(edit.Begin(t.Context()))(t)
	t.Cleanup(m.editor.Close)
	return m
}

// write takes a path in the home folder. HOME in the content stands for that folder.
func (m *machine) write(path, content string) string {
	path = filepath.Join(m.home, path)
	expect.OK(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	expect.Written(m.t, path, strings.ReplaceAll(content, "HOME", filepath.ToSlash(m.home)))
	return path
}

func (m *machine) agent(name string) agents.Agent { return expect.Value(agents.Named(name))(m.t) }

// withFile gives an agent its main file, and returns the path.
func (m *machine) withFile(name, content string) string {
	return m.write(expect.Value(filepath.Rel(m.home, m.agent(name).Path()))(m.t), content)
}

func (m *machine) installation(form agents.Form, servers ...string) agents.Installation {
	cfg := expect.Value(config.Load(filepath.Join(m.home, "mooring.hcl")))(m.t)
	index := expect.Value(merge.NewIndex(m.t.Context(), cfg, host.Options{}))(m.t)
	m.t.Cleanup(index.Close)
	return agents.Installation{
		Program: expect.Value(os.Executable())(m.t), Config: cfg, Index: index, Form: form, Servers: servers,
		Logins: func([]config.Server) map[string]agents.Login { return m.logins },
	}
}

func (m *machine) install(name string, form agents.Form, servers ...string) agents.Outcome {
	m.t.Helper()
	return expect.Value(m.agent(name).Install(m.editor, m.installation(form, servers...)))(m.t)
}

func (m *machine) update(name, server string) agents.Outcome {
	m.t.Helper()
	return expect.Value(m.agent(name).Update(m.editor, m.installation(""), server))(m.t)
}

func (m *machine) uninstall(name string) agents.Outcome {
	m.t.Helper()
	keychain := func(_ *config.Config, key config.SecretKey) (string, error) { return "stored-" + key.Key, nil }
	return expect.Value(m.agent(name).Uninstall(m.editor, keychain))(m.t)
}

func (m *machine) loseRecords() { expect.OK(m.t, os.RemoveAll(filepath.Join(m.state, "agents"))) }

// edit replaces the first occurrence of a text in a file.
func (m *machine) edit(path, old, with string) {
	m.t.Helper()
	expect.Contains(m.t, expect.File(m.t, path), old)
	expect.Written(m.t, path, strings.Replace(expect.File(m.t, path), old, with, 1))
}

// commandLines returns how each entry of an agent's main file starts its server. For Mooring it gives only the flags
// that choose the servers.
func (m *machine) commandLines(name string) map[string]string {
	agent, lines := m.agent(name), map[string]string{}
	for _, s := range expect.Value(agent.Load(agent.Path()))(m.t).Servers {
		expect.OK(m.t, s.Err)
		words := []string{s.Command.String() + s.URL.String()}
		for _, arg := range s.Args {
			words = append(words, arg.String())
		}
		if lines[s.Name] = strings.Join(words, " "); agents.IsMooring(s) {
			lines[s.Name], _, _ = strings.Cut("mooring "+strings.Join(words[3:], " "), " --agent")
		}
	}
	return lines
}

func problems(out agents.Outcome) string { return strings.Join(out.Problems, "\n") }

func TestEachAgentReadsItsEntriesBackAndIsLeftWithoutATrace(t *testing.T) {
	m := newMachine(t, exposed("s", "no"))
	for _, agent := range expect.Value(agents.All())(t) {
		for _, form := range []agents.Form{agents.Entries, agents.Replace, agents.Search} {
			expect.Equal(t, agent.Found(), false)
			m.install(agent.Name, form)
			status := agent.Status()
			expect.Equal(t, status, agents.Status{
				Name: agent.Name, Path: agent.Path(), Found: true, Installed: true, Form: form,
				Config: filepath.Join(m.home, "mooring.hcl"), Servers: []string{"no", "s"}, Problems: []string{},
			})
			expect.Equal(t, len(m.install(agent.Name, form).Changes), 0)

			m.uninstall(agent.Name)
			expect.Equal(t, len(expect.Value(os.ReadDir(m.home))(t)), 1)
		}
	}
}

func TestAgentsAreFoundWhereTheyKeepTheirFiles(t *testing.T) {
	for _, c := range []struct{ agent, path, content string }{
		{"claude-code", ".claude/.config.json", `{"mcpServers": {"s": {"command": "s"}}}`},
		{"opencode", "opencode/config.json", `{"mcp": {"s": {"type": "local", "command": ["s"]}}}`},
		{"windsurf", "devin/mcp_config.json", `{"mcpServers": {"s": {"command": "s"}}}`},
		{"vscode", "Code/User/profiles/-1a2b/mcp.json", `{"servers": {"s": {"command": "s"}}}`},
		{"claude-desktop", "Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json",
			`{"mcpServers": {"s": {"command": "s", "cwd": "HOME"}}}`},
	} {
		t.Run(c.agent, func(t *testing.T) {
			m := newMachine(t, "")
			t.Setenv("LOCALAPPDATA", m.home)
			path := m.write(c.path, c.content)
			expect.Equal(t, m.agent(c.agent).Files(), []string{path})
		})
	}
}
