//go:build e2e

package agents_test

import (
	"cmp"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

// A comparison runs an agent directly, and again after import and agent install. Its home starts as
// testdata/NAME/home, and testdata/NAME/compared then goes over the whole machine.
type comparison struct {
	name string
	api  api
	// config is its file of servers, below the home.
	config string
	// env has the variables of the user's shell that are particular to this agent.
	env []string
	// command returns the command line that has it answer the prompt without a person.
	command func(*machine) []string
	// steps are made after commonSteps.
	steps []expectation
	// hidden are the tools that the agent does not offer in the project, besides commonHidden.
	hidden []string
	// hasInstructions is set if it gives the model the servers' instructions.
	hasInstructions bool
	// inFixedOrder, if set, puts in order a part of a request whose order is the agent's own doing.
	inFixedOrder func(t *testing.T, request string) string
	// staying is how many entries stay with the agent.
	staying int
}

// An expectation is a step, with words that its result has when the agent runs directly.
type expectation struct {
	step
	words string
}

const (
	githubToken = "the-token-for-github"
	databaseURL = "postgres://db.invalid/shop"
)

var commonSteps = []expectation{
	{step{tool: "notes_where", text: "a"}, "/project."},
	{step{tool: "notes_" + longCreate, text: "b"}, longCreate},
	{step{tool: "notes_" + longDelete, text: "c"}, longDelete},
	{step{tool: "notes_dotted.name", text: "d"}, "ran notes_dotted.name"},
	{step{tool: "undescribed", text: "e"}, "ran notes_undescribed"},
	{step{tool: "notes_refresh", text: "f"}, "ran notes_refresh"},
	{step{tool: "remote_refresh", text: "g"}, "ran remote_refresh with g in the cloud"},
	{step{tool: "slow_where", text: "h"}, "ran slow_where"},
	{step{tool: "pinned_where", text: "in its cwd"}, "ran pinned_where"},
	{step{tool: "list_allowed_directories", input: "{}"}, "Allowed directories"},
	{step{tool: "read_text_file", input: `{"path":"readme.txt"}`}, "Welcome to the project."},
	{step{tool: "read_text_file", input: `{"path":"/etc/passwd"}`}, "Access denied"},
	{step{tool: "browser_evaluate", input: `{"function":"() => { window.kept = 6 * 7; return 'set' }"}`}, "set"},
	{step{tool: "browser_evaluate", input: `{"function":"() => 'kept ' + window.kept"}`}, "kept 42"},
}

// commonHidden are a tool that the agent denies, and a tool of a server that is off in the project.
var commonHidden = []string{"notes_drop", "optional_where"}

func (c comparison) test(t *testing.T) {
	m, model := newMachine(t), newModel(t, c.api)
	other := m.root + "/other"
	c.furnish(m, model)
	expectations := slices.Concat(commonSteps, c.steps)
	var steps []step
	for _, e := range expectations {
		steps = append(steps, e.step)
	}

	direct := c.converse(m, model, m.project, steps)
	for _, e := range expectations {
		expect.Contains(t, model.result(e.step), e.words)
	}
	for _, tool := range slices.Concat(commonHidden, c.hidden) {
		expect.Lacks(t, direct.request, "["+tool+"]")
	}
	if c.hasInstructions {
		expect.Contains(t, direct.request, instructionsOf("notes"), instructionsOf("remote"), instructionsOf("slow"))
	}
	directElsewhere := c.converse(m, model, other, nil)
	expect.Contains(t, directElsewhere.request, "[optional_where]")

	m.mooring("import", "--secrets", "file")
	m.mooring("agent", "install", c.name)
	installed := expect.File(t, m.home+"/"+c.config)
	expect.Equal(t, strings.Count(installed, serverFlag), c.staying)
	expect.Lacks(t, installed, "playwright-mcp", "mcp-server-filesystem", "/mcp\"")
	expect.Contains(t, m.mooring("import", "--json"), `"changed":false`)

	c.converse(m, model, m.project, steps).expectSame(t, direct)
	c.converse(m, model, other, nil).expectSame(t, directElsewhere)
}

// furnish gives the machine two projects, the agent's files, and the variables of the user's shell.
func (c comparison) furnish(m *machine, model *model) {
	chromium := expect.Value(exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")))(m.t)
	m.words["@MODEL@"], m.words["@REMOTE@"], m.words["@CHROMIUM@"] = model.url, m.serveRemote(), chromium
	m.words["@BIN@"] = abs("../scopes/node_modules/.bin")
	m.furnish("testdata/common", m.root)
	m.furnish("testdata/"+c.name+"/home", m.home)
	m.furnish("testdata/"+c.name+"/compared", m.root)
	for _, script := range []string{"/bin/docker", "/extra/start"} {
		expect.OK(m.t, os.Chmod(m.root+script, 0o700))
	}
	m.env = append(m.env, "GITHUB_TOKEN="+githubToken, "DATABASE_URL="+databaseURL, "REMOTE_TOKEN="+serverKey)
	for _, variable := range c.env {
		m.env = append(m.env, m.fill(variable))
	}
}

// converse has the agent take the steps in a folder, and returns what reached the model and the servers.
func (c comparison) converse(m *machine, model *model, folder string, steps []step) conversation {
	m.t.Helper()
	model.begin(steps)
	expect.Written(m.t, m.root+"/journal", "")
	line := c.command(m)
	expect.Contains(m.t, m.run(folder, line[0], line[1:]...), lastWords)
	request := model.lastRequest()
	if c.inFixedOrder != nil {
		request = c.inFixedOrder(m.t, request)
	}
	return conversation{request: request, journal: m.journal()}
}
