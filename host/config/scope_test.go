package config_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/host/internal/input"
)

func TestAScopeBringsItsDefaults(t *testing.T) {
	c := parse(t, "a.hcl", `
server "shared" { command = "x" }
server "child" {
  command = "x"
  scope   = "project"
}
server "web" {
  url   = "https://example.com/mcp"
  scope = "user"
}`)
	type defaults struct {
		Idle  time.Duration
		Max   int
		Roots bool
	}
	for i, want := range []defaults{{}, {15 * time.Minute, 64, true}, {15 * time.Minute, 10_000, false}} {
		s := c.Servers[i].WithDefaults()
		same(t, want, defaults{s.IdleTimeout, s.MaxInstances, input.OffersRoots(&s)})
	}
}

func TestOnlyAProjectsEntryMayReferToIt(t *testing.T) {
	for keys, want := range map[string]string{
		`args = ["${project()}"]`:                           `has a project`,
		"scope = \"user\"\nenv_file = \"${project()}/env\"": `has a project`,
		`sandbox { write = ["${project()}"] }`:              `has a project`,
		`max_instances = 3`:                                 "max_instances needs scope",
		`scope = "team"`:                                    "project",
	} {
		_, err := config.Parse("a.hcl", []byte("server \"s\" {\ncommand = \"x\"\n"+keys+"\n}"))
		wantError(t, err, want)
	}
	_, err := config.Parse("a.hcl", []byte(`client "c" { token = "${project()}" }`))
	wantError(t, err, `has a project`)
}

func TestAUserLevelFilesCommandsStartInTheProject(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	const file = `{"mcpServers": {"child": {"command": "./run", "args": ["${workspaceFolder}"]}, "web": {"url": "https://example.com/mcp"}}}`
	same(t, nil, os.Mkdir(filepath.Join(home, "repo"), 0o700))
	for path, want := range map[string]config.Scope{
		".claude.json": config.ScopeProject, ".cursor/mcp.json": config.ScopeProject, ".gemini/settings.json": config.ScopeProject,
		"repo/.cursor/mcp.json": config.ScopeShared, ".mcp.json": config.ScopeShared,
	} {
		c := parse(t, filepath.Join(home, path), file)
		child := c.Servers[0]
		same(t, []config.Scope{want, config.ScopeShared}, []config.Scope{child.Scope, c.Servers[1].Scope})
		if want == config.ScopeProject && path != ".gemini/settings.json" {
			same(t, filepath.FromSlash("${project()}/")+"./run ${project()}", child.Command.String()+" "+child.Args[0].String())
			_, _, converted := convert(t, c)
			same(t, child.Args, converted.Servers[0].Args)
			same(t, config.ScopeProject, converted.Servers[0].Scope)
		}
	}
	codex := parse(t, filepath.Join(home, ".codex/config.toml"), "[mcp_servers.s]\ncommand = \"x\"")
	same(t, config.ScopeProject, codex.Servers[0].Scope)
}
