//go:build e2e

package agents_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/mooring/mooring/internal/testing/expect"
)

// install gives a machine an agent with Mooring in it, and a history that has begun. It returns a time after that.
func (c comparison) install(m *machine, model *model, rules string) (since string) {
	m.words["@MODEL@"] = model.url
	m.furnish("testdata/common", m.root)
	m.furnish("testdata/"+c.name+"/home", m.home)
	m.mooring("import", "--secrets", "file")
	hcl := m.home + "/.config/mooring/mooring.hcl"
	expect.Written(m.t, hcl, expect.File(m.t, hcl)+rules)
	m.mooring("agent", "install", c.name)
	m.mooring("call", "notes_look", "text=long ago")
	return time.Now().Format(time.RFC3339Nano)
}

// checkSaving compares what hiding the unused tools promises with how much less the agent then sends to its model.
func (c comparison) checkSaving(m *machine, model *model, since string) {
	before := c.converse(m, model, m.project, nil).request
	var printed struct {
		Hidden struct {
			Tools []string
			Bytes float64 `json:"definition_bytes"`
		}
	}
	expect.OK(m.t, json.Unmarshal([]byte(m.mooring("usage", "--hide-unused", "--since", since, "--json")), &printed))
	after := c.converse(m, model, m.project, nil).request
	expect.Contains(m.t, after, "[files_where]")
	expect.Lacks(m.t, after, "[notes_drop]", "[notes_look]")
	saved, promised := float64(len(before)-len(after)), printed.Hidden.Bytes
	m.t.Logf("%d tools were to save %v bytes, and saved %v", len(printed.Hidden.Tools), promised, saved)
	if math.Abs(saved-promised) > promised/10 {
		m.t.Error("that is not within a tenth")
	}
}

func TestTheHistoryAnswersWhatClaudeCodeHasDoneInTwoProjects(t *testing.T) {
	m, model := newMachine(t), newModel(t, messages)
	since := claudeComparison.install(m, model, fmt.Sprintf(`
rule "ask" {
  tools  = ["notes_write"]
  action = "ask"
  reason = %q
}
rule "not-there" {
  tools  = ["files_refresh"]
  when   = endswith(caller.project, "/other") && caller.client == "claude-code"
  action = "deny"
  reason = "Not in that project."
}
`, reason))
	model.begin([]step{inFolder, approved, denied})
	useClaudeCode(m, model).exited()
	claudeComparison.converse(m, model, m.root+"/other", []step{
		{tool: "notes_where", text: "there"}, {tool: "files_where", text: failingText},
		{tool: "files_refresh", text: "x"},
	})

	// The columns are told apart by single spaces here, and the times are left out.
	history := func(flags ...string) (calls []string) {
		printed := m.mooring(append([]string{"history", "--agent", "claude-code"}, flags...)...)
		for line := range strings.Lines(printed) {
			words := strings.Fields(line)
			calls = append(calls, strings.Join(append(words[2:6], words[7:]...), " "))
		}
		return calls
	}
	user := strings.TrimSpace(m.run(m.home, "id", "-un"))
	expect.Equal(t, history("--since", "1h", "--failed"), []string{
		"denied notes_write claude-code project it needs approval, and " + user + " in claude-code did not give it",
		"failed files_where claude-code other the tool ran, and reported an error",
		`denied files_refresh claude-code other the rule "not-there" denies it: Not in that project.`,
	})
	expect.Equal(t, history("--server", "notes")[0],
		"ok notes_write claude-code project approved by "+user+" in claude-code")
	expect.Lacks(t, m.mooring("history", "--json"), approved.text, failingText, serverKey)

	usage := strings.Join(strings.Fields(m.mooring("usage", "--since", since)), " ")
	expect.Contains(t, usage, "where 2 1 ", "drop 0 0 - - ", "8 tools had no call", " tokens (")
	claudeComparison.checkSaving(m, model, since)
}

func TestHidingUnusedToolsSavesCodexWhatItPromised(t *testing.T) {
	m, model := newMachine(t), newModel(t, responses)
	since := codexComparison.install(m, model, "")
	m.mooring("call", "files_where", "text=x")
	m.mooring("call", "notes_where", "text=x")
	codexComparison.checkSaving(m, model, since)
}
