//go:build e2e

package agents_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/await"
	"github.com/mooring/mooring/internal/testing/expect"
)

// withBrowser sets BROWSER to a script that only notes the address.
func (m *machine) withBrowser() {
	expect.Written(m.t, m.root+"/addresses", "")
	expect.Written(m.t, m.root+"/browser", "#!/bin/sh\necho \"$1\" >>'"+m.root+"/addresses'\n")
	expect.OK(m.t, os.Chmod(m.root+"/browser", 0o700))
	m.env = append(m.env, "BROWSER="+m.root+"/browser")
}

// addresses returns what BROWSER has been started with.
func (m *machine) addresses() []string {
	return strings.Fields(expect.File(m.t, m.root+"/addresses"))
}

// pressOnPage takes pairs of a call's words and a button. Once some number of calls wait together, it presses
// each button in Chromium. It returns what each call showed.
func (m *machine) pressOnPage(waiting int, answers ...string) (shown []string) {
	await.Until(m.t, "Mooring starts the browser", func() bool { return len(m.addresses()) > 0 })
	chromium := expect.Value(exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")))(m.t)
	args := append([]string{"browser.mjs", chromium, m.addresses()[0], strconv.Itoa(waiting)}, answers...)
	expect.OK(m.t, json.Unmarshal([]byte(m.run(".", "node", args...)), &shown))
	expect.Equal(m.t, len(shown), len(answers)/2)
	return shown
}

// answerOnPage allows one call and denies the next.
func (m *machine) answerOnPage(client string) {
	for _, call := range m.pressOnPage(1, approved.text, "Allow once", denied.text, "Deny") {
		expect.Contains(m.t, call, client, m.project, "notes", "write", reason)
	}
}

func TestTwoAgentsShareOnePage(t *testing.T) {
	write := func(text string) step { return step{tool: "notes_write", text: text} }
	m, geminiModel, opencodeModel := newMachine(t), newModel(t, generateContent), newModel(t, messages)
	geminiModel.atOnce, opencodeModel.atOnce = true, true
	geminiModel.begin([]step{write("gull"), write("heron"), write("tern")})
	opencodeModel.begin([]step{write("otter"), write("seal")})
	m.words["@MODEL@"] = opencodeModel.url
	m.furnish("testdata/gemini/home", m.home)
	m.furnish("testdata/opencode/home", m.home)
	m.withBrowser()
	m.env = append(append(m.env, opencodeOffline...), "GEMINI_API_KEY=mock", "GOOGLE_GEMINI_BASE_URL="+geminiModel.url)
	m.mooring("import", "--secrets", "file")
	hcl := m.home + "/.config/mooring/mooring.hcl"
	expect.Written(t, hcl, expect.File(t, hcl)+fmt.Sprintf("rule \"ask\" {\naction = \"ask\"\nreason = %q\n}\n", reason))
	m.mooring("agent", "install", "gemini")
	m.mooring("agent", "install", "opencode")

	// Gemini starts first, since opencode gives up on a call after a minute.
	inGemini := m.open(abs("node_modules/.bin/gemini"), "--approval-mode", "yolo", "--prompt", prompt)
	await.Until(t, "Gemini's calls wait", func() bool { return len(m.addresses()) > 0 })
	inOpencode := m.open(opencode(m), "run", prompt)
	shown := m.pressOnPage(5,
		"seal", "Allow once", "heron", "Deny", "otter", "Deny", "tern", "Allow once", "gull", "Allow once")
	for i, client := range []string{"opencode", "gemini-cli", "opencode", "gemini-cli", "gemini-cli"} {
		expect.Contains(t, shown[i], client, m.project)
	}
	inGemini.exited()
	inOpencode.exited()

	allowed := func(text string) string { return ran("notes_write", text, m.project) }
	expect.Equal(t, slices.Sorted(slices.Values(m.journal())), []string{allowed("gull"), allowed("seal"), allowed("tern")})
	expect.Contains(t, geminiModel.result(write("gull")), allowed("gull"))
	expect.Contains(t, geminiModel.result(write("heron")), "denied on the approval page")
	expect.Contains(t, geminiModel.result(write("tern")), allowed("tern"))
	expect.Contains(t, opencodeModel.result(write("otter")), "denied on the approval page")
	expect.Contains(t, opencodeModel.result(write("seal")), allowed("seal"))
}
