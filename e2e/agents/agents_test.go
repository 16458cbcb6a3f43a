//go:build e2e

// Package agents_test puts Mooring into the real Claude Code, Codex, Gemini CLI and opencode, which talk to a mock model.
package agents_test

import (
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
)

func TestMain(m *testing.M) {
	if len(os.Args) >= 4 && os.Args[1] == serverFlag {
		serve(os.Args[2], os.Args[3])
		return
	}
	if os.Getenv("E2E_OWN_NETWORK") == "" {
		log.Fatal("Use make e2e-agents, which keeps the agents off the network.")
	}
	m.Run()
}

const (
	prompt = "Use the tools."
	reason = "Somebody must see each note."
)

var (
	inFolder = step{tool: "files_where", text: "first"}
	approved = step{tool: "notes_write", text: "welcome"}
	denied   = step{tool: "notes_write", text: "forbidden"}
)

// comment matches one in TOML.
var comment = regexp.MustCompile(`# .*`)

// An agent is what differs between them. Its home starts as testdata/NAME/home.
type agent struct {
	// name is Mooring's word for it, and client is its own.
	name, client string
	// config is its file of servers, below the home.
	config string
	api    api
	// use starts it, answers the questions, and returns when it is about to exit.
	use func(*machine, *model) *terminal
	// daemon is set if its servers run below a process that outlives it.
	daemon bool
	// servers is set if it writes to its config as it runs. It returns the servers in that.
	servers func(*machine) any
}

func (a agent) test(t *testing.T) {
	m, model := newMachine(t), newModel(t, a.api)
	model.begin([]step{inFolder, approved, denied})
	m.words["@MODEL@"] = model.url
	m.furnish("testdata/"+a.name+"/home", m.home)
	m.withBrowser()
	config := m.home + "/" + a.config
	original := expect.File(t, config)
	var servers any
	if a.servers != nil {
		servers = a.servers(m)
		expect.Contains(t, fmt.Sprint(servers), "notes", "files", serverKey)
	}

	m.mooring("import", "--secrets", "file")
	hcl := m.home + "/.config/mooring/mooring.hcl"
	expect.Lacks(t, expect.File(t, hcl), serverKey)
	expect.Written(t, hcl, expect.File(t, hcl)+fmt.Sprintf(`
audit { path = %q }
rule "ask" {
  tools  = ["notes_write"]
  action = "ask"
  reason = %q
}
`, m.root+"/audit.jsonl", reason))

	m.mooring("agent", "install", a.name)
	installed := expect.File(t, config)
	expect.Lacks(t, installed, serverFlag, serverKey)
	m.mooring("agent", "uninstall", a.name)
	expect.Equal(t, expect.File(t, config), original)
	m.mooring("agent", "install", a.name)

	a.use(m, model).exited()
	a.checkCalls(m, model)
	if !a.daemon {
		await.Until(t, "Mooring and the servers end with the agent", func() bool {
			left := fmt.Sprint(m.processes())
			return !strings.Contains(left, "serve --stdio") && !strings.Contains(left, "--mooring-plugin") && !strings.Contains(left, serverFlag)
		})
	}
	expect.Contains(t, m.mooring("logs", "files"), "files started in "+m.project)

	untouched := expect.File(t, config) == installed
	m.mooring("agent", "uninstall", a.name)
	if untouched || a.servers == nil {
		expect.Equal(t, expect.File(t, config), original)
	} else {
		expect.Equal(t, a.servers(m), servers)
		expect.Contains(t, expect.File(t, config), comment.FindAllString(original, -1)...)
	}
}

// checkCalls compares what the model was told, what the servers ran and what the audit log says.
func (a agent) checkCalls(m *machine, model *model) {
	t := m.t
	var journal []string
	for _, s := range []step{inFolder, approved} {
		line := ran(s.tool, s.text, m.project)
		expect.Contains(t, model.result(s), line)
		journal = append(journal, line)
	}
	expect.Contains(t, model.result(denied), "the call to notes_write was denied")
	expect.Equal(t, m.journal(), journal)
	expect.Equal(t, m.audit(), []auditLine{
		{a.client, m.project, inFolder.tool, "allowed", "ok"},
		{a.client, m.project, approved.tool, "approved", "ok"},
		{a.client, m.project, denied.tool, "denied", "not_sent"},
	})
}
