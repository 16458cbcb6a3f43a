//go:build linux

package grants_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mooring/mooring/cmd/mooring/internal/grants"
	"github.com/mooring/mooring/host/config"
	"github.com/mooring/mooring/internal/testing/expect"
)

// entry takes NAME=VALUE words before the command for variables, and @ for the home folder.
func entry(line string) grants.Entry {
	e := grants.Entry{Env: map[string]string{}}
	for word := range strings.FieldsSeq(strings.ReplaceAll(line, "@/", os.Getenv("HOME")+"/")) {
		if name, value, isVariable := strings.Cut(word, "="); isVariable && e.Words == nil {
			e.Env[name] = value
		} else {
			e.Words = append(e.Words, word)
		}
	}
	return e
}

func TestThePathsOfAnEntryAreGrantedNoWiderThanItNeeds(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "PLAYWRIGHT_BROWSERS_PATH", "CLAUDE_CONFIG_DIR"} {
		t.Setenv(name, "")
	}
	for name := range strings.FieldsSeq("docs/a.md db/shop.db app/package.json app/dist/main.js tool.py etc/app.json graph.json " +
		".claude/memory.json .ssh/id .kube/config .cache/ms-playwright/f") {
		expect.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		expect.Written(t, filepath.Join(home, name), "")
	}
	for line, want := range map[string]struct{ read, write, unsaved string }{
		"files @/docs /usr/share ./in-project @/missing":  {write: "~/docs"},
		"sqlite --db sqlite:///@/db/shop.db":              {write: "~/db"},
		"MEMORY_FILE_PATH=~/db/new.jsonl memory":          {write: "~/db"},
		"MEMORY_FILE_PATH=@/graph.json memory":            {write: "~/graph.json", unsaved: "~/graph.json"},
		"MEMORY_FILE_PATH=@/.claude/memory.json memory":   {read: "~/.claude/memory.json", unsaved: "~/.claude/memory.json"},
		"node @/app/dist/main.js --config=@/etc/app.json": {read: "~/app ~/etc/app.json"},
		"python @/tool.py":                                {read: "~/tool.py"},
		"KUBECONFIG=@/.kube/config PATH=@/docs k @/.ssh":  {read: "~/.ssh ~/.kube/config"},
		"npx -y playwright-mcp":                           {read: "~/.cache/ms-playwright"},
	} {
		s := grants.For(entry(line), config.Sandbox{})
		got := []string{line, strings.Join(s.Read, " "), strings.Join(s.Write, " "), strings.Join(entry(line).Unsaved(), " ")}
		expect.Equal(t, got, []string{line, want.read, want.write, want.unsaved})
	}
}

func TestAPathThatIsAskedForToBeReadIsNotMadeWritable(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"data/inner", "database", "out"} {
		expect.OK(t, os.MkdirAll(filepath.Join(home, name), 0o700))
	}
	asked := config.Sandbox{Read: []string{"~/data", "~/out"}, Write: []string{"~/out"}}
	s := grants.For(entry("files @/data @/data/inner @/database @/out"), asked)
	expect.Equal(t, s.Read, []string{"~/data"})
	expect.Equal(t, s.Write, []string{"~/database", "~/out"})
}

func TestTheHostsOfAnEntryTakeThePlaceOfAnyHost(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y server": "*",
		"npm_config_registry=https://r.example npx --registry https://r.example server --host 0.0.0.0": "*",
		"mcp-remote https://MCP.example.com/sse?key=secret":                                            "mcp.example.com",
		"pg postgresql://me:secret@localhost/shop --url=http://[::1]:8080":                             "localhost:5432 [::1]:8080",
		"PGHOST=db.example REDIS_HOST=10.0.0.2 REDIS_PORT=7000 server":                                 "db.example:5432 10.0.0.2:7000",
	} {
		expect.Equal(t, strings.Join(grants.For(entry(line), config.Sandbox{}).Hosts, " "), want)
	}
}

func TestTighteningAllowsNothingThatWasRefused(t *testing.T) {
	block := config.Sandbox{Hosts: []string{"*", "*.kept.example", "localhost:5432"}}
	used := []string{"a.example", "api.kept.example", "localhost:5432", "localhost:22", "10.0.0.1", "b.example:22"}
	want := grants.Amendment{Added: config.Sandbox{Hosts: []string{"a.example"}}, DroppedHosts: []string{"*"}}
	expect.Equal(t, grants.Amendment{}.Tightened(block, used), want)
}
