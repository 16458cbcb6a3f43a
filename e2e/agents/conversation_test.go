//go:build e2e

package agents_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mooring/mooring/internal/testing/expect"
)

// A conversation is one run of an agent.
type conversation struct {
	// request is the agent's last request to the model. It has every tool, instruction and result.
	request string
	// journal has the calls that reached the test's own servers.
	journal []string
}

// volatile matches what differs between two direct runs of an agent too: its ids, and Codex's readings of the clock.
var volatile = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|Wall time: [\d.]+`)

// expectSame compares the requests line by line, once they are indented and their texts are broken into lines.
func (c conversation) expectSame(t *testing.T, direct conversation) {
	t.Helper()
	expect.Equal(t, c.journal, direct.journal)
	got, want := c.lines(t), direct.lines(t)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			around := func(lines []string) string {
				return strings.Join(lines[max(0, i-5):min(len(lines), i+10)], "\n")
			}
			t.Errorf("through Mooring the model gets:\n%.3000s\n\nand directly:\n%.3000s", around(got), around(want))
			dir := t.ArtifactDir() // With -test.artifacts, both requests are kept whole.
			expect.Written(t, filepath.Join(dir, "through-mooring.txt"), strings.Join(got, "\n"))
			expect.Written(t, filepath.Join(dir, "direct.txt"), strings.Join(want, "\n"))
			t.FailNow()
		}
	}
	expect.Equal(t, len(got), len(want))
}

func (c conversation) lines(t *testing.T) []string {
	var members map[string]json.RawMessage
	expect.OK(t, json.Unmarshal([]byte(c.request), &members))
	delete(members, "client_metadata") // Codex tells the API its ids and the time there, in no fixed order.
	indented := expect.Value(json.MarshalIndent(members, "", " "))(t)
	text := volatile.ReplaceAllString(string(indented), "VOLATILE")
	return strings.Split(strings.ReplaceAll(text, `\n`, "\\n\n"), "\n")
}
